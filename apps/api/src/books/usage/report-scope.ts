import { type Labels, labelsInQuery, type UsageFilter } from '@weir/contracts';
import type pg from 'pg';
import { type Caller, tenantScope } from '../../access/caller';
import {
  distinctCalendars,
  type SharedCalendar,
  type TenantSelection,
  UTC_CALENDAR,
} from '../../catalog/calendars';
import { invalidField, notFound } from '../../platform/http/problem';
import type { Database } from '../../platform/postgres/database';
import type { RowFilter } from './reports/filters.sql';

/** Whose calls a filter selects, within what its caller may see. */
export interface Scope extends TenantSelection, RowFilter {
  labels?: Labels;
  /** The tenant's, if there is only one. */
  timeZone?: string;
}

export async function calendarsOf(client: pg.ClientBase, scope: Scope): Promise<SharedCalendar[]> {
  const calendars = await distinctCalendars(client, scope);
  return calendars.length > 0 ? calendars : [UTC_CALENDAR];
}

function checkFilter(filter: UsageFilter): void {
  if (filter.fromPlanVersion !== undefined && filter.limitPlanId === undefined) {
    throw invalidField('fromPlanVersion', 'Needs limitPlanId');
  }
  // Taken as absent, an empty label would turn one user's report into everybody's.
  const [blank] = Object.entries(filter).find(([, value]) => value === '') ?? [];
  if (blank) throw invalidField(blank, 'Must not be empty');
}

/** What was deleted can still be reported on. */
export async function scopeOf(
  { prisma }: Database,
  caller: Caller,
  filter: UsageFilter,
): Promise<Scope> {
  checkFilter(filter);
  let tenantId = tenantScope(caller, filter.tenantId);
  for (const id of [filter.planId, filter.underPlanId, filter.limitPlanId]) {
    if (id === undefined) continue;
    const plan = await prisma.plan.findUnique({ where: { id } });
    if (!plan) throw notFound('plan');
    if (caller.tenantId !== null && (plan.tenantId ?? tenantId) !== tenantId) {
      throw notFound('plan');
    }
  }
  if (filter.keyId !== undefined) {
    const key = await prisma.key.findUnique({ where: { id: filter.keyId, tenantId } });
    if (!key) throw notFound('key');
    tenantId = key.tenantId;
  }
  const scope = { ...filter, labels: labelsInQuery(filter), tenantId };
  // Calls without a tenant have no billing month.
  if (tenantId === undefined) return { ...scope, withNobody: filter.period === undefined };

  const tenant = await prisma.tenant.findUnique({ where: { id: tenantId } });
  if (!tenant) throw notFound('tenant');
  return { ...scope, withNobody: false, timeZone: tenant.timeZone };
}
