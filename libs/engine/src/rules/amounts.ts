import type { Cost } from '@weir/contracts';

/** Debts and waits stop growing here, which keeps all arithmetic exact in doubles. */
export const CEILING = 999_999_999_999_999;

/** The amount of a budget that has none. No tally can reach it. */
export const NO_CEILING = 5 * CEILING;

/** A cost by meter. A Map, since a meter may be called "constructor". */
export type Amounts = ReadonlyMap<string, number>;

const ONE_PERMIT: Amounts = new Map([['permits', 1]]);
export const NO_AMOUNTS: Amounts = new Map();

/** Only the meters that `cost` names, over those of `base`. */
export function namedAmounts(cost: Cost | undefined, base: Amounts = NO_AMOUNTS): Amounts {
  if (cost === undefined) return base;
  const named = typeof cost === 'number' ? [['permits', cost] as const] : Object.entries(cost);
  return new Map([...base, ...named]);
}

/** What a call costs: `permits` is 1 unless named. */
export function callAmounts(cost: Cost | undefined): Amounts {
  return cost === 1 ? ONE_PERMIT : namedAmounts(cost, ONE_PERMIT);
}

export function differsOnlyInCase(meter: string, other: string): boolean {
  if (meter.length !== other.length || meter === other) return false;
  return meter.toLowerCase() === other.toLowerCase();
}

/** Equal for equal amounts, whatever their order. */
export function fingerprintOf(amounts: Amounts): string {
  return [...amounts]
    .map(([meter, amount]) => `${meter}=${amount}`)
    .sort()
    .join();
}

/** A whole number of any size. It is a bigint only once a double could not hold it. */
export type ExactSum = number | bigint;

/** `sum + count × amount` */
export function addExactly(sum: ExactSum, count: number, amount: number): ExactSum {
  const added = count * amount;
  return typeof sum === 'number' && Number.isSafeInteger(Math.abs(sum) + Math.abs(added))
    ? sum + added
    : BigInt(sum) + BigInt(count) * BigInt(amount);
}
