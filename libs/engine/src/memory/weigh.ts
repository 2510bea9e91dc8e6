import { type Bucket, msUntilPermits } from '../rules/bucket';
import { NEVER_MS } from '../rules/calendar';
import type { Operation, Reading } from '../rules/operation';
import { HOLD_RETRY_MS, type Tally } from '../rules/tally';

/** What must be left of a limit for a check or reservation to fit. */
function needOf({ term }: Reading, { verb, cost }: Operation): number {
  const named = cost.get(term.meter);
  if (named === undefined) return term.whenUnnamed === 'skip' ? 0 : 1;
  if (term.kind !== 'concurrency') return named;
  return verb === 'reserve' || named > 0 ? 1 : 0;
}

function waitFor({ term, balance }: Reading, need: number, nowMs: number): number {
  if (need === 0) return 0;
  if (term.kind === 'bucket') {
    return need > term.capacity ? NEVER_MS : msUntilPermits(balance as Bucket, need, nowMs);
  }
  const { used, held, granted, endMs } = balance as Tally;
  const unspent = term.kind === 'budget' ? term.amount + granted - used : term.max;
  if (need <= unspent - held) return 0;
  const renews = term.kind === 'budget' && endMs !== NEVER_MS && need <= term.amount;
  const renewalMs = renews ? endMs - nowMs : NEVER_MS;
  return need <= unspent ? Math.min(HOLD_RETRY_MS, renewalMs) : renewalMs;
}

/** Marks each reading with its wait, and tells whether the call may proceed. */
export function weigh(readings: Reading[], operation: Operation, nowMs: number): boolean {
  for (const reading of readings) {
    const patienceMs = reading.term.kind === 'bucket' ? (operation.details?.maxWaitMs ?? 0) : 0;
    reading.waitMs = waitFor(reading, needOf(reading, operation), nowMs);
    reading.exceeded = reading.waitMs > patienceMs;
  }
  return !readings.some(({ exceeded, term }) => exceeded && term.mode === 'enforce');
}

/** What a reservation holds of a limit. */
export function heldAmountOf(reading: Reading, operation: Operation): number {
  const { kind, meter } = reading.term;
  return kind === 'concurrency' ? needOf(reading, operation) : (operation.cost.get(meter) ?? 0);
}
