import { checkInput, type FieldError, type Limit, limitsSchema } from '@weir/contracts';
import { invalidInput } from '../api/api.error';
import { ambiguityFault, amountFault, figuresMeterOf, parseAmount } from '../format/amount.format';
import { readCondition } from '../format/label.rows';
import {
  canRollOver,
  type FiguresDraft,
  hasNoCeiling,
  type LimitDraft,
  NO_ALERTS,
  type OverrideDraft,
  perNamesOf,
  SIZE_FIELDS,
} from './limit.draft';
import { type Refill, toRefill, toSpoken } from './rate';

type Fail = (field: string, message: string) => void;

function readSize({ size }: FiguresDraft, draft: LimitDraft, fail: Fail): object {
  const { kind } = draft;
  const meter = figuresMeterOf(draft);
  const amount = parseAmount(size, meter);
  if (!Number.isInteger(amount)) fail(SIZE_FIELDS[kind], amountFault(size, meter));
  return { [SIZE_FIELDS[kind]]: amount };
}

/** `base` is the limit's refill, where the figures are an override's. */
function readRefill(
  { rate, perMs, savedRefill }: FiguresDraft,
  meter: string,
  fail: Fail,
  base?: Partial<Refill>,
): Partial<Refill> | undefined {
  const spoken = { amount: parseAmount(rate, meter), perMs: Number(perMs) };
  if (!(spoken.amount > 0))
    return void fail(
      'refill',
      ambiguityFault(rate) ?? 'Enter a number above 0, such as 600 or 0.5',
    );
  const saved = savedRefill && toSpoken({ ...base, ...savedRefill } as Refill);
  if (saved?.amount === spoken.amount && saved.perMs === spoken.perMs) return savedRefill;
  return (
    toRefill(spoken) ?? void fail('refill', 'Use fewer decimals: a day must refill a whole number')
  );
}

function readOverride(
  override: OverrideDraft,
  draft: LimitDraft,
  fail: Fail,
  base?: Partial<Refill>,
): object {
  return {
    when: readCondition(override.when, (message) => fail('when', message)) ?? {},
    ...(override.until && { until: override.until }),
    ...((draft.kind !== 'bucket' || override.size.trim()) && readSize(override, draft, fail)),
    ...(override.rate.trim() && readRefill(override, draft.meter, fail, base)),
  };
}

function readAlerts(text: string, fail: Fail): number[] | undefined {
  if (text.trim().toLowerCase() === NO_ALERTS) return [];
  const percents = text
    .split(/[\s,%]+/)
    .filter(Boolean)
    .map(Number);
  if (!percents.every(Number.isInteger)) fail('alertAt', 'Enter percentages, such as 50, 90');
  return percents.length > 0 ? percents : undefined;
}

function readRollover(draft: LimitDraft, fail: Fail): { max: number } | undefined {
  if (!canRollOver(draft) || !draft.rollover.trim()) return undefined;
  const max = parseAmount(draft.rollover, draft.meter);
  if (!Number.isInteger(max)) fail('rollover.max', amountFault(draft.rollover, draft.meter));
  return { max };
}

function readDraft(draft: LimitDraft, fail: Fail): object {
  const { kind, meter, mode, whenUnnamed } = draft;
  const size = hasNoCeiling(draft) ? { amount: null } : readSize(draft, draft, fail);
  const refill = kind === 'bucket' ? readRefill(draft, meter, fail) : undefined;
  const per = perNamesOf(draft);
  const fields = {
    kind,
    name: draft.name.trim(),
    meter,
    mode,
    whenUnnamed,
    ...size,
    ...refill,
    per: per.length > 0 ? per : undefined,
    when: readCondition(draft.when, (message) => fail('when', message)),
    unless: readCondition(draft.unless, (message) => fail('unless', message)),
    overrides: draft.overrides?.map((override, index) => {
      const failHere: Fail = (field, message) => fail(`overrides.${index}.${field}`, message);
      return readOverride(override, draft, failHere, refill);
    }),
    trialOf: mode === 'shadow' ? draft.trialOf : undefined,
    ...(kind === 'budget' && {
      period: draft.period,
      rollover: readRollover(draft, fail),
      overflowTo: draft.overflowTo,
      alertAt: readAlerts(draft.alertAt, fail),
    }),
  };
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
}

/** The limits that drafts describe, or what is wrong with them by the API's own paths. */
export function parseDrafts(drafts: LimitDraft[]): { limits?: Limit[]; errors: FieldError[] } {
  const errors: FieldError[] = [];
  const candidates = drafts.map((draft, index) =>
    readDraft({ ...draft, meter: draft.meter.trim() }, (field, message) => {
      errors.push({ path: `limits.${index}.${field}`, message });
    }),
  );
  if (errors.length > 0) return { errors };
  const { data, errors: faults = [] } = checkInput(limitsSchema, candidates);
  for (const { path, message } of faults) {
    errors.push({ path: path ? `limits.${path}` : 'limits', message });
  }
  return { limits: data, errors };
}

export function readDrafts(drafts: LimitDraft[]): Limit[] {
  const { limits, errors } = parseDrafts(drafts);
  if (!limits) throw invalidInput(errors);
  return limits;
}
