import { type BodyOf, type Routes, TENANT_DEFAULTS } from '@weir/contracts';
import { clearedTo, createdColumns, editedColumns, nullableJson } from '../../catalog/changes/edit';
import { planColumns } from '../../catalog/changes/next-plan';
import type { Prisma, Tenant as TenantRow } from '../../platform/prisma/client';

export type TenantEdit = BodyOf<Routes['updateTenant']>;

/** The tenant's calendar with the edit's setting appended, or undefined if that is no change. */
function editedCalendar(
  row: TenantRow,
  { timeZone = row.timeZone, billingDay = row.billingDay }: TenantEdit,
  now: Date,
): Prisma.InputJsonArray | undefined {
  if (timeZone === row.timeZone && billingDay === row.billingDay) return undefined;
  const setting = { timeZone, billingDay, sinceMs: now.getTime(), joinsShortMonth: true };
  return [...(row.calendar as Prisma.JsonArray), setting];
}

/** What POST and apply store for a new tenant. */
export function newTenantColumns(
  id: string,
  input: BodyOf<Routes['createTenant']>,
  now: Date,
): Prisma.TenantCreateManyInput {
  const { nextPlan, ...settings } = { ...TENANT_DEFAULTS, ...input };
  const { timeZone, billingDay } = settings;
  const calendar = [{ timeZone, billingDay, sinceMs: 0 }];
  return {
    ...settings,
    ...createdColumns(input.limits, now),
    ...planColumns(null, input, calendar, now),
    id,
    calendar,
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
  const { nextPlan, ...fields } = { ...edit, ...planColumns(row.planId, edit, row.calendar, now) };
  return {
    ...fields,
    ...editedColumns(row, fields, now),
    calendar: editedCalendar(row, edit, now),
    allowedScopes: nullableJson(edit.allowedScopes),
    metadata: clearedTo(edit.metadata, {}) as Prisma.InputJsonObject | undefined,
  };
}
