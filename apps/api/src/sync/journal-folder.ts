import type { JournalEntry, JournalPosition, ShardStatus } from '@weir/engine';
import { LOCK_REVISION } from '../catalog/changes/change-log';
import { inTransaction } from '../platform/postgres/transaction';
import type { Copies } from './copies';
import { Fold, LOCAL_SHARD } from './fold';
import type { Stores } from './stores';

interface Step {
  /** The last entry that it took from the engine. */
  last?: JournalEntry;
  /** Up to here Postgres has the epoch's entries. */
  seq: number;
  /** The next entry is not in the journal. */
  hasGap: boolean;
}

/** The ways by which journal entries reach Postgres, each in steps that keep their progress. */
export class JournalFolder {
  constructor(
    private readonly stores: Stores,
    private readonly copies: Copies,
  ) {}

  /** Folds a shard's journal up to `head`, and trims it. False if entries are missing from it. */
  async foldThrough(shard: string, head: ShardStatus): Promise<boolean> {
    for (;;) {
      const { last, seq, hasGap } = await this.foldStep(shard, head);
      this.copies.forget(shard, (entry) => entry.epoch === head.epoch && entry.seq <= seq);
      if (last) await this.stores.engine.trimJournal(shard, last);
      if (seq >= head.seq || hasGap) return !hasGap;
    }
  }

  /** Folds and trims what a sealed shard still has from before `epoch`. */
  async foldSurvivors(shard: string, epoch: number): Promise<void> {
    const { engine, pool } = this.stores;
    let after: JournalPosition | undefined = { epoch: 0, seq: 0 };
    while (after) {
      await inTransaction(pool, async (client) => {
        await client.query(LOCK_REVISION);
        const fold = await Fold.begin(this.stores, client, shard);
        while (after && !fold.isFull) {
          const page: JournalEntry[] = await engine.readJournal(shard, after);
          const entries = page.filter((entry) => entry.epoch < epoch);
          // Were another recovery to have finished meanwhile, it would not have restored these.
          for (const entry of entries) {
            await fold.add(this.copies.backing(shard, entry), fold.epoch >= epoch);
          }
          after = entries.at(-1);
        }
        await fold.write();
      });
    }
    await engine.trimJournal(shard, { epoch, seq: 0, offset: 0 });
  }

  /** Folds entries from this process's memory, which Redis has lost, cannot give or never had. */
  async replay(shard: string, entries: readonly JournalEntry[]): Promise<void> {
    for (let next = 0; next < entries.length;) {
      await inTransaction(this.stores.pool, async (client) => {
        await client.query(LOCK_REVISION);
        const fold = await Fold.begin(this.stores, client, shard);
        for (; next < entries.length && !fold.isFull; next++) {
          const entry = entries[next]!;
          await fold.add(entry, shard === LOCAL_SHARD || entry.epoch < fold.epoch);
        }
        await fold.write();
      });
    }
  }

  /** Replays this process's copies, or those of epochs before `epoch`. False if there were none. */
  async replayCopies(shard: string, epoch: number = Infinity): Promise<boolean> {
    const entries = new Set(this.copies.of(shard).filter((entry) => entry.epoch < epoch));
    await this.replay(shard, [...entries]);
    this.copies.forget(shard, (entry) => entries.has(entry));
    return entries.size > 0;
  }

  private foldStep(shard: string, head: ShardStatus): Promise<Step> {
    const { engine, pool } = this.stores;
    return inTransaction(pool, async (client) => {
      const fold = await Fold.begin(this.stores, client, shard);
      const cursor = await fold.cursorOf(head.epoch);
      let last: JournalEntry | undefined;
      // After a recovery, only this process's own copies may still be taken from the old epoch.
      let hasGap = fold.epoch !== head.epoch;
      while (!hasGap && cursor.seq < head.seq && !fold.isFull) {
        const after = { epoch: head.epoch, seq: cursor.seq };
        const unbroken = (await engine.readJournal(shard, after)).filter(
          ({ epoch, seq }, index) => epoch === after.epoch && seq === after.seq + index + 1,
        );
        for (const entry of unbroken) await fold.add(this.copies.backing(shard, entry));
        last = unbroken.at(-1) ?? last;
        hasGap = unbroken.length === 0;
      }
      await fold.write();
      if (cursor.seq >= head.seq) {
        await client.query('UPDATE shards SET complete_through = $2 WHERE name = $1', [
          shard,
          new Date(head.nowMs),
        ]);
      }
      return { last, seq: cursor.seq, hasGap: hasGap && cursor.seq < head.seq };
    });
  }
}
