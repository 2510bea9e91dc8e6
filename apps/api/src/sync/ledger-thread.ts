import { MessageChannel, type MessagePort, Worker } from 'node:worker_threads';
import type { Rest } from '../platform/jobs/headroom';
import { linkThreads } from '../platform/jobs/thread-link';
import type { Settings } from '../platform/settings';
import type { Clock } from '../platform/time/clock';
import type { Bookkeeper } from './bookkeeper';
import type { LedgerHost } from './stores';

export type LedgerThreadHost = LedgerHost & { restAfter: Rest };

export interface LedgerThreadData {
  env: Settings['env'];
  namespace: string;
  /** The process's clock, shared, as it was at the latest call. */
  time: Float64Array;
  overridesRedis: boolean;
  hostPort: MessagePort;
}

/** A bookkeeper in a worker thread, with connections of its own. If that fails, so does the process. */
export class LedgerThread {
  private readonly time = new Float64Array(new SharedArrayBuffer(8));
  private readonly worker: Worker;
  private readonly remote: Bookkeeper;

  constructor(
    settings: Settings,
    namespace: string,
    private readonly clock: Clock,
    host: LedgerThreadHost,
  ) {
    const { port1, port2: hostPort } = new MessageChannel();
    const { env } = settings;
    const { overridesRedis } = clock;
    const workerData: LedgerThreadData = {
      env,
      namespace,
      time: this.time,
      overridesRedis,
      hostPort,
    };
    this.worker = new Worker(settings.asset('ledger.worker.mjs'), {
      workerData,
      transferList: [hostPort],
    });
    linkThreads(port1, host);
    this.remote = linkThreads<Bookkeeper>(this.worker, {});
  }

  get bookkeeper(): Bookkeeper {
    this.time[0] = this.clock.nowMs();
    return this.remote;
  }

  async stop(): Promise<void> {
    await this.worker.terminate();
  }
}
