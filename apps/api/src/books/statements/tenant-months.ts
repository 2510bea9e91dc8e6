import type { Span } from '@weir/engine';
import { type SharedCalendar, sharedCalendar } from '../../catalog/calendars';
import type { Transaction } from '../../platform/postgres/database';
import { sql } from '../../platform/postgres/sql';
import type { Prisma } from '../../platform/prisma/client';

export const BILLED_TENANT = {
  select: {
    id: true,
    name: true,
    externalId: true,
    formerExternalId: true,
    calendar: true,
    createdAt: true,
    deletedAt: true,
  },
} as const;
export type BilledTenant = Prisma.TenantGetPayload<typeof BILLED_TENANT>;

/** What one statement is about. */
export interface TenantMonth extends Span {
  tenant: BilledTenant;
}

export function calendarOf({ calendar }: Pick<BilledTenant, 'calendar'>): SharedCalendar {
  return sharedCalendar(JSON.stringify(calendar));
}

/** The part of a span in which a tenant is billed. */
export function lifeWithin(tenant: BilledTenant, span: Span, throughMs: number): Span {
  return {
    startMs: Math.max(span.startMs, tenant.createdAt.getTime()),
    endMs: Math.min(span.endMs, throughMs + 1),
  };
}

/** The months that overlap a span, newest first. */
export function monthsOver(calendar: SharedCalendar, { startMs, endMs }: Span): Span[] {
  const months: Span[] = [];
  for (let untilMs = endMs; untilMs > startMs; untilMs = months.at(-1)!.startMs) {
    months.push(calendar.monthAt(untilMs - 1));
  }
  return months;
}

/** Of a row of `tenants`: it has costs that no final statement has. */
export const HAS_UNBILLED = sql`EXISTS (
  SELECT FROM month_sums WHERE month_sums.tenant_id = tenants.id AND amount <> 0)`;

/**
 * For each of the tenants that is deleted, a time in the last month that has a statement. Its
 * reservations can still be settled, and its usage can arrive late.
 */
export async function readLastBilled(
  tx: Transaction,
  tenants: BilledTenant[],
): Promise<Map<string, number>> {
  const ids = tenants.filter(({ deletedAt }) => deletedAt).map(({ id }) => id);
  if (ids.length === 0) return new Map();
  const rows = await tx.$queryRaw<{ id: string; at: Date }[]>(sql`
    SELECT id, greatest(
      deleted_at,
      (SELECT max(start) FROM statements WHERE tenant_id = tenants.id),
      (SELECT max(month_start) FROM month_sums WHERE tenant_id = tenants.id AND amount <> 0),
      (SELECT start FROM open_months
        WHERE tenant_id = tenants.id AND (finish IS NOT NULL OR ${HAS_UNBILLED}))) AS at
    FROM tenants WHERE id = ANY (${ids}::text[])`);
  return new Map(rows.map(({ id, at }) => [id, at.getTime()]));
}
