import type pg from 'pg';
import { andEquals, rowsOf, type Sql, sql } from '../../platform/postgres/sql';
import { type SharedCalendar, sharedCalendar, UTC_CALENDAR } from './shared-calendar';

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
