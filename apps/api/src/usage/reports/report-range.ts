import { DAY_MS, type UsageFilter } from '@weir/contracts';
import type { Span } from '@weir/engine';
import { invalidField } from '../../platform/problem';
import {
  ceilTo,
  floorTo,
  MINUTE_MS,
  MINUTES_KEPT_MS,
  QUARTER_MS,
  QUARTERS_KEPT_MS,
} from '../storage/grains';
import type { SharedCalendar } from '../storage/tenant-calendars';

/** A report's range for the tenants of one calendar. */
export interface Window extends Span {
  calendar: SharedCalendar;
}

function askedSpan({ from, to }: UsageFilter, nowMs: number): Span {
  const lastMs = to === undefined ? nowMs : Date.parse(to);
  const startMs = from === undefined ? lastMs - DAY_MS : Date.parse(from);
  // A call made in this very millisecond belongs to a range that ends now.
  const endMs = to === undefined ? nowMs + 1 : lastMs;
  if (startMs < endMs) return { startMs, endMs };
  throw invalidField('from', to === undefined ? 'Must not be in the future' : 'Must be before to');
}

/** The finest stored slot around a time. */
function grainAt(atMs: number, calendar: SharedCalendar, nowMs: number): Span {
  if (atMs < nowMs - QUARTERS_KEPT_MS) return calendar.dayAt(atMs);
  const stepMs = atMs < nowMs - MINUTES_KEPT_MS ? QUARTER_MS : MINUTE_MS;
  return { startMs: floorTo(stepMs, atMs), endMs: ceilTo(stepMs, atMs + 1) };
}

/** The billing month, or the range asked for, widened to what is still stored. */
export function windowOf(filter: UsageFilter, calendar: SharedCalendar, nowMs: number): Window {
  if (filter.period === undefined) {
    const { startMs, endMs } = askedSpan(filter, nowMs);
    return {
      calendar,
      startMs: grainAt(startMs, calendar, nowMs).startMs,
      endMs: grainAt(endMs - 1, calendar, nowMs).endMs,
    };
  }
  if (filter.from !== undefined || filter.to !== undefined) {
    throw invalidField('period', 'Give either period, or from and to');
  }
  const current = calendar.periodAt('month', nowMs);
  if (filter.period === 'current') return { calendar, ...current };
  return { calendar, ...calendar.periodAt('month', current.startMs - 1) };
}

export function envelopeOf(spans: Span[]): Span {
  return {
    startMs: Math.min(...spans.map((span) => span.startMs)),
    endMs: Math.max(...spans.map((span) => span.endMs)),
  };
}
