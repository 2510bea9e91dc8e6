import type { Period, PortalLimit } from '@weir/contracts';
import { describeAmount, describeRoundedAmount, figuresMeterOf } from '../format/amount.format';
import { countOf } from '../format/number.format';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../format/time.format';

const PERIODS: Record<Period, string> = {
  hour: 'an hour',
  day: 'a day',
  week: 'a week',
  month: 'a month',
  year: 'a year',
  lifetime: 'in all',
};
const UNITS: [number, string][] = [
  [SECOND_MS, 'a second'],
  [MINUTE_MS, 'a minute'],
  [HOUR_MS, 'an hour'],
  [DAY_MS, 'a day'],
];

/** "3 units, 800 tokens". */
export function describeUse(cost: Record<string, number>): string {
  const amounts = Object.entries(cost).map(([meter, amount]) =>
    meter === 'permits' ? countOf(amount, 'unit') : describeRoundedAmount(amount, meter),
  );
  return amounts.join(', ') || 'Nothing';
}

/** "user-daily" reads "User daily". */
export function titleOf(name: string): string {
  const words = name.replace(/[-_]+/g, ' ');
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export function describeLabels(labels: Record<string, string> = {}): string {
  return Object.entries(labels)
    .map(([name, value]) => `${name} ${value}`)
    .join(', ');
}

function describeRate(quota: number, { meter, windowMs = 1 }: PortalLimit): string {
  const [unitMs, unit] = UNITS.find(([ms]) => quota * ms >= windowMs) ?? UNITS.at(-1)!;
  const refill = Number(((quota * unitMs) / windowMs).toPrecision(2));
  const amount = describeAmount(
    refill < 100 && meter === 'permits' ? refill : Math.round(refill),
    meter,
  );
  return `Bursts of ${describeAmount(quota, meter)}, then about ${amount} ${unit}`;
}

function describeSize(limit: PortalLimit): string {
  if (limit.quota === null) return 'No limit';
  const size = limit.quota - (limit.granted ?? 0) - (limit.rolledOver ?? 0);
  if (limit.period === 'lifetime' && size === 0) return 'Prepaid credit';
  const amount = describeAmount(size, figuresMeterOf(limit));
  if (limit.kind === 'bucket') return describeRate(limit.quota, limit);
  return `${amount} ${limit.kind === 'concurrency' ? 'at once' : PERIODS[limit.period!]}`;
}

/** "50,000 tokens a day, for each user". */
export function describeAllowance(limit: PortalLimit): string {
  const { per, varies, labels } = limit;
  if (!per) return describeSize(limit);
  if (!varies) return [describeSize(limit), describeLabels(labels)].filter(Boolean).join(', for ');
  return `${describeSize(limit)}, ${per.length > 0 ? `for each ${per.join(' and ')}` : 'counted in separate parts'}`;
}
