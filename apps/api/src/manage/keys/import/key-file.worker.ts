// Reads one file of keys, off the thread that makes decisions.
import { parentPort, workerData } from 'node:worker_threads';
import { newId } from '../../../platform/ids';
import { type KeyFile, type KeyFileContents, readKeyFile } from './key-file';

const BATCH_SIZE = 5000;

export interface PreparedImport extends Omit<KeyFileContents, 'keys'> {
  keyCount: number;
  /** JSON lists of keys, each with a new `id`: the main thread only passes them to Postgres. */
  batches: string[];
}

const { keys, ...summary } = readKeyFile(workerData as KeyFile);
const batches: string[] = [];
for (let start = 0; start < keys.length && summary.errors.length === 0; start += BATCH_SIZE) {
  const batch = keys.slice(start, start + BATCH_SIZE);
  batches.push(JSON.stringify(batch.map((key) => ({ id: newId('key'), ...key }))));
}
parentPort!.postMessage({ ...summary, keyCount: keys.length, batches } satisfies PreparedImport);
