// PGlite blocks its thread while it works, so it has one of its own.
import { PGlite } from '@electric-sql/pglite';
import { NodeFS } from '@electric-sql/pglite/nodefs';
import { PGLiteSocketServer } from '@electric-sql/pglite-socket';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';
import { flush } from './disk';
import type { WorkerNews } from './embedded-postgres';

/** Emscripten's bridge to Node's files. */
interface FileBridge {
  tryFSOperation(operation: () => unknown): unknown;
  stream_ops: { fsync?(stream: { nfd: number }): number };
}

const NO_SPACE = ['ENOSPC', 'EDQUOT', 'EFBIG'];

const { dataDir, socketPath } = workerData as { dataDir: string; socketPath: string };
const tell = (news: WorkerNews): void => parentPort!.postMessage(news);

/** PGlite cannot go on after a failed write to its log, but it does start again after a crash. */
function crashIfFull(operation: () => unknown): unknown {
  try {
    return operation();
  } catch (error) {
    if (!NO_SPACE.includes((error as NodeJS.ErrnoException).code!)) throw error;
    tell('full');
    process.exit(1);
  }
}

function makeDurable(bridge: FileBridge): void {
  const attempt = bridge.tryFSOperation.bind(bridge);
  bridge.tryFSOperation = (operation) => attempt(() => crashIfFull(operation));
  bridge.stream_ops.fsync = ({ nfd }) => {
    bridge.tryFSOperation(() => fs.fsyncSync(nfd));
    return 0;
  };
}

/** PGlite's own ignores `fsync`, and spins for ever once Postgres has aborted. */
class DurableFS extends NodeFS {
  override async init(...args: Parameters<NodeFS['init']>): ReturnType<NodeFS['init']> {
    const { emscriptenOpts: options } = await super.init(...args);
    options.preRun!.push((module) => makeDurable(module.NODEFS as unknown as FileBridge));
    options.onAbort = (): never => process.exit(1);
    return { emscriptenOpts: options };
  }
}

const isNew = !fs.existsSync(path.join(dataDir, 'PG_VERSION'));
const db = await PGlite.create({
  fs: new DurableFS(dataDir),
  // -F turns flushing off, and the default method, fdatasync, never reaches the bridge.
  startParams: [
    ...PGlite.defaultStartParams.filter((param) => param !== '-F'),
    ...['-c', 'wal_sync_method=fsync'],
  ],
});
if (isNew) {
  // PGlite has copied these in, so Postgres takes them for flushed.
  const names = ['..', '.', ...fs.readdirSync(dataDir, { recursive: true, encoding: 'utf8' })];
  for (let first = 0; first < names.length; first += 64) {
    const some = names.slice(first, first + 64);
    await Promise.all(some.map((name) => flush(path.join(dataDir, name))));
  }
}

// The second connection is for a pool that replaces its only one.
const server = new PGLiteSocketServer({ db, path: socketPath, maxConnections: 2 });
await server.start();
tell('ready');

await once(parentPort!, 'message');
await server.stop();
await db.close();
tell('closed');
