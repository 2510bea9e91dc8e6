import type { BucketLimit } from '@weir/contracts';
import { formatNumber } from '../format/number.format';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../format/time.format';

export type Refill = Pick<BucketLimit, 'refill' | 'intervalMs'>;

/** A rate as people say it: 0.5 a second, 600 a minute. */
export interface SpokenRate {
  amount: number;
  perMs: number;
}

export const RATE_UNITS = new Map([
  [SECOND_MS, 'a second'],
  [MINUTE_MS, 'a minute'],
  [HOUR_MS, 'an hour'],
  [DAY_MS, 'a day'],
]);

export function describeUnit(perMs: number): string {
  return RATE_UNITS.get(perMs) ?? `every ${formatNumber(perMs / SECOND_MS)} seconds`;
}

/** The same rate exactly, in the smallest everyday unit that needs at most two decimals. */
export function toSpoken({ refill, intervalMs }: Refill): SpokenRate {
  if (!RATE_UNITS.has(intervalMs)) {
    for (const perMs of RATE_UNITS.keys()) {
      const hundredths = refill * perMs * 100;
      if (Number.isSafeInteger(hundredths) && hundredths % intervalMs === 0) {
        return { amount: hundredths / intervalMs / 100, perMs };
      }
    }
  }
  return { amount: refill, perMs: intervalMs };
}

function greatestCommonDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestCommonDivisor(b, a % b);
}

/** Whole numbers for exactly this rate, or undefined if they need an interval over a day. */
export function toRefill({ amount, perMs }: SpokenRate): Refill | undefined {
  const scale = [1, 10, 100, 1e3, 1e4, 1e5, 1e6].find(
    (by) => Math.round(amount * by) / by === amount,
  );
  if (!scale) return undefined;
  const [refill, intervalMs] = [Math.round(amount * scale), perMs * scale];
  const divisor = [scale, intervalMs]
    .map((whole) => greatestCommonDivisor(refill, whole))
    .find((by) => intervalMs / by <= DAY_MS);
  return divisor ? { refill: refill / divisor, intervalMs: intervalMs / divisor } : undefined;
}
