import { DAY_MS } from '@weir/contracts';
import { Calendar, type CalendarSetting, type Span } from '@weir/engine';
import type { SharedCalendar } from '../../../catalog/calendars';

/**
 * Whether a billing month counts as the calendar month around `midMonthMs`: it starts in it, in its
 * own time zone. One that was joined to a few hours before it starts where it would have alone.
 */
function countsAs(month: Span, settings: CalendarSetting[], midMonthMs: number): boolean {
  const { timeZone, billingDay } =
    settings.findLast(({ sinceMs, restarts }) => sinceMs < month.startMs + (restarts ? 1 : 0)) ??
    settings[0]!;
  const alone = Calendar.fixed(timeZone, billingDay, settings).periodAt('month', month.endMs - 1);
  const startMs = Math.max(month.startMs, alone.startMs);
  const named = Calendar.fixed(timeZone, 1, settings).periodAt('month', midMonthMs);
  return named.startMs <= startMs && startMs < named.endMs;
}

/** After a restart or a change of calendar there may be several, or none. */
function monthsStartingIn(calendar: SharedCalendar, yearAndMonth: string): Span {
  const firstMs = Date.parse(yearAndMonth);
  const months: Span[] = [];
  for (let atMs = firstMs - DAY_MS; atMs < firstMs + 32 * DAY_MS;) {
    const month = calendar.periodAt('month', atMs);
    if (countsAs(month, calendar.history, firstMs + 14 * DAY_MS)) months.push(month);
    atMs = month.endMs;
  }
  return { startMs: months[0]?.startMs ?? firstMs, endMs: months.at(-1)?.endMs ?? firstMs };
}

/** The span that `current`, `previous` or `2027-01` means in a calendar. */
export function billingMonths(calendar: SharedCalendar, period: string, nowMs: number): Span {
  if (period !== 'current' && period !== 'previous') return monthsStartingIn(calendar, period);
  const current = calendar.periodAt('month', nowMs);
  return period === 'current' ? current : calendar.periodAt('month', current.startMs - 1);
}
