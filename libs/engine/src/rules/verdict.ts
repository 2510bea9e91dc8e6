import type { DecisionCode } from '@weir/contracts';
import { isPostponed, type Operation, type Outcome, type Reading } from './operation';

export function refusalCodeOf(
  { term }: Reading,
  { cost }: Operation,
  { status }: Outcome,
): DecisionCode {
  if (status === 'too_many_balances') return status;
  if (term.kind === 'budget') return 'budget_exhausted';
  if (term.kind === 'concurrency') return 'concurrency_limited';
  return (cost.get(term.meter) ?? 0) > term.capacity ? 'cost_too_large' : 'rate_limited';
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

export function codeOf(operation: Operation, outcome: Outcome): DecisionCode {
  const { status } = outcome;
  if (status === 'done' || status === 'repeated') return 'ok';
  if (isPostponed(status)) return 'unavailable';
  if (status === 'reservation_closed' || status === 'reservation_expired') {
    throw new Error(`${status} is not a decision`);
  }
  if (status !== 'refused') return status;
  if (operation.action.verb === 'refuse') return operation.action.code;
  return refusalCodeOf(decisiveReading(outcome)!, operation, outcome);
}
