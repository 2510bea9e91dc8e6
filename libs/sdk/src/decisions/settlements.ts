import { WeirError } from '../errors';
import type { Settings } from '../options';
import { backoffMs } from '../transport/waiting';
import type { Cost, Decision, LabelsInput } from '../types';

/** About an hour, at the longest backoff. */
const MAX_RETRIES = 720;

interface Closer {
  settle(id: string, cost?: Cost, options?: { labels?: LabelsInput }): Promise<Decision>;
  release(id: string, options: { keepBuckets?: boolean }): Promise<Decision>;
}

/** Edge runtimes have no process to keep alive. */
const host = typeof process !== 'undefined' && 'once' in process ? process : undefined;

function isUnavailable(error: unknown): error is WeirError {
  return error instanceof WeirError && error.code === 'unavailable';
}

/** Not through `onError`, which may be muted: this is all that is left of the charge. */
function reportLost(id: string, cost: Cost | undefined): void {
  const amount = cost === undefined ? 'as reserved' : `at ${JSON.stringify(cost)}`;
  console.error(`@weir/sdk: Weir never confirmed the settlement of ${id} ${amount}`);
  if (host) host.exitCode ||= 1;
}

/**
 * Closes reservations whose work is over. An outage must lose neither the work's result nor its
 * charge, so the closing goes on in the background. A process that would end with a settlement
 * unsent waits for `shutdownTimeoutMs`, and then fails.
 */
export class Settlements {
  readonly #client: Closer;
  readonly #settings: Settings;
  readonly #unsent = new Map<string, Cost | undefined>();
  #keepingAlive: ReturnType<typeof setTimeout> | undefined;
  #isOutOfTime = false;

  constructor(client: Closer, settings: Settings) {
    this.#client = client;
    this.#settings = settings;
  }

  async settle(id: string, cost: Cost | undefined, labels?: LabelsInput): Promise<void> {
    const send = async (): Promise<void> => {
      const { allowed, code } = await this.#client
        .settle(id, cost, { labels })
        .catch((error: WeirError) => {
          // A bad label must not make the work free.
          if (!labels || !(error instanceof TypeError || error.status === 400)) throw error;
          this.#settings.onError(error as WeirError);
          return this.#client.settle(id, cost);
        });
      if (!allowed) throw new WeirError(`Weir refused the settlement: ${code}`, { code });
    };
    if (await this.#arrives(send)) return;
    this.#track(id, cost);
    void this.#retry(send).then((arrived) => {
      this.#forget(id);
      if (!arrived) reportLost(id, cost);
    });
  }

  /** Nothing waits for an unsent release, since the hold lapses by itself. */
  async release(id: string, keepBuckets?: boolean): Promise<void> {
    const send = (): Promise<unknown> => this.#client.release(id, { keepBuckets });
    if (!(await this.#arrives(send))) void this.#retry(send);
  }

  /** False in an outage. Any other failure throws. */
  async #arrives(send: () => Promise<unknown>): Promise<boolean> {
    try {
      await send();
      return true;
    } catch (error) {
      if (!isUnavailable(error)) throw error;
      this.#settings.onError(error);
      return false;
    }
  }

  async #retry(send: () => Promise<unknown>): Promise<boolean> {
    for (let retries = 0; ; retries++) {
      await new Promise((resolve) => setTimeout(resolve, backoffMs(retries)).unref?.());
      if (this.#isOutOfTime) return false;
      try {
        await send();
        return true;
      } catch (error) {
        if (isUnavailable(error) && retries < MAX_RETRIES) continue;
        this.#settings.onError(error as WeirError);
        return false;
      }
    }
  }

  #track(id: string, cost: Cost | undefined): void {
    if (this.#unsent.size === 0) {
      host?.once('beforeExit', this.#keepAlive).once('exit', this.#reportUnsent);
    }
    this.#unsent.set(id, cost);
  }

  #forget(id: string): void {
    this.#unsent.delete(id);
    if (this.#unsent.size > 0) return;
    clearTimeout(this.#keepingAlive);
    this.#isOutOfTime = false;
    host?.off('beforeExit', this.#keepAlive).off('exit', this.#reportUnsent);
  }

  readonly #keepAlive = (): void => {
    this.#keepingAlive = setTimeout(
      () => (this.#isOutOfTime = true),
      this.#settings.shutdownTimeoutMs,
    );
  };

  readonly #reportUnsent = (): void => {
    for (const [id, cost] of this.#unsent) reportLost(id, cost);
  };
}
