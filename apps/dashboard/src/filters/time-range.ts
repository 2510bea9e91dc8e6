import type { UsageFilter, UsageQuery } from '@weir/contracts';
import { Temporal } from 'temporal-polyfill';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../format/time.format';
import type { UrlState } from './url-state';

type Interval = NonNullable<UsageQuery['interval']>;

const QUARTER_MS = 15 * MINUTE_MS;

const RECENT: Record<
  string,
  { label: string; interval: Interval; slots: number; refreshMs: number }
> = {
  '15m': { label: 'Last 15 minutes', interval: 'minute', slots: 15, refreshMs: 2000 },
  '1h': { label: 'Last hour', interval: 'minute', slots: 60, refreshMs: 2000 },
  '24h': { label: 'Last 24 hours', interval: 'hour', slots: 24, refreshMs: 5000 },
  '7d': { label: 'Last 7 days', interval: 'hour', slots: 168, refreshMs: 30_000 },
  '30d': { label: 'Last 30 days', interval: 'day', slots: 30, refreshMs: 30_000 },
};

const RECENT_RANGES = Object.entries(RECENT).map(([name, { label }]) => [name, label] as const);

export type RangeOptions = readonly (readonly [name: string, label: string])[];

export const USAGE_RANGES: RangeOptions = [
  ...RECENT_RANGES,
  ['current', 'This billing period'],
  ['previous', 'Last billing period'],
];
export const HISTORY_RANGES: RangeOptions = [['all', 'All time'], ...RECENT_RANGES];

export const isBillingPeriod = (name: string): name is 'current' | 'previous' =>
  name === 'current' || name === 'previous';

export interface TimeRange {
  /** A recent range, a billing period, "custom" or "all". */
  name: string;
  filter: Pick<UsageFilter, 'from' | 'to' | 'period'>;
  interval?: Interval;
  /** False once the range has stopped growing. */
  refreshMs: number | false;
  /** The name again, if the range moves with the clock. */
  rolling?: string;
  /** The times covered, if `inQuarters` made them more than were asked for. */
  widened?: { from: string; to: string };
}

const iso = (timeMs: number): string => new Date(timeMs).toISOString();

/** The start of the first of `slots` whole slots, of which the last is the present one. */
function startOfSlots(nowMs: number, interval: Interval, slots: number, timeZone: string): string {
  const unit = interval as Exclude<Interval, 'month'>;
  const start = Temporal.Instant.fromEpochMilliseconds(nowMs)
    .toZonedDateTimeISO(timeZone)
    .subtract({ [`${unit}s`]: slots - 1 })
    .round({ smallestUnit: unit, roundingMode: 'floor' });
  return iso(start.epochMilliseconds);
}

/** Minutes are kept for 48 hours and hours for 35 days. */
function intervalFor(fromMs: number, toMs: number, nowMs: number): Interval {
  const spanMs = toMs - fromMs;
  if (spanMs <= 4 * HOUR_MS && nowMs - fromMs < 2 * DAY_MS) return 'minute';
  if (spanMs <= 8 * DAY_MS && nowMs - fromMs < 35 * DAY_MS) return 'hour';
  return spanMs <= 200 * DAY_MS ? 'day' : 'month';
}

/** A range in the URL that the page does not offer counts as the `usual` one. */
export function rangeNameOf(
  { range = '', from = '', to = '' }: UrlState,
  offered: RangeOptions,
  usual: string,
): string {
  if (Date.parse(from) < Date.parse(to)) return 'custom';
  return offered.some(([name]) => name === range) ? range : usual;
}

export function rangeOf(name: string, state: UrlState, nowMs: number, timeZone: string): TimeRange {
  if (name === 'custom') {
    const [fromMs, toMs] = [Date.parse(state.from!), Date.parse(state.to!)];
    return {
      name,
      filter: { from: iso(fromMs), to: iso(toMs) },
      interval: intervalFor(fromMs, toMs, nowMs),
      refreshMs: toMs > nowMs ? 5000 : false,
    };
  }
  if (isBillingPeriod(name)) {
    return { name, filter: { period: name }, interval: 'day', refreshMs: 30_000 };
  }
  if (name === 'all') return { name, filter: {}, refreshMs: 30_000 };
  const { interval, slots, refreshMs } = RECENT[name]!;
  const from = startOfSlots(nowMs, interval, slots, timeZone);
  return { name, filter: { from }, interval, refreshMs, rolling: name };
}

/** Labels are counted by the quarter-hour, so every figure beside theirs must cover whole ones too. */
export function inQuarters(range: TimeRange, nowMs: number): TimeRange {
  const { from, to } = range.filter;
  if (!from) return range;
  const whole = {
    from: iso(Math.floor(Date.parse(from) / QUARTER_MS) * QUARTER_MS),
    to: iso(Math.ceil((to ? Date.parse(to) : nowMs + 1) / QUARTER_MS) * QUARTER_MS),
  };
  const filter = { from: whole.from, to: to && whole.to };
  return {
    ...range,
    filter,
    interval: range.interval === 'minute' ? 'hour' : range.interval,
    widened: filter.from === from && filter.to === to ? undefined : whole,
  };
}
