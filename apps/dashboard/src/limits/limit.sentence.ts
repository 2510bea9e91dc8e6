import type { Limit, Period } from '@weir/contracts';
import { countOf, formatNumber } from '../format/number.format';
import { describeUnit, toSpoken } from './rate';

export const PERIOD_PHRASES: Record<Period, string> = {
  hour: 'an hour',
  day: 'a day',
  week: 'a week',
  month: 'a month',
  lifetime: 'of prepaid credit',
};

export function describeAmount(amount: number, meter: string): string {
  return meter === 'permits' ? formatNumber(amount) : `${formatNumber(amount)} ${meter}`;
}

export function describeCost(cost: Record<string, number>): string {
  return Object.entries(cost)
    .map(([meter, amount]) =>
      meter === 'permits' ? countOf(amount, 'permit') : describeAmount(amount, meter),
    )
    .join(', ');
}

function describeAllowance(limit: Limit): string {
  switch (limit.kind) {
    case 'bucket': {
      const { amount, perMs } = toSpoken(limit);
      return `Bursts of ${describeAmount(limit.capacity, limit.meter)}, then ${formatNumber(amount)} ${describeUnit(perMs)}`;
    }
    case 'budget':
      return `${describeAmount(limit.amount, limit.meter)} ${PERIOD_PHRASES[limit.period]}`;
    case 'concurrency':
      return `${formatNumber(limit.max)} at once`;
  }
}

/** "Bursts of 10, then 2 a second". */
export function describeLimit(limit: Limit): string {
  const only = limit.whenUnnamed === 'skip' ? `, for calls that name ${limit.meter}` : '';
  return describeAllowance(limit) + only;
}
