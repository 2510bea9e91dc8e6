import type { BudgetLimit, Limit, Period } from '@weir/contracts';
import { figuresMeterOf, toAmountInput } from '../format/amount.format';
import { type LabelRow, rowsOfCondition } from '../format/label.rows';
import { type Refill, toSpoken } from './rate';

/** The numbers of a limit or an override, as they were typed. */
export interface FiguresDraft {
  /** The capacity, amount or maximum. */
  size: string;
  rate: string;
  perMs: string;
  /** Kept while the rate is untouched: 20 in 10 s reads as 2 a second, but is not rewritten. */
  savedRefill?: Partial<Refill>;
}

/** An empty size or rate leaves the limit's own. */
export interface OverrideDraft extends FiguresDraft {
  when: LabelRow[];
  /** An instant, or empty. */
  until: string;
}

/** A limit as it stands in the editor. */
export interface LimitDraft
  extends
    FiguresDraft,
    Pick<Limit, 'kind' | 'name' | 'meter' | 'mode' | 'whenUnnamed' | 'trialOf'>,
    Pick<BudgetLimit, 'overflowTo'> {
  id: number;
  period: Period;
  per: string;
  when: LabelRow[];
  unless: LabelRow[];
  overrides?: OverrideDraft[];
  alertAt: string;
  /** The most that rolls over, or empty. */
  rollover: string;
}

export const SIZE_FIELDS = { bucket: 'capacity', budget: 'amount', concurrency: 'max' } as const;
/** Typed for a budget's `amount: null`. */
export const NO_CEILING = 'unlimited';
/** Typed for an empty `alertAt`. */
export const NO_ALERTS = 'never';

const STARTING_POINTS = {
  bucket: { name: 'rate', size: '10' },
  budget: { name: 'budget', size: '10,000' },
  concurrency: { name: 'concurrent', size: '5' },
};

let lastId = 0;

export function newDraft(kind: Limit['kind'], others: { name: string }[] = []): LimitDraft {
  const { name: stem, size } = STARTING_POINTS[kind];
  let name = stem;
  for (let suffix = 2; others.some((other) => other.name === name); suffix++) {
    name = `${stem}-${suffix}`;
  }
  return {
    id: ++lastId,
    kind,
    name,
    size,
    rate: '2',
    perMs: '1000',
    meter: 'permits',
    mode: 'enforce',
    whenUnnamed: 'require',
    period: 'month',
    per: '',
    when: [],
    unless: [],
    alertAt: '',
    rollover: '',
  };
}

type Figures = Partial<
  Record<'capacity' | 'max' | keyof Refill, number> & { amount: number | null }
>;

function figuresDraftOf(limit: Limit, figures: Figures): FiguresDraft {
  const given = figures[SIZE_FIELDS[limit.kind]];
  if (given === null) return { size: NO_CEILING, rate: '', perMs: '1000' };
  const size = given === undefined ? '' : toAmountInput(given, figuresMeterOf(limit));
  if (limit.kind !== 'bucket') return { size, rate: '', perMs: '1000' };
  const { refill, intervalMs } = figures;
  const { amount, perMs } = toSpoken({ ...limit, ...figures });
  return {
    size,
    rate: refill || intervalMs ? toAmountInput(amount, limit.meter) : '',
    perMs: String(perMs),
    savedRefill: { ...(refill && { refill }), ...(intervalMs && { intervalMs }) },
  };
}

export function toDraft(limit: Limit): LimitDraft {
  const { kind, name, meter, mode, whenUnnamed, trialOf } = limit;
  return {
    ...newDraft(kind),
    name,
    meter,
    mode,
    whenUnnamed,
    trialOf,
    ...figuresDraftOf(limit, limit),
    per: limit.per?.join(', ') ?? '',
    when: rowsOfCondition(limit.when),
    unless: rowsOfCondition(limit.unless),
    overrides: limit.overrides?.map(({ when, until = '', ...figures }) => ({
      when: rowsOfCondition(when),
      until,
      ...figuresDraftOf(limit, figures),
    })),
    ...(limit.kind === 'budget' && {
      period: limit.period,
      overflowTo: limit.overflowTo,
      rollover: limit.rollover ? toAmountInput(limit.rollover.max, limit.meter) : '',
      alertAt: limit.alertAt ? limit.alertAt.join(', ') || NO_ALERTS : '',
    }),
  };
}

export function hasNoCeiling({ kind, size }: LimitDraft): boolean {
  return kind === 'budget' && size.trim().toLowerCase() === NO_CEILING;
}

export function canRollOver(draft: LimitDraft): boolean {
  const { kind, period, per } = draft;
  const isBilled = period === 'month' || period === 'year';
  return kind === 'budget' && isBilled && !per.trim() && !hasNoCeiling(draft);
}

/** The label names in a draft's `per`. */
export function perNamesOf({ per }: LimitDraft): string[] {
  return per.split(/[\s,]+/).filter(Boolean);
}
