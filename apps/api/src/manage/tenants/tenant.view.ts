import type { Limit, Metadata, Tenant } from '@weir/contracts';
import { Calendar, type CalendarSetting } from '@weir/engine';
import type { AuditEntry } from '../../catalog/changes/change-draft';
import { dormantLimitsOf, showPlans, type WITH_PLANS } from '../../catalog/changes/next-plan';
import type { Prisma } from '../../platform/prisma/client';
import { scheduledRestartOf } from './tenant-calendar';

export type TenantRow = Prisma.TenantGetPayload<{ include: typeof WITH_PLANS }>;

function calendarFrom({ calendar }: TenantRow, now: Date): string | undefined {
  const fromMs = new Calendar(calendar as unknown as CalendarSetting[]).pendingFromMs(+now);
  return fromMs === undefined ? undefined : new Date(fromMs).toISOString();
}

export function showTenant(row: TenantRow, now: Date): Tenant {
  const plans = showPlans(row, now);
  const restart = scheduledRestartOf(row);
  if (restart && plans.nextPlan) plans.nextPlan.restartMonth = true;
  return {
    id: row.id,
    name: row.name,
    externalId: row.deletedAt ? row.formerExternalId : row.externalId,
    timeZone: row.timeZone,
    billingDay: restart && !plans.nextPlan ? restart.billingDay : row.billingDay,
    calendarFrom: calendarFrom(row, now),
    status: row.status as Tenant['status'],
    onOutage: row.onOutage as Tenant['onOutage'],
    ...plans,
    limits: row.limits as Limit[],
    dormantLimits: dormantLimitsOf(row, now),
    metadata: row.metadata as Metadata,
    allowedScopes: (row.allowedScopes as string[] | null) ?? undefined,
    callLogDays: row.callLogDays ?? undefined,
    priceListId: row.priceListId ?? undefined,
    managedBy: row.managedBy ?? undefined,
    createdAt: row.createdAt.toISOString(),
    deletedAt: row.deletedAt?.toISOString(),
  };
}

export function tenantAudit(
  action: string,
  states: { before?: Tenant; after?: Tenant },
): AuditEntry {
  const { id, name } = (states.after ?? states.before)!;
  return { action, resourceId: id, resourceName: name, tenantId: id, ...states };
}
