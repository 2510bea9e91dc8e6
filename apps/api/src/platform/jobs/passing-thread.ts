import { parentPort, Worker, type WorkerOptions } from 'node:worker_threads';
import { linkThreads } from './thread-link';
import { lowerPriority } from './thread-priority';

const KEPT_IDLE_MS = 30_000;

type Fail = (error: Error) => void;

interface Thread<Remote> {
  worker: Worker;
  remote: Remote;
  /** Of the calls under way. */
  failures: Set<Fail>;
}

/** A worker thread that exists only while it is used. If it fails, only the calls under way do. */
export class PassingThread<Remote> {
  private thread?: Thread<Remote>;
  private running = 0;
  private idleTimer?: NodeJS.Timeout;

  constructor(
    private readonly file: string,
    private readonly options?: WorkerOptions,
  ) {}

  async use<Result>(call: (remote: Remote) => Promise<Result>): Promise<Result> {
    clearTimeout(this.idleTimer);
    const { remote, failures } = (this.thread ??= this.start());
    let fail!: Fail;
    this.running += 1;
    try {
      return await new Promise<Result>((resolve, reject) => {
        failures.add((fail = reject));
        call(remote).then(resolve, reject);
      });
    } finally {
      failures.delete(fail);
      this.running -= 1;
      if (this.running === 0) {
        this.idleTimer = setTimeout(() => void this.stop(), KEPT_IDLE_MS).unref();
      }
    }
  }

  async stop(): Promise<void> {
    const { thread } = this;
    this.thread = undefined;
    await thread?.worker.terminate();
  }

  private start(): Thread<Remote> {
    const worker = new Worker(this.file, this.options);
    const failures = new Set<Fail>();
    const end = (error: Error): void => {
      if (this.thread?.worker === worker) this.thread = undefined;
      for (const fail of failures) fail(error);
    };
    worker
      .on('error', end)
      .on('messageerror', end)
      .on('exit', () => end(new Error('A worker thread has ended')));
    return { worker, remote: linkThreads<Remote>(worker, {}), failures };
  }
}

/** The other end: offers `methods` from the worker, which leaves a busy core to decisions. */
export function serveInBackground(methods: object): void {
  lowerPriority('background');
  linkThreads(parentPort!, methods);
}
