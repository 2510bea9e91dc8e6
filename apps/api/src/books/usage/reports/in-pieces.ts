import { Readable } from 'node:stream';
import { TimeSlices } from '../../../platform/jobs/time-slices';

const SHORTEST_SLICE_MS = 1;
const LONGEST_SLICE_MS = 4;

/** Maps a list a piece at a time, letting decisions through between pieces. */
export async function mapInPieces<Item, Result>(
  items: Item[],
  map: (item: Item) => Result,
): Promise<Result[]> {
  const slices = new TimeSlices(SHORTEST_SLICE_MS, LONGEST_SLICE_MS);
  const results: Result[] = [];
  for (const item of items) {
    results.push(map(item));
    if (slices.isSpent()) await slices.next();
  }
  return results;
}

/** Makes text only as fast as the client takes it, letting decisions through between pieces. */
export function streamInPieces(parts: Iterable<string>): Readable {
  async function* pieces(): AsyncGenerator<string> {
    const slices = new TimeSlices(SHORTEST_SLICE_MS, LONGEST_SLICE_MS);
    let piece = '';
    for (const part of parts) {
      piece += part;
      if (!slices.isSpent()) continue;
      yield piece;
      piece = '';
      await slices.next();
    }
    yield piece;
  }
  return Readable.from(pieces(), { objectMode: false });
}
