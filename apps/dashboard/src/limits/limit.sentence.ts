import type { BudgetLimit, Limit, Period } from '@weir/contracts';
import { describeAmount, formatAmount } from '../format/amount.format';
import { allOf, describeCondition } from '../format/label.format';
import { countOf, formatNumber } from '../format/number.format';
import { formatTime } from '../format/time.format';
import { describeUnit, toSpoken } from './rate';

const OVERRIDES_NAMED = 2;

export const PERIOD_PHRASES: Record<Period, string> = {
  hour: 'an hour',
  day: 'a day',
  week: 'a week',
  month: 'a month',
  year: 'a year',
  lifetime: 'of prepaid credit',
};

function describeRollover({ rollover, meter }: BudgetLimit): string {
  return rollover ? ` (up to ${formatAmount(rollover.max, meter)} rolls over)` : '';
}

function describeAllowance(limit: Limit): string {
  switch (limit.kind) {
    case 'bucket': {
      const { amount, perMs } = toSpoken(limit);
      return `Bursts of ${describeAmount(limit.capacity, limit.meter)}, then ${formatAmount(amount, limit.meter)} ${describeUnit(perMs)}`;
    }
    case 'budget':
      if (limit.amount === null) return `Any number of ${limit.meter}`;
      return `${describeAmount(limit.amount, limit.meter)} ${PERIOD_PHRASES[limit.period]}${describeRollover(limit)}`;
    case 'concurrency':
      return `${formatNumber(limit.max)} at once`;
  }
}

/** For the middle of a sentence. */
export const uncapitalised = (sentence: string): string =>
  sentence.replace(/^(Bursts|Any)/, (word) => word.toLowerCase());

function describeFollower(budget: BudgetLimit, first: BudgetLimit): string {
  const { amount, meter, period } = budget;
  if (amount === null) return 'more with no ceiling';
  if (period === 'lifetime') return amount === 0 ? 'credit' : describeAllowance(budget);
  const more = `up to ${formatAmount(amount, meter)} more`;
  return (
    (period === first.period ? more : `${more} ${PERIOD_PHRASES[period]}`) +
    describeRollover(budget)
  );
}

function describeScope({ per, when, unless, whenUnnamed, meter }: Limit, inFull: boolean): string {
  return [
    per && ` for each ${allOf(per)}`,
    when && `, when ${describeCondition(when, inFull)}`,
    unless && `, unless ${describeCondition(unless, inFull)}`,
    whenUnnamed === 'skip' && `, for calls that name ${meter}`,
  ]
    .filter(Boolean)
    .join('');
}

function describeOverrides(limit: Limit, inFull: boolean): string[] {
  const { overrides = [] } = limit;
  if (!inFull && overrides.length > OVERRIDES_NAMED) return [countOf(overrides.length, 'override')];
  return overrides.map(({ when, until, ...figures }) => {
    const allowance = uncapitalised(describeAllowance({ ...limit, ...figures }));
    const end = until ? `, until ${formatTime(until, inFull ? 'full' : 'dateTime')}` : '';
    return `${allowance} when ${describeCondition(when, inFull)}${end}`;
  });
}

/** "1,000 a month, then credit, then up to 500 more". A lone limit is a chain of one. */
export function describeChain(chain: Limit[], inFull: boolean = false): string {
  const [first, ...followers] = chain as BudgetLimit[];
  const steps = followers.map((budget) => describeFollower(budget, first!));
  const { overflowTo } = followers.at(-1) ?? first!;
  if (overflowTo) steps.push(overflowTo);
  const allowance = [describeAllowance(first!), ...steps].join(', then ');
  const comma = steps.length > 0 && first!.per ? ',' : '';
  const overrides = chain.flatMap((limit) =>
    describeOverrides(limit, inFull).map((text) =>
      followers.length > 0 ? `${limit.name}: ${text}` : text,
    ),
  );
  return [allowance + comma + describeScope(first!, inFull), ...overrides].join('; ');
}

/** "50,000 tokens a day for each user, when model is large-*". */
export function describeLimit(limit: Limit): string {
  return describeChain([limit]);
}

/** With nothing left out, for telling two versions apart. */
export function describeLimitInFull(limit: Limit): string {
  const { alertAt, overflowTo } = limit as BudgetLimit;
  const shares = alertAt && allOf(alertAt.map((percent) => `${percent}%`));
  const notes = [
    describeChain([limit], true),
    overflowTo === null && 'no overflow',
    alertAt && (shares ? `warns at ${shares}` : 'never warns'),
  ];
  const mode = limit.trialOf ? ` (dry run of ${limit.trialOf})` : ' (shadow)';
  return notes.filter(Boolean).join('; ') + (limit.mode === 'shadow' ? mode : '');
}
