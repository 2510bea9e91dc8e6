import { TimeSlices } from '../platform/jobs/time-slices';

const SLICE_MS = 5;
/** Prisma reads and writes this many rows without holding up decisions for long. */
const BATCH_SIZE = 500;

/** As `items.map`, but decisions get their turns meanwhile. */
export async function paced<Item, Result>(
  items: Item[],
  work: (item: Item, index: number) => Result,
): Promise<Result[]> {
  const slices = new TimeSlices(SLICE_MS);
  const results: Result[] = [];
  for (const [index, item] of items.entries()) {
    results.push(work(item, index));
    if (slices.isSpent()) await slices.next();
  }
  return results;
}

export async function inBatches<Item, Result>(
  items: Item[],
  work: (batch: Item[]) => Promise<Result[] | void>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (let start = 0; start < items.length; start += BATCH_SIZE) {
    results.push(...((await work(items.slice(start, start + BATCH_SIZE))) ?? []));
  }
  return results;
}
