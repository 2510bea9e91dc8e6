import { setImmediate, setTimeout } from 'node:timers/promises';

/** A call that takes longer shows that the machine, or a store, has too much to do. */
export const SLOW_CALL_MS = 40;
/** It is then crowded until so many calls in a row have been quick, or for so long at most. */
export const QUICK_CALLS_TO_CLEAR = 1000;
export const CROWDED_FOR_MS = 20_000;
/** Of the time, for each party's heavy work while it is crowded. */
const SHARE = 1 / 8;
/** Its share of so long a pause is saved up, so that work which is only now and then heavy never rests. */
const SAVED_MS = 800;
/** A step that took very long has mostly waited. */
const LONGEST_REST_MS = 2000;

/** A tenant, its webhooks, or the ledger as null. */
type Party = string | null;

/**
 * Has heavy work leave room for calls. Taking turns in this process is not enough for that, as the
 * work also keeps Redis, Postgres and the disk busy. It goes at full speed while calls are quick.
 */
export class Headroom {
  private crowdedUntil = 0;
  private quickCalls = 0;
  private readonly restingUntil = new Map<Party, number>();

  noteCall(tookMs: number): void {
    if (tookMs > SLOW_CALL_MS) {
      this.crowdedUntil = performance.now() + CROWDED_FOR_MS;
      this.quickCalls = 0;
    } else if (++this.quickCalls === QUICK_CALLS_TO_CLEAR) {
      this.crowdedUntil = 0;
    }
  }

  /** Of heavy work, as it ends. It rests for `leastRestMs` even while calls are quick. */
  noteStep(party: Party, tookMs: number, leastRestMs = 0): void {
    const now = performance.now();
    if (now < this.crowdedUntil) {
      const from = Math.max(this.restingUntil.get(party) ?? -Infinity, now - tookMs - SAVED_MS);
      this.restingUntil.set(party, Math.min(from + tookMs / SHARE, now + LONGEST_REST_MS));
    } else {
      this.restingUntil.delete(party);
    }
    if (this.restMsOf(party) < leastRestMs) this.restingUntil.set(party, now + leastRestMs);
  }

  /** Whether it is at rest, or has just been. */
  isHeavy(party: Party): boolean {
    return (this.restingUntil.get(party) ?? -Infinity) > performance.now() - LONGEST_REST_MS;
  }

  restMsOf(party: Party): number {
    return Math.max(0, (this.restingUntil.get(party) ?? 0) - performance.now());
  }

  /** Resolves when a party may take its next step, in a later turn of the event loop. */
  rest(party: Party, longestMs = Infinity): Promise<void> {
    const restMs = Math.min(longestMs, this.restMsOf(party));
    return restMs > 0 ? setTimeout(restMs) : setImmediate();
  }
}

/** Notes a step, and resolves when the next may be taken. */
export type Rest = (stepMs: number) => Promise<void>;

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
