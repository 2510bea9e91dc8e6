import { Inject, Injectable } from '@nestjs/common';
import type { Engine, JournalEntry, ShardStatus } from '@weir/engine';
import { LOCK_REVISION } from '../changes/change-log';
import { Clock } from '../platform/clock';
import { Database, inTransaction } from '../platform/database';
import { ENGINE } from '../platform/engine';
import { Fold, LOCAL_SHARD } from './fold';

/** The two ways by which journal entries reach Postgres outside a recovery. */
@Injectable()
export class JournalFolder {
  constructor(
    @Inject(ENGINE) private readonly engine: Engine,
    private readonly database: Database,
    private readonly clock: Clock,
  ) {}

  /** Folds a shard's journal up to `head`, then trims it. False if entries are missing from it. */
  async foldThrough(shard: string, head: ShardStatus): Promise<boolean> {
    let last: JournalEntry | undefined;
    const seq = await inTransaction(this.database.pools.ledger, async (client) => {
      const fold = await Fold.begin(client, shard);
      const cursor = await fold.cursorOf(head.epoch);
      // After a recovery, only this process's own copies may still be taken from the old epoch.
      while (fold.epoch === head.epoch && cursor.seq < head.seq) {
        const after = { epoch: head.epoch, seq: cursor.seq };
        const entries = await this.engine.readJournal(shard, after);
        if (entries[0]?.epoch !== after.epoch || entries[0].seq !== after.seq + 1) break;
        const unbroken = entries.filter(
          ({ epoch, seq }, index) => epoch === after.epoch && seq === after.seq + index + 1,
        );
        await fold.add(unbroken);
        last = unbroken.at(-1);
      }
      await fold.write(this.clock.now());
      if (cursor.seq >= head.seq) {
        await client.query('UPDATE shards SET complete_through = $2 WHERE name = $1', [
          shard,
          new Date(head.nowMs),
        ]);
      }
      return cursor.seq;
    });
    this.engine.forgetKept(shard, (entry) => entry.epoch === head.epoch && entry.seq <= seq);
    if (last) await this.engine.trimJournal(shard, last);
    return seq >= head.seq;
  }

  /** Folds entries from this process's memory, which Redis has lost, cannot give or never had. */
  async salvage(shard: string, entries: readonly JournalEntry[]): Promise<void> {
    if (entries.length === 0) return;
    await inTransaction(this.database.pools.ledger, async (client) => {
      await client.query(LOCK_REVISION);
      const fold = await Fold.begin(client, shard);
      await fold.add(entries, ({ epoch }) => shard === LOCAL_SHARD || epoch < fold.epoch);
      await fold.write(this.clock.now());
    });
  }
}
