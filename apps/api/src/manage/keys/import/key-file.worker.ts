// Reads files of keys, off the thread that makes decisions.
import { newId } from '../../../platform/ids';
import { serveInBackground } from '../../../platform/jobs/passing-thread';
import { type KeyFile, type KeyFileContents, readKeyFile } from './key-file';

const BATCH_SIZE = 5000;

export interface PreparedImport extends Omit<KeyFileContents, 'keys'> {
  keyCount: number;
  /** JSON lists of keys, each with a new `id`: the main thread only passes them to Postgres. */
  batches: string[];
}

export interface KeyFileReader {
  prepare(file: KeyFile): Promise<PreparedImport>;
}

serveInBackground({
  async prepare(file) {
    const { keys, ...summary } = readKeyFile(file);
    const batches: string[] = [];
    for (let start = 0; start < keys.length && summary.errors.length === 0; start += BATCH_SIZE) {
      const batch = keys.slice(start, start + BATCH_SIZE);
      batches.push(JSON.stringify(batch.map((key) => ({ id: newId('key'), ...key }))));
    }
    return { ...summary, keyCount: keys.length, batches };
  },
} satisfies KeyFileReader);
