import { RefusedError } from '../errors';
import { sleep } from '../transport/waiting';
import type { CheckRequest, Decision } from '../types';

/** The longest wait that Weir queues for. */
const MAX_QUEUE_MS = 60_000;
const MAX_SLEEP_MS = 3_600_000;
/** A slot is free as soon as its holder is done, which no one can foretell. */
const SLOT_POLL_MS = 250;

function pauseAfter({ code, retryAfterMs }: Decision): number | null {
  if (code === 'unavailable') return null;
  return code === 'concurrency_limited' ? SLOT_POLL_MS : retryAfterMs;
}

/**
 * Asks until the call is allowed, or it is plain that this will take longer than its `maxWaitMs`.
 * The caller still sleeps the decision's `waitMs`.
 */
export async function askUntilAllowed<Request extends CheckRequest>(
  ask: (request: Request) => Promise<Decision>,
  request: Request & { maxWaitMs: number },
  signal?: AbortSignal,
): Promise<Decision> {
  const deadline = performance.now() + request.maxWaitMs;
  let leftMs = request.maxWaitMs;
  for (;;) {
    const decision = await ask({ ...request, maxWaitMs: Math.min(leftMs, MAX_QUEUE_MS) });
    if (decision.allowed) return decision;
    const pauseMs = pauseAfter(decision);
    if (pauseMs === null || performance.now() + pauseMs > deadline) {
      throw new RefusedError(decision);
    }
    await sleep(Math.min(pauseMs, MAX_SLEEP_MS), signal);
    leftMs = Math.max(0, Math.floor(deadline - performance.now()));
  }
}
