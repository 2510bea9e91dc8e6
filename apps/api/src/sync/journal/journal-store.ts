import type { JournalEntry } from '@weir/engine';
import type { ClientBase } from 'pg';

/** An entry on its way to a store. One that `isAnswered` is stored whatever has happened since. */
export interface Handover {
  entry: JournalEntry;
  isAnswered: boolean;
}

/** An entry as it was stored. */
export type StoredEntry = Omit<JournalEntry, 'previousStamp'>;

/** Where entries are durable until they are folded: a table, or a file when embedded. */
export interface JournalStore {
  /** Set while writes fail in a store that answers them as void, and does not reject. */
  readonly isFailing?: boolean;
  /** Rejects for as long as a write would be void again. */
  checkWritable?(): Promise<void>;
  /** Answers the places of the entries that are void. Writing an entry again changes nothing. */
  write(handovers: Handover[]): Promise<number[]>;
  /** A shard's entries in their order, page by page, for the transaction that folds them. */
  pages(client: ClientBase, shard: string): AsyncGenerator<StoredEntry[]>;
  /** Called with those that were read, once that transaction has committed. */
  release?(entries: StoredEntry[]): Promise<void>;
  /** Of a store that frees space late: frees that of all its entries, each as soon as it can. */
  purge?(): Promise<void>;
}

/** These bound a page of entries, and a write of them. */
export const PAGE_BYTES = 512 * 1024;
export const PAGE_ENTRIES = 500;

/** Splits items into runs of about a page. */
export function* inPages<Item>(
  items: readonly Item[],
  sizeOf: (item: Item) => number,
): Generator<Item[]> {
  for (let next = 0; next < items.length;) {
    const page: Item[] = [];
    for (let bytes = 0; next < items.length && bytes < PAGE_BYTES && page.length < PAGE_ENTRIES;) {
      bytes += sizeOf(items[next]!);
      page.push(items[next++]!);
    }
    yield page;
  }
}
