import { type BodyOf, type Routes, TENANT_DEFAULTS } from '@weir/contracts';
import { clearedTo, createdColumns, editedColumns, nullableJson } from '../../catalog/changes/edit';
import type { Prisma, Tenant as TenantRow } from '../../platform/prisma/client';
import { planAndCalendarColumns } from './tenant-calendar';

export type TenantEdit = BodyOf<Routes['updateTenant']>;

/** What POST and apply store for a new tenant. */
export function newTenantColumns(
  id: string,
  input: BodyOf<Routes['createTenant']>,
  now: Date,
): Prisma.TenantCreateManyInput {
  const { nextPlan, ...settings } = { ...TENANT_DEFAULTS, ...input };
  const { timeZone, billingDay } = settings;
  const { calendar, ...plans } = planAndCalendarColumns(
    {
      timeZone,
      billingDay,
      calendar: [{ timeZone, billingDay, sinceMs: 0 }],
      planId: input.planId ?? null,
      nextPlanId: null,
      nextPlanAt: null,
      restartDueAt: null,
    },
    { planId: input.planId, nextPlan },
    now,
  );
  return {
    ...settings,
    ...createdColumns(input.limits, now),
    ...plans,
    id,
    calendar: calendar as object[],
    allowedScopes: nullableJson(input.allowedScopes),
    metadata: (input.metadata ?? {}) as Prisma.InputJsonObject,
  };
}

/** What PATCH and apply store. Columns that are undefined stay. */
export function editedTenantColumns(
  row: TenantRow,
  edit: TenantEdit,
  now: Date,
): Prisma.TenantUncheckedUpdateManyInput {
  const { nextPlan, restartMonth, calendar, ...fields } = {
    ...edit,
    ...planAndCalendarColumns(row, edit, now),
  };
  return {
    ...fields,
    ...editedColumns(row, fields, now),
    calendar: calendar as object[],
    allowedScopes: nullableJson(edit.allowedScopes),
    metadata: clearedTo(edit.metadata, {}) as Prisma.InputJsonObject | undefined,
  };
}
