import { setImmediate } from 'node:timers/promises';

/** Maps a list a piece at a time, letting decisions through between pieces. */
export async function mapInPieces<Item, Result>(
  items: Item[],
  pieceSize: number,
  map: (item: Item) => Result,
): Promise<Result[]> {
  const results: Result[] = [];
  for (const item of items) {
    if (results.push(map(item)) % pieceSize === 0) await setImmediate();
  }
  return results;
}
