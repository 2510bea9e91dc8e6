import type { Cost, Labels, Priced, Pricer } from '@weir/contracts';
import { type Amounts, CEILING } from './amounts';
import { type Action, countOf, type Operation, type Unpriced } from './operation';
import { type Owners, resolve } from './resolve';

/** One version of a price list. */
export interface Prices {
  id: string;
  version: number;
  pricer: Pricer;
}

/** A call's cost, with what its price list has added and what that had no rate for. */
export interface PricedCost {
  cost: Amounts;
  priced?: Priced;
  unpriced?: Unpriced;
}

/** A cost that no balance could count exactly. */
export class PriceTooLarge extends Error {
  constructor(meter: string) {
    super(`Is priced at more than ${CEILING.toLocaleString('en-US')} ${meter}`);
  }
}

/** The list that prices a request, which is none if the request names that list's meter. */
export function pricesFor(prices: Prices | undefined, sent: Cost | undefined): Prices | undefined {
  if (!prices || sent === undefined) return prices;
  return prices.pricer.isGivenIn(typeof sent === 'number' ? ['permits'] : Object.keys(sent))
    ? undefined
    : prices;
}

export function priceCost(
  prices: Prices | undefined,
  cost: Amounts,
  labels: Labels | undefined,
  atMs: number,
): PricedCost {
  if (!prices) return { cost };
  const { pricer } = prices;
  const { meter } = pricer;
  const { amount, unpriced: meters } = pricer.quote(cost, labels, atMs);
  if (amount !== undefined && amount > CEILING) throw new PriceTooLarge(meter);
  return {
    cost: amount === undefined ? cost : new Map(cost).set(meter, amount),
    priced: amount === undefined ? undefined : { meter, amount },
    unpriced:
      meters.length > 0
        ? { priceListId: prices.id, labels: pricer.labelsThatCount(labels), meters: meters.sort() }
        : undefined,
  };
}

/** Work that has yet to be done is refused without a price. What has been incurred is recorded. */
export function resolvePriced(
  owners: Owners,
  action: Action,
  { cost, priced, unpriced }: PricedCost,
  labels: Labels | undefined,
  nowMs: number,
): Operation {
  const isRefused = unpriced && (action.verb === 'check' || action.verb === 'reserve');
  const taken: Action = isRefused
    ? { verb: 'refuse', code: 'unpriced', count: countOf(action) }
    : action;
  const operation = resolve(owners, taken, cost, labels, nowMs);
  if (priced && !isRefused) operation.priced = priced;
  if (unpriced) operation.unpriced = unpriced;
  return operation;
}
