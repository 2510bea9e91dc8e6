import type {
  BalanceReference,
  EntryCopy,
  JournalPosition,
  JournalRecord,
  ShardStatus,
} from '@weir/engine';
import { allOrFirstFailure, coalesced } from '../platform/jobs/waiting';
import { compactTotals, pruneTotals } from './budget-totals';
import { Copies } from './copies';
import { raiseFence } from './fence';
import { LOCAL_SHARD } from './fold';
import { JournalFolder } from './journal-folder';
import { isSound, readProgress } from './progress';
import { Recovery } from './recovery';
import { repairBalances } from './repair';
import type { Stores } from './stores';

/** The decisions of an outage, as plain data. */
export interface LocalEntry extends JournalPosition {
  records: JournalRecord[];
}

/**
 * The ledger's work, done when it is asked for: it keeps Postgres and the engine in step, with usage
 * going one way, and changes and recoveries the other. Only plain data goes in or out.
 */
export class Bookkeeper {
  private readonly copies = new Copies();
  private readonly folder: JournalFolder;
  private readonly recovery: Recovery;
  private readonly syncs: Map<string, () => Promise<boolean>>;
  private readonly completeThroughMs = new Map<string, number>();
  private readonly raise = coalesced(() => raiseFence(this.stores, this.recovery));
  private readonly compact = coalesced(() => compactTotals(this.stores.pool, this.stores.nowMs()));
  private readonly progress = coalesced(() =>
    readProgress(this.stores.pool, this.stores.engine.shards, this.copies.epochs()),
  );

  constructor(private readonly stores: Stores) {
    this.folder = new JournalFolder(stores, this.copies);
    this.recovery = new Recovery(stores, this.folder);
    this.syncs = new Map(
      stores.engine.shards.map((shard) => [shard, coalesced(() => this.bringInStep(shard))]),
    );
  }

  /** Does whatever some shards need now, a recovery included. False if there was nothing to fold. */
  async sync(shards: readonly string[], copies: EntryCopy[]): Promise<boolean> {
    this.copies.keep(copies);
    const folded = await allOrFirstFailure(shards.map((shard) => this.syncs.get(shard)!()));
    return folded.includes(true);
  }

  /** Every decision before this time is in Postgres. */
  async completeThrough(): Promise<number> {
    const { shards } = this.stores.engine;
    return Math.min(...shards.map((shard) => this.completeThroughMs.get(shard) ?? 0));
  }

  raiseFence(copies: EntryCopy[]): Promise<void> {
    this.copies.keep(copies);
    return this.raise();
  }

  saveLocal(entries: LocalEntry[]): Promise<void> {
    const journal = entries.map((entry) => ({ ...entry, offset: 0, records: () => entry.records }));
    return this.folder.replay(LOCAL_SHARD, journal);
  }

  async repair(tenantId: string, balances: BalanceReference[]): Promise<void> {
    await this.sync([this.stores.engine.shardOf(tenantId)], []);
    await repairBalances(this.stores, tenantId, balances);
  }

  compactTotals(): Promise<void> {
    return this.compact();
  }

  pruneTotals(nowMs: number): Promise<void> {
    return pruneTotals(this.stores.pool, nowMs);
  }

  async runBookJob(name: string): Promise<void> {
    await this.stores.books.jobs[name]!();
  }

  async sweep(): Promise<void> {
    const { engine } = this.stores;
    await allOrFirstFailure(engine.shards.map((shard) => engine.sweep(shard)));
  }

  private async bringInStep(shard: string): Promise<boolean> {
    const { folder, recovery } = this;
    const { engine } = this.stores;
    let head: ShardStatus;
    try {
      head = await engine.status(shard);
    } catch (error) {
      await folder.replayCopies(shard);
      throw error;
    }

    const progress = (await this.progress()).get(shard)!;
    const { epoch, revision, cursors } = progress;
    this.copies.forget(shard, (entry) => cursors.get(entry.epoch)?.has(entry.seq) ?? false);
    if (!this.completeThroughMs.has(shard)) {
      this.completeThroughMs.set(shard, progress.completeThroughMs);
    }

    const isBehind = head.seq > (cursors.get(epoch)?.seq ?? 0);
    if (!isSound(head, epoch, revision)) {
      // Before the recovery if possible, so that it restores these charges with the rest.
      await folder.replayCopies(shard);
      await recovery.recover(shard);
    } else if (isBehind) {
      if (!(await folder.foldThrough(shard, head))) await recovery.recover(shard, epoch);
    } else if (head.backlogBytes > 0) {
      // Postgres got these entries by replay, or from a process that did not live to trim them.
      await engine.trimJournal(shard, head);
    }
    if (!head.compactsRecords && !progress.sharesRecords) await engine.compactRecords(shard);

    const replayed = await folder.replayCopies(shard, epoch);
    this.completeThroughMs.set(shard, head.nowMs);
    // Also covers a process that died between a change's commit and its fence.
    if (replayed || head.fence !== revision) await this.raise();
    return isBehind;
  }
}
