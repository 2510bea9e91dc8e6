import { entryOf } from '../codecs/entry-codec';
import type { JournalEntry } from '../rules/journal';

/** Names and values in turn. */
export type StreamEntry = [id: Buffer, fields: Buffer[]];

/** One whose header is damaged is left out, and so is a gap in the journal. */
export function streamedEntries(shard: string, page: StreamEntry[]): JournalEntry[] {
  return page.flatMap(([, fields]) => {
    try {
      return entryOf(shard, Buffer.concat(fields.filter((_, index) => index % 2 === 1)));
    } catch {
      return [];
    }
  });
}
