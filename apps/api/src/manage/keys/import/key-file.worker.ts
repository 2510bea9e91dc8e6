// Reads files of keys, off the thread that makes decisions.
import { newId } from '../../../platform/ids';
import { serveInBackground } from '../../../platform/jobs/passing-thread';
import { transferring } from '../../../platform/jobs/thread-link';
import { type KeyFile, type KeyFileContents, readKeyFile } from './key-file';

/** A batch ends with the key that passes this. */
const BATCH_LENGTH = 512 * 1024;

export interface PreparedImport extends Omit<KeyFileContents, 'keys'> {
  keyCount: number;
  /** JSON lists of keys, each with a new `id`: the main thread only passes them to Postgres. */
  batches: Uint8Array[];
}

export interface KeyFileReader {
  prepare(file: KeyFile): Promise<PreparedImport>;
}

function* batchesOf(keys: KeyFileContents['keys']): Generator<Uint8Array> {
  for (let next = 0; next < keys.length;) {
    let items = '';
    while (next < keys.length && items.length < BATCH_LENGTH) {
      items += `,${JSON.stringify({ id: newId('key'), ...keys[next++] })}`;
    }
    yield new TextEncoder().encode(`[${items.slice(1)}]`);
  }
}

serveInBackground({
  async prepare(file) {
    const { keys, ...summary } = readKeyFile(file);
    const batches = summary.errors.length > 0 ? [] : [...batchesOf(keys)];
    return transferring({ ...summary, keyCount: keys.length, batches }, batches);
  },
} satisfies KeyFileReader);
