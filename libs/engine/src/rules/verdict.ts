import type { DecisionCode, LimitStatus } from '@weir/contracts';
import { type Bucket, msUntilPermits } from './bucket';
import { NEVER_MS } from './calendar';
import type { Operation, Outcome, Reading } from './operation';
import type { Tally } from './tally';

export function refusalCodeOf({ term }: Reading, cost: number | undefined): DecisionCode {
  if (term.kind === 'budget') return 'budget_exhausted';
  if (term.kind === 'concurrency') return 'concurrency_limited';
  return (cost ?? 0) > term.capacity ? 'cost_too_large' : 'rate_limited';
}

/** Of the enforced limits, the first with the longest wait: among those exceeded, if any is. */
export function decisiveReading({ readings }: Outcome): Reading | undefined {
  let decisive: Reading | undefined;
  for (const reading of readings) {
    if (reading.term.mode === 'shadow' || reading.waitMs === 0) continue;
    const outranks =
      !decisive ||
      (reading.exceeded === decisive.exceeded
        ? reading.waitMs > decisive.waitMs
        : reading.exceeded);
    if (outranks) decisive = reading;
  }
  return decisive;
}

export function codeOf(
  { cost, details }: Pick<Operation, 'cost' | 'details'>,
  outcome: Outcome,
): DecisionCode {
  const { status } = outcome;
  if (status === 'done' || status === 'repeated') return 'ok';
  if (status === 'reservation_closed' || status === 'reservation_expired') {
    throw new Error(`${status} is not a decision`);
  }
  if (status !== 'refused') return status;
  const decisive = decisiveReading(outcome);
  return decisive ? refusalCodeOf(decisive, cost.get(decisive.term.meter)) : details!.code!;
}

export function limitStatusOf(reading: Reading, atMs: number): LimitStatus {
  const { term, owner, exceeded } = reading;
  const { name, kind } = term;
  let status: LimitStatus;
  if (term.kind === 'bucket') {
    const bucket = reading.balance as Bucket;
    const quota = term.capacity;
    const resetMs = msUntilPermits(bucket, quota, atMs);
    const windowMs = Math.ceil((quota * term.intervalMs) / term.refill);
    status = { name, owner, kind, quota, remaining: bucket.level, resetMs, exceeded, windowMs };
    if (resetMs > 0) status.nextMs = msUntilPermits(bucket, Math.max(0, bucket.level) + 1, atMs);
  } else {
    const { used, held, granted, endMs } = reading.balance as Tally;
    const quota = term.kind === 'budget' ? term.amount + granted : term.max;
    const remaining = quota - used - held;
    const resetMs = term.endMs === NEVER_MS ? null : endMs - atMs;
    status = { name, owner, kind, quota, remaining, resetMs, exceeded };
    if (resetMs !== null) status.windowMs = term.endMs - term.startMs;
  }
  if (status.remaining < 0) {
    status.debt = -status.remaining;
    status.remaining = 0;
  }
  if (term.meter !== 'permits') status.meter = term.meter;
  if (term.mode === 'shadow') status.mode = term.mode;
  return status;
}
