import { setImmediate, setTimeout } from 'node:timers/promises';

/** A call that takes longer shows that the machine, or a store, has too much to do. */
export const SLOW_CALL_MS = 40;
const CROWDED_FOR_MS = 5000;
const REST_PER_STEP = 3;
/** A step that took very long has mostly waited. */
const LONGEST_REST_MS = 500;

/**
 * Has heavy work leave room for calls. Taking turns in this process is not enough for that, as the
 * work also keeps Redis, Postgres and the disk busy. It goes at full speed while calls are quick.
 */
export class Headroom {
  private crowdedUntil = 0;

  noteCall(tookMs: number): void {
    if (tookMs > SLOW_CALL_MS) this.crowdedUntil = performance.now() + CROWDED_FOR_MS;
  }

  /** Resolves when heavy work may take its next step. */
  restAfter(stepMs: number): Promise<void> {
    if (performance.now() >= this.crowdedUntil) return setImmediate();
    return setTimeout(Math.min(LONGEST_REST_MS, REST_PER_STEP * stepMs));
  }
}

export type Rest = Headroom['restAfter'];

/** Rests between steps, by how long it took to take one and to get the next. */
export async function* withRests<Step>(
  steps: AsyncIterable<Step> | Iterable<Step>,
  restAfter?: Rest,
): AsyncGenerator<Step> {
  let startedAt: number | undefined;
  for await (const step of steps) {
    if (startedAt !== undefined) await restAfter?.(performance.now() - startedAt);
    startedAt = performance.now();
    yield step;
  }
}
