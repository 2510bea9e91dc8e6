import { entryOf, type EntryCopy, type JournalEntry, UnreadableEntry } from '@weir/engine';

/** This process's copies of the journal entries that it wrote, until Postgres has them. */
export class Copies {
  private readonly byShard = new Map<string, JournalEntry[]>();

  keep(copies: EntryCopy[]): void {
    for (const copy of copies) {
      if (!this.byShard.has(copy.shard)) this.byShard.set(copy.shard, []);
      this.byShard.get(copy.shard)!.push(entryOf(copy, copy.fields));
    }
  }

  of(shard: string): readonly JournalEntry[] {
    return this.byShard.get(shard) ?? [];
  }

  epochs(): number[] {
    const entries = [...this.byShard.values()].flat();
    return [...new Set(entries.map(({ epoch }) => epoch))];
  }

  forget(shard: string, isSafe: (entry: JournalEntry) => boolean): void {
    const unsafe = this.of(shard).filter((entry) => !isSafe(entry));
    this.byShard.set(shard, unsafe);
  }

  /** A stored entry, to be read from its copy if it turns out to be damaged. */
  backing(shard: string, stored: JournalEntry): JournalEntry {
    const isSame = ({ epoch, seq }: JournalEntry): boolean =>
      epoch === stored.epoch && seq === stored.seq;
    return {
      ...stored,
      records: () => {
        try {
          return stored.records();
        } catch (error) {
          const copy = error instanceof UnreadableEntry && this.of(shard).find(isSame);
          if (copy) return copy.records();
          throw error;
        }
      },
    };
  }
}
