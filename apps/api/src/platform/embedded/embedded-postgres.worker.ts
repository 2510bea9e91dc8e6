// PGlite blocks its thread while it works, so it has one of its own.
import { PGlite } from '@electric-sql/pglite';
import { PGLiteSocketServer } from '@electric-sql/pglite-socket';
import { once } from 'node:events';
import { parentPort, workerData } from 'node:worker_threads';
import type { WorkerNews } from './embedded-postgres';
import { waitForSpaceOnWrites } from './patient-writes';

const { dataDir, socketPath } = workerData as { dataDir: string; socketPath: string };
const tell = (news: WorkerNews): void => parentPort!.postMessage(news);

waitForSpaceOnWrites((full) => tell(full ? 'full' : 'space'));
const db = await PGlite.create(dataDir);
// The second connection is for a pool that replaces its only one.
const server = new PGLiteSocketServer({ db, path: socketPath, maxConnections: 2 });
await server.start();
tell('ready');

await once(parentPort!, 'message');
await server.stop();
await db.close();
tell('closed');
