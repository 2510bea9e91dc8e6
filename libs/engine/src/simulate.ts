import { type Decision, Pricer, type SimulateRequest } from '@weir/contracts';
import { Decider } from './memory/decider';
import { callAmounts } from './rules/amounts';
import { Calendar } from './rules/calendar';
import { decisionOf } from './rules/decision';
import { LimitSet } from './rules/limit-set';
import { priceCost, pricesFor, resolvePriced } from './rules/pricing';
import type { Owners } from './rules/resolve';

/** Decides calls, in the order given, for a new key with these limits. */
export function* simulate(
  { limits, priceList, calls, timeZone, billingDay }: Omit<SimulateRequest, 'startAt'>,
  startMs: number,
): Generator<Decision> {
  const calendar = Calendar.fixed(timeZone, billingDay);
  const owners: Owners = {
    keyOwner: { id: 'key', limits: new LimitSet(limits, calendar), editedAtMs: 0 },
    tenantOwner: { id: 'tenant', limits: new LimitSet([], calendar), editedAtMs: 0 },
  };
  const prices = priceList && { id: '', version: 0, pricer: new Pricer(priceList) };
  const decider = new Decider({ maxHolds: 0, maxBalances: Infinity });

  for (const { atMs, cost, labels, maxWaitMs } of calls) {
    const nowMs = startMs + atMs;
    const action = { verb: 'check', maxWaitMs } as const;
    const priced = priceCost(pricesFor(prices, cost), callAmounts(cost), labels, nowMs);
    const operation = resolvePriced(owners, action, priced, labels, nowMs);
    const decision = decisionOf(operation, decider.decide(operation, nowMs));
    yield { ...decision, keyId: undefined, tenantId: undefined };
  }
}
