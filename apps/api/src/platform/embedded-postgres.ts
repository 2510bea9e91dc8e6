import { once } from 'node:events';
import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { Worker } from 'node:worker_threads';
import type { PoolConfig } from 'pg';
import lockfile from 'proper-lockfile';
import { reasonOf } from './log';
import { type Settings, StartupError } from './settings';

export interface EmbeddedPostgres {
  connection: PoolConfig;
  stop(): Promise<void>;
}

/** A killed process's lock goes stale after this long, and start-up waits that out. */
const STALE_LOCK_MS = 4000;
const LOCK_RETRY_MS = 250;

async function lockFolder(dir: string): Promise<() => Promise<void>> {
  try {
    await fs.mkdir(dir, { recursive: true, mode: 0o700 });
    return await lockfile.lock(dir, {
      lockfilePath: path.join(dir, 'lock'),
      stale: STALE_LOCK_MS,
      update: 1000,
      retries: { retries: STALE_LOCK_MS / LOCK_RETRY_MS + 6, factor: 1, minTimeout: LOCK_RETRY_MS },
    });
  } catch (error) {
    const locked = (error as NodeJS.ErrnoException).code === 'ELOCKED';
    const reason = locked ? 'another Weir process is using it' : reasonOf(error);
    throw new StartupError(`WEIR_DATA_DIR ${dir} cannot be opened: ${reason}`);
  }
}

/** PGlite on the data folder, reached through a socket that only this user can open. */
export async function startEmbeddedPostgres(settings: Settings): Promise<EmbeddedPostgres> {
  const dir = path.resolve(settings.env.WEIR_DATA_DIR);
  const unlock = await lockFolder(dir);
  // Not in the data folder: a socket's path is silently cut at about 100 bytes.
  const socketDir = await fs.mkdtemp(path.join(os.tmpdir(), 'weir-'));
  const worker = new Worker(settings.asset('embedded-postgres.worker.mjs'), {
    workerData: {
      dataDir: path.join(dir, 'postgres'),
      socketPath: path.join(socketDir, '.s.PGSQL.5432'),
    },
  });
  await once(worker, 'message');

  return {
    connection: { host: socketDir, port: 5432, user: 'postgres', database: 'postgres', ssl: false },
    async stop(): Promise<void> {
      worker.postMessage('stop');
      await once(worker, 'message');
      await worker.terminate();
      await fs.rm(socketDir, { recursive: true, force: true });
      await unlock();
    },
  };
}
