import type { Decision, SimulateRequest } from '@weir/contracts';
import { Decider } from './memory/decider';
import { callAmounts } from './rules/amounts';
import { Calendar } from './rules/calendar';
import { decisionOf } from './rules/decision';
import type { Operation, Owner } from './rules/operation';
import { LimitSet } from './rules/terms';

/** Decides calls, in the order given, for a new key with these limits. */
export function* simulate(
  { limits, calls, timeZone, billingDay }: Omit<SimulateRequest, 'startAt'>,
  startMs: number,
): Generator<Decision> {
  const calendar = Calendar.fixed(timeZone, billingDay);
  const key: Owner = { id: 'key', limits: new LimitSet(limits, calendar), editedAtMs: 0 };
  const tenant: Owner = { id: 'tenant', limits: new LimitSet([], calendar), editedAtMs: 0 };
  const decider = new Decider({ maxHolds: 0, maxRecords: 0 });

  for (const { atMs, cost, maxWaitMs } of calls) {
    const details = { maxWaitMs };
    const operation: Operation = { verb: 'check', tenant, key, cost: callAmounts(cost), details };
    const decision = decisionOf(operation, decider.decide(operation, startMs + atMs));
    yield { ...decision, keyId: undefined, tenantId: undefined };
  }
}
