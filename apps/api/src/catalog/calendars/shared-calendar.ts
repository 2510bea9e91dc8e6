import { Calendar, type CalendarSetting, type Span } from '@weir/engine';
import { LRUCache } from 'lru-cache';

/** The periods of all the tenants that have the same settings. */
export class SharedCalendar extends Calendar {
  private readonly days = new LRUCache<number, Span>({ max: 8 });

  /** `id` is the settings as JSON. */
  constructor(
    readonly id: string,
    readonly history: CalendarSetting[] = JSON.parse(id) as CalendarSetting[],
  ) {
    super(history);
  }

  /**
   * The stored day around a time. After a change of time zone, days follow the new zone before
   * months do, so a day is cut where a billing month ends.
   */
  dayAt(atMs: number): Span {
    const known = this.days.find(({ startMs, endMs }) => startMs <= atMs && atMs < endMs);
    if (known) return known;
    const day = this.periodAt('day', atMs);
    const month = this.periodAt('month', atMs);
    const startMs = Math.max(day.startMs, month.startMs);
    const span = { startMs, endMs: Math.min(day.endMs, month.endMs) };
    this.days.set(startMs, span);
    return span;
  }
}

const calendars = new LRUCache<string, SharedCalendar>({
  max: 10_000,
  memoMethod: (id) => new SharedCalendar(id),
});

export function sharedCalendar(id: string): SharedCalendar {
  return calendars.memo(id);
}

export const UTC_CALENDAR = sharedCalendar('[{"timeZone": "UTC", "billingDay": 1, "sinceMs": 0}]');
