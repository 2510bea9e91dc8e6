import { randomBytes } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';

const TRIAL_BYTES = 256 * 1024;

/** A file, or a folder's list of files. */
export async function flush(name: string): Promise<void> {
  const file = await fs.open(name);
  await file.sync().finally(() => file.close());
}

/** Rejects unless a folder takes a write. Its free space would not tell, as it may have a quota. */
export async function tryWriting(dir: string): Promise<void> {
  const file = path.join(dir, 'trial-write');
  await fs
    .writeFile(file, randomBytes(TRIAL_BYTES), { flush: true })
    .finally(() => fs.rm(file, { force: true }));
}
