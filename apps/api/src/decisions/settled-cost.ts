import type { Cost, Labels } from '@weir/contracts';
import {
  type Amounts,
  differsOnlyInCase,
  namedAmounts,
  priceCost,
  type PricedCost,
  type Prices,
  pricesFor,
} from '@weir/engine';
import { madeAtMsOf, type Reservation } from './reservation-ids.service';

/** What a reservation holds: its cost as it was sent, and what that was priced at. */
export function heldBy({ cost, pricing }: Reservation): Record<string, number> {
  return pricing?.priced ? { ...cost, [pricing.priced.meter]: pricing.priced.amount } : cost;
}

/** A meter that is named in another case replaces its estimate too, or both would be billed. */
export function settledCost(reserved: Record<string, number>, sent: Cost | undefined): Amounts {
  const named = namedAmounts(sent);
  const cost = new Map(Object.entries(reserved));
  const unnamed = [...cost.keys()].filter((meter) => !named.has(meter));
  for (const [meter, amount] of named) {
    const held = cost.has(meter) ? meter : unnamed.find((other) => differsOnlyInCase(meter, other));
    cost.set(held ?? meter, amount);
  }
  return cost;
}

/**
 * What a reservation comes to, by the prices of the time when it was made.
 * `labels` are the settlement's, and count unless they match no price.
 */
export function priceSettled(
  reservation: Reservation,
  sent: Cost | undefined,
  labels: Labels | undefined,
  version: Prices | undefined,
): PricedCost {
  const prices = pricesFor(version, sent);
  // An estimate that the caller priced itself stands, until it tells of something that the list prices.
  const isPriced =
    prices &&
    (reservation.pricing?.priced ||
      [...namedAmounts(sent).keys()].some((meter) => prices.pricer.hasRateFor(meter)));
  if (!isPriced) return { cost: settledCost(heldBy(reservation), sent) };

  const atMs = madeAtMsOf(reservation.hold);
  const counted = labels && prices.pricer.hasPriceFor(labels, atMs) ? labels : reservation.labels;
  return priceCost(prices, settledCost(reservation.cost, sent), counted, atMs);
}
