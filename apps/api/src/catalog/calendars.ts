import { Calendar, type CalendarSetting, covers, type Span } from '@weir/engine';
import { LRUCache } from 'lru-cache';
import type pg from 'pg';
import type { ClientBase } from 'pg';
import { andEquals, rowsOf, type Sql, sql } from '../platform/postgres/sql';

/** The periods of all the tenants that have the same settings. */
export class SharedCalendar extends Calendar {
  private readonly days = new LRUCache<number, Span>({ max: 8 });
  private readonly months = new LRUCache<number, Span>({ max: 64 });

  /** `id` is the settings as JSON. */
  constructor(
    readonly id: string,
    readonly history: CalendarSetting[] = JSON.parse(id) as CalendarSetting[],
  ) {
    super(history);
  }

  /** Remembers some, since working one out is slow. */
  monthAt(atMs: number): Span {
    const month = this.months.find((month) => covers(month, atMs)) ?? this.periodAt('month', atMs);
    this.months.set(month.startMs, month);
    return month;
  }

  /**
   * The stored day around a time. After a change of time zone, days follow the new zone before
   * months do, so a day is cut where a billing month ends. A restart cuts none.
   */
  dayAt(atMs: number): Span {
    const known = this.days.find((day) => covers(day, atMs));
    if (known) return known;
    const day = this.periodAt('day', atMs);
    const { restartsMs } = this;
    let { startMs, endMs } = this.monthAt(atMs);
    while (restartsMs.includes(startMs)) ({ startMs } = this.monthAt(startMs - 1));
    while (restartsMs.includes(endMs)) ({ endMs } = this.monthAt(endMs));
    const span = { startMs: Math.max(day.startMs, startMs), endMs: Math.min(day.endMs, endMs) };
    this.days.set(span.startMs, span);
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

/** Gives the calendar of each of some rows' tenants. */
export async function readCalendars(
  client: ClientBase,
  ofTenants: { tenantId: string }[],
): Promise<(tenantId: string) => SharedCalendar> {
  const { rows } = await client.query<{ id: string; calendar: string }>(
    'SELECT id, calendar::text FROM tenants WHERE id = ANY ($1)',
    [[...new Set(ofTenants.map(({ tenantId }) => tenantId))]],
  );
  const calendars = new Map(rows.map(({ id, calendar }) => [id, sharedCalendar(calendar)]));
  return (tenantId) => calendars.get(tenantId) ?? UTC_CALENDAR;
}

export interface TenantSelection {
  tenantId?: string;
  /** Adds the tenant '', which has the calls that belong to none. */
  withNobody: boolean;
}

/** Rows of `(tenant_id, calendar)`. */
export function tenantCalendars({ tenantId, withNobody }: TenantSelection): Sql {
  return sql`(
    SELECT id AS tenant_id, calendar FROM tenants WHERE true ${andEquals(sql`id`, tenantId)}
    UNION ALL SELECT '', ${UTC_CALENDAR.id}::jsonb WHERE ${withNobody})`;
}

export async function distinctCalendars(
  client: pg.ClientBase,
  selection: TenantSelection,
): Promise<SharedCalendar[]> {
  const rows = await rowsOf<{ id: string }>(
    client,
    sql`SELECT calendar::text AS id FROM ${tenantCalendars(selection)} t GROUP BY calendar`,
  );
  return rows.map(({ id }) => sharedCalendar(id));
}
