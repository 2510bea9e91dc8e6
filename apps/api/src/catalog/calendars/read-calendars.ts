import type { ClientBase } from 'pg';
import { type SharedCalendar, sharedCalendar, UTC_CALENDAR } from './shared-calendar';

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
