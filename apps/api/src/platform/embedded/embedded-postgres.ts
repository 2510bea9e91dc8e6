import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import type { PoolConfig } from 'pg';
import type { Log } from '../log';
import { reasonOf } from '../reason';
import { type Settings, StartupError } from '../settings';
import { tryWriting } from './disk';
import { lockFolder } from './folder-lock';
import { setAsideIfUnfinished } from './unfinished-database';

export type WorkerNews = 'ready' | 'full' | 'closed';

const SOCKET = '.s.PGSQL.5432';
const LOOK_FOR_SPACE_MS = 500;
/** After a start that met a full disk, as one costs far more than a trial write. */
const RESTART_PAUSE_MS = 5000;

/** Nothing more can be saved, so nothing more may be allowed. */
function abandon(dir: string, reason: string): never {
  console.error(`Weir has stopped, as WEIR_DATA_DIR ${dir} can no longer be used: ${reason}`);
  process.exit(1);
}

/**
 * PGlite on the data folder, reached through a socket that only this user can open. A full disk
 * ends its worker, which is started again once there is space.
 */
export class EmbeddedPostgres {
  isOutOfSpace = false;
  /** PGlite is a single backend: a second connection would mix its transactions with the first's. */
  readonly poolConfig: PoolConfig;
  private worker!: Worker;
  /** Resolves with the worker's last news. */
  private ended!: Promise<WorkerNews>;
  private unlock!: () => Promise<void>;
  private isStopping = false;

  private constructor(
    private readonly dir: string,
    private readonly socketDir: string,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {
    const account = { user: 'postgres', database: 'postgres' };
    const address = { host: socketDir, port: 5432, ssl: false };
    this.poolConfig = { ...address, ...account, max: 1, idleTimeoutMillis: 0 };
  }

  static async start(settings: Settings, log: Log): Promise<EmbeddedPostgres> {
    const dir = path.resolve(settings.env.WEIR_DATA_DIR);
    // A limit on file sizes is then met like a full disk, and does not end the process.
    process.on('SIGXFSZ', () => {});
    let socketDir: string | undefined;
    try {
      await fs.mkdir(dir, { recursive: true, mode: 0o700 });
      // Not in the data folder: a socket's path is silently cut at about 100 bytes.
      socketDir = await fs.mkdtemp(path.join(os.tmpdir(), 'weir-'));
      const embedded = new EmbeddedPostgres(dir, socketDir, settings, log);
      await embedded.open();
      return embedded;
    } catch (error) {
      if (socketDir) await fs.rm(socketDir, { recursive: true, force: true });
      throw new StartupError(`WEIR_DATA_DIR ${dir} cannot be opened: ${reasonOf(error)}`);
    }
  }

  async stop(): Promise<void> {
    this.isStopping = true;
    if (!this.isOutOfSpace) {
      this.worker.postMessage('stop');
      await this.ended;
    }
    await this.worker.terminate();
    await this.unlock();
    await fs.rm(this.socketDir, { recursive: true, force: true });
  }

  private async open(): Promise<void> {
    const { dir, log } = this;
    const shortPath = path.join(this.socketDir, 'data');
    await fs.symlink(dir, shortPath);
    this.unlock = await lockFolder(dir, shortPath, () => abandon(dir, 'its lock was taken away'));
    if (await setAsideIfUnfinished(path.join(dir, 'postgres'))) {
      log.warn(`The database in ${dir} was never finished and has no table, so it is made anew`);
    }
    if (!(await this.startWorker())) throw new Error('its disk is full');
    this.keepRunning().catch((error: unknown) => this.isStopping || abandon(dir, reasonOf(error)));
  }

  /** False if it met a full disk. */
  private startWorker(): Promise<boolean> {
    const socketPath = path.join(this.socketDir, SOCKET);
    const worker = new Worker(this.settings.asset('embedded-postgres.worker.mjs'), {
      workerData: { dataDir: path.join(this.dir, 'postgres'), socketPath },
    });
    this.worker = worker;
    this.ended = new Promise((resolve, reject) => {
      worker.on('message', (news: WorkerNews) => news !== 'ready' && resolve(news));
      worker.on('error', reject).on('exit', () => reject(new Error('Postgres has crashed')));
    });
    return new Promise((resolve, reject) => {
      worker.once('message', (news: WorkerNews) => resolve(news === 'ready'));
      this.ended.catch(reject);
    });
  }

  private async keepRunning(): Promise<void> {
    const { dir, log } = this;
    while ((await this.ended) === 'full') {
      this.isOutOfSpace = true;
      log.error(`The disk of ${dir} is full. What cannot be stored is refused until it has space`);
      for (let pauseMs = 0; ; pauseMs = RESTART_PAUSE_MS) {
        await this.worker.terminate();
        await fs.rm(path.join(this.socketDir, SOCKET), { force: true });
        await this.waitForSpace(pauseMs);
        if (this.isStopping) return;
        if (await this.startWorker()) break;
      }
      this.isOutOfSpace = false;
      log.info(`The disk of ${dir} has space again`);
    }
  }

  private async waitForSpace(pauseMs: number): Promise<void> {
    await sleep(pauseMs, undefined, { ref: false });
    while (!this.isStopping) {
      try {
        return await tryWriting(this.dir);
      } catch {
        await sleep(LOOK_FOR_SPACE_MS, undefined, { ref: false });
      }
    }
  }
}
