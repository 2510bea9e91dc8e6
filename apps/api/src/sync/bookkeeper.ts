import type { BalanceReference, JournalEntry, ShardStatus } from '@weir/engine';
import { setTimeout as sleep } from 'node:timers/promises';
import { allOrFirstFailure, coalesced } from '../platform/jobs/waiting';
import { pruneTotals } from './budget-totals';
import { pruneCalls } from './calls';
import { raiseFence } from './fence';
import { pruneCursors } from './fold/cursors';
import { JournalFolder } from './fold/journal-folder';
import { diagnose, type Progress, readProgress } from './progress';
import { Recovery } from './recovery/recovery';
import { repairBalances } from './recovery/repair';
import type { Stores } from './stores';
import { compactTotals, DELTAS_PER_ROUND, hasDeltasPast } from './total-compaction';

/** Long enough for entries that are on their way to be committed. */
const IN_FLIGHT_MS = 30;
/** An entry that is not committed after this long is taken from the engine. */
const ORPHANED_MS = 1000;

/**
 * The ledger's work, done when it is asked for: it keeps Postgres and the engine in step, with usage
 * going one way, and changes and recoveries the other. Only plain data goes in or out.
 */
export class Bookkeeper {
  private readonly folder: JournalFolder;
  private readonly recovery: Recovery;
  private readonly syncs: Map<string, () => Promise<boolean>>;
  private readonly completeThroughMs = new Map<string, number>();
  private readonly raise = coalesced(() => raiseFence(this.stores, this.recovery));
  private readonly compact = coalesced(() =>
    compactTotals(this.stores.pool, this.stores.nowMs(), { restAfter: this.stores.restAfter }),
  );
  private readonly progress = coalesced(() =>
    readProgress(this.stores.pool, this.stores.engine.shards, this.stores.nowMs()),
  );

  constructor(private readonly stores: Stores) {
    this.folder = new JournalFolder(stores);
    this.recovery = new Recovery(stores, this.folder);
    this.syncs = new Map(
      stores.engine.shards.map((shard) => [shard, coalesced(() => this.bringInStep(shard))]),
    );
  }

  /** Does whatever some shards need now, a recovery included. False if there was nothing to fold. */
  async sync(shards: readonly string[]): Promise<boolean> {
    const folded = await allOrFirstFailure(shards.map((shard) => this.syncs.get(shard)!()));
    return folded.includes(true);
  }

  /** Recovers a shard if it needs that, and gives it the changes that it missed. No fold is waited for. */
  async verify(shard: string): Promise<void> {
    const { progress, head } = await this.soundState(shard);
    if (head.fence !== progress.revision) await this.raise();
  }

  /** Every decision before this time is in Postgres. */
  async completeThrough(): Promise<number> {
    const { shards } = this.stores.engine;
    return Math.min(...shards.map((shard) => this.completeThroughMs.get(shard) ?? 0));
  }

  raiseFence(): Promise<void> {
    return this.raise();
  }

  foldDegraded(shard: string, entries: JournalEntry[]): Promise<void> {
    return this.folder.foldOwn(shard, entries);
  }

  async pruneCalls(nowMs: number): Promise<void> {
    await pruneCalls(this.stores.pool, Math.min(nowMs, await this.completeThrough()));
  }

  /** Leaves nothing in any journal of what a shard has decided so far. */
  async drain(shard: string): Promise<void> {
    await this.stores.journal.purge?.();
    await this.sync([shard]);
  }

  /** Autovacuum comes too seldom for a table that is emptied this often. */
  async vacuumJournal(): Promise<void> {
    await this.stores.pool.query('VACUUM (SKIP_LOCKED, TRUNCATE false) journal');
  }

  async repair(tenantId: string, balances: BalanceReference[]): Promise<void> {
    await this.sync([this.stores.engine.shardOf(tenantId)]);
    await repairBalances(this.stores, tenantId, balances);
  }

  /** One tenant does not wait for all the others. */
  compactTotals(tenantId?: string): Promise<boolean> {
    const { pool, nowMs } = this.stores;
    return tenantId ? compactTotals(pool, nowMs(), { tenantId }) : this.compact();
  }

  /** Reading an owner's budgets goes through all the deltas that wait, so they must stay few. */
  async compactBacklog(): Promise<void> {
    if (await hasDeltasPast(this.stores.pool, DELTAS_PER_ROUND)) await this.compact();
  }

  pruneTotals(nowMs: number): Promise<void> {
    return pruneTotals(this.stores.pool, nowMs);
  }

  pruneCursors(): Promise<void> {
    return pruneCursors(this.stores.pool);
  }

  async runBookJob(name: string): Promise<void> {
    await this.stores.books.jobs[name]!();
  }

  async sweep(): Promise<void> {
    const { engine } = this.stores;
    await allOrFirstFailure(engine.shards.map((shard) => engine.sweep(shard)));
  }

  private async soundState(shard: string): Promise<{ progress: Progress; head: ShardStatus }> {
    for (;;) {
      const progress = (await this.progress()).find((one) => one.shard === shard)!;
      if (!this.completeThroughMs.has(shard)) {
        this.completeThroughMs.set(shard, progress.completeThroughMs);
      }
      const head = await this.stores.engine.status(shard).catch(async (error: unknown) => {
        if (progress.hasUnfolded) await this.folder.foldCommitted(shard);
        throw error;
      });
      if (diagnose(progress, head) === 'sound') return { progress, head };
      await this.recovery.recover(shard);
    }
  }

  private async bringInStep(shard: string): Promise<boolean> {
    const { engine } = this.stores;
    const { progress, head } = await this.soundState(shard);
    const isDue = progress.dueTenantIds.some((tenantId) => engine.shardOf(tenantId) === shard);
    const isBehind = head.seq > head.trimmedSeq || progress.hasUnfolded || isDue;
    if (isBehind) await this.foldThrough(shard, progress, head);
    this.completeThroughMs.set(shard, head.nowMs);
    // Also covers a process that died between a change's commit and its fence.
    const { revision } = isBehind ? (await this.progress())[0]! : progress;
    if (head.fence !== revision) await this.raise();
    return isBehind;
  }

  /** Folds every entry up to `head`, or recovers the shard if some are nowhere to be had. */
  private async foldThrough(shard: string, progress: Progress, head: ShardStatus): Promise<void> {
    const { folder } = this;
    const { isShared } = this.stores.engine;
    if (isShared && progress.headSeq < head.seq) await sleep(IN_FLIGHT_MS);
    let seq = await folder.foldCommitted(shard, head);
    const orphanedAt = performance.now() + ORPHANED_MS;
    while (seq < head.seq) {
      if ((await this.soundState(shard)).head.epoch !== head.epoch) return;
      const isOrphaned = isShared && performance.now() >= orphanedAt;
      if (isOrphaned) await folder.rescue(shard, { epoch: head.epoch, seq }, head, false);
      else await sleep(IN_FLIGHT_MS);
      seq = await folder.foldCommitted(shard, head);
      if (isOrphaned && seq < head.seq) return this.recovery.recover(shard, head.epoch);
    }
  }
}
