import { DAY_MS, type UsageFilter } from '@weir/contracts';
import type { Span } from '@weir/engine';
import type { SharedCalendar, TenantSelection } from '../../../catalog/calendars';
import { invalidField } from '../../../platform/http/problem';
import { ceilTo, floorTo, MINUTE_MS, QUARTER_MS } from '../../../platform/time/units';
import type { Horizon } from '../storage/horizon';
import { billingMonths } from './billing-months';
import type { RowFilter } from './filters.sql';

/** A report's range for the tenants of one calendar. */
export interface Window extends Span {
  calendar: SharedCalendar;
}

/** What a report covers, as of one snapshot. */
export interface Coverage extends TenantSelection, RowFilter, Horizon {
  windows: Window[];
  /** If set, only the calls that have all of these. */
  labels?: Record<string, string>;
  /** Tenants whose stored meters are too many, and those of them that keep their names. */
  namedMeters?: Map<string, string[]>;
}

type Range = Pick<UsageFilter, 'from' | 'to' | 'period'>;

/** The billing month, or the range asked for, which without `from` is `defaultMs` long. */
export function askedSpan(
  { from, to, period }: Range,
  calendar: SharedCalendar,
  nowMs: number,
  defaultMs: number = DAY_MS,
): Span {
  if (period !== undefined) {
    if (from === undefined && to === undefined) return billingMonths(calendar, period, nowMs);
    throw invalidField('period', 'Give either period, or from and to');
  }
  const lastMs = to === undefined ? nowMs : Date.parse(to);
  const startMs = from === undefined ? lastMs - defaultMs : Date.parse(from);
  // A call made in this very millisecond belongs to a range that ends now.
  const endMs = to === undefined ? nowMs + 1 : lastMs;
  if (startMs < endMs) return { startMs, endMs };
  throw invalidField('from', to === undefined ? 'Must not be in the future' : 'Must be before to');
}

/** The finest stored slot around a time. */
function grainAt(atMs: number, calendar: SharedCalendar, horizon: Horizon): Span {
  if (atMs < horizon.quartersFromMs) return calendar.dayAt(atMs);
  const stepMs = atMs < horizon.minutesFromMs ? QUARTER_MS : MINUTE_MS;
  return { startMs: floorTo(stepMs, atMs), endMs: ceilTo(stepMs, atMs + 1) };
}

/** A range, widened to what is still stored at each end. */
export function widened(span: Span, calendar: SharedCalendar, horizon: Horizon): Span {
  if (span.startMs === span.endMs) return span;
  return {
    startMs: grainAt(span.startMs, calendar, horizon).startMs,
    endMs: grainAt(span.endMs - 1, calendar, horizon).endMs,
  };
}

export function envelopeOf(spans: Span[]): Span {
  return {
    startMs: Math.min(...spans.map((span) => span.startMs)),
    endMs: Math.max(...spans.map((span) => span.endMs)),
  };
}

/** Whether some of a range is older than labels are kept. */
export function hasLostLabels({ windows, labelsBeforeMs }: Coverage): boolean {
  return envelopeOf(windows).startMs < labelsBeforeMs;
}
