// Embedded, buckets are only in memory, so a clean stop leaves them in a file for the next start.
import type { Address, Bucket, MemoryEngine } from '@weir/engine';
import { existsSync } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';

const fileIn = (dataDir: string): string => path.join(dataDir, 'buckets.json');

export async function saveBuckets(engine: MemoryEngine, dataDir: string): Promise<void> {
  const file = fileIn(dataDir);
  await fs.writeFile(`${file}.new`, JSON.stringify([...engine.accounts.buckets()]), {
    flush: true,
  });
  await fs.rename(`${file}.new`, file);
}

export async function readSavedBuckets(dataDir: string): Promise<[Address, Bucket][]> {
  const file = fileIn(dataDir);
  if (!existsSync(file)) return [];
  return JSON.parse(await fs.readFile(file, 'utf8')) as [Address, Bucket][];
}

/** The file is then removed, as the first call outdates it. */
export async function restoreBuckets(engine: MemoryEngine, dataDir: string): Promise<void> {
  const buckets = await readSavedBuckets(dataDir);
  for (const [address, bucket] of buckets) engine.accounts.keep(address, bucket);
  await fs.rm(fileIn(dataDir), { force: true });
}
