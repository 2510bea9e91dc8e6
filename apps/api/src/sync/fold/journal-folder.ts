import { isAfter, type JournalEntry, type JournalPosition, type ShardStatus } from '@weir/engine';
import type { ClientBase } from 'pg';
import { inTransaction } from '../../platform/postgres/transaction';
import { inPages, type StoredEntry } from '../journal/journal-store';
import type { Stores } from '../stores';
import { Fold } from './fold';

type Pages = AsyncIterable<StoredEntry[]> | Iterable<StoredEntry[]>;

/** The ways by which journal entries reach the books, each in steps that keep their progress. */
export class JournalFolder {
  constructor(private readonly stores: Stores) {}

  /**
   * Folds what is committed. Given the shard's `head`, it trims the engine's journal as it goes, and
   * answers up to which seq that has been folded.
   */
  async foldCommitted(shard: string, head?: ShardStatus): Promise<number> {
    const { engine, journal } = this.stores;
    for (;;) {
      const { fold, taken } = await this.step(
        shard,
        (client) => journal.pages(client, shard),
        head,
      );
      await journal.release?.(taken);
      if (fold.hasErased) await journal.purge?.();
      const seq = fold.epoch === head?.epoch ? fold.seq : 0;
      if (head && seq > head.trimmedSeq)
        await engine.trimJournal(shard, { epoch: head.epoch, seq });
      if (!fold.isFull || (head && seq >= head.seq)) return seq;
    }
  }

  /** Folds entries from this process's memory. */
  async foldOwn(shard: string, entries: JournalEntry[]): Promise<void> {
    for (const page of inPages(entries, ({ bytes }) => bytes.length)) {
      await this.step(shard, () => [page]);
    }
  }

  /** Commits the entries in a span that only the engine has. */
  async rescue(
    shard: string,
    after: JournalPosition,
    through: JournalPosition,
    isAnswered: boolean,
  ): Promise<void> {
    const { engine, journal } = this.stores;
    for (;;) {
      const page = await engine.readJournal(shard, after);
      const entries = page.filter((entry) => !isAfter(entry, through));
      if (entries.length === 0) return;
      await journal.write(entries.map((entry) => ({ entry, isAnswered })));
      after = entries.at(-1)!;
    }
  }

  private async step(
    shard: string,
    pagesOf: (client: ClientBase) => Pages,
    head?: ShardStatus,
  ): Promise<{ fold: Fold; taken: StoredEntry[] }> {
    const taken: StoredEntry[] = [];
    const fold = await inTransaction(this.stores.pool, async (client) => {
      const fold = await Fold.begin(this.stores, client, shard);
      for await (const page of pagesOf(client)) {
        await fold.add(page);
        taken.push(...page);
        if (fold.isFull) break;
      }
      if (fold.epoch === head?.epoch && fold.seq >= head.seq)
        await fold.completeThrough(head.nowMs);
      await fold.write();
      return fold;
    });
    fold.committed();
    return { fold, taken };
  }
}
