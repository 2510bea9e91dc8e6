import {
  type NextPlanRequest,
  planEntrySchema,
  TENANT_DEFAULTS,
  tenantEntrySchema,
} from '@weir/contracts';
import type { ChangeDraft } from '../catalog/changes/change-draft';
import { changesNothing } from '../catalog/changes/edit';
import {
  editedPlanColumns,
  newPlanColumns,
  releasePlanExternalIds,
} from '../manage/plans/plan-columns';
import { scheduledRestartOf } from '../manage/tenants/tenant-calendar';
import { editedTenantColumns, newTenantColumns } from '../manage/tenants/tenant-columns';
import type { TenantRow } from '../manage/tenants/tenant.view';
import type { Config } from './config';
import type { Inventory } from './inventory';
import { inBatches, paced } from './paced';
import { moveOf } from './plan-moves';
import type { Ids } from './references';
import { type Columns, insertRows, updateRows } from './rows';

/** Billing and support change these as things happen, so a file that is silent on them leaves them. */
const STAYING = [
  'status',
  'expiresAt',
  'timeZone',
  'billingDay',
  'plan',
  'nextPlan',
  'restartMonth',
];

/** The edit that takes every field of an entry back to its default. */
export function resetOf(shape: object, defaults: Record<string, unknown> = {}): object {
  const fields = Object.keys(shape).filter((field) => !STAYING.includes(field));
  return Object.fromEntries(fields.map((field) => [field, defaults[field] ?? null]));
}
const PLAN_RESET = resetOf(planEntrySchema.omit({ tenant: true, priceList: true }).shape);
const TENANT_RESET = resetOf(tenantEntrySchema.omit({ priceList: true }).shape, TENANT_DEFAULTS);

/** An edit must repeat this to keep it, as a change of plan alone cancels it. */
function scheduleOf(row: TenantRow | undefined): NextPlanRequest | undefined {
  if (!row?.nextPlanAt) return undefined;
  const restartMonth = scheduledRestartOf(row) !== undefined;
  return { planId: row.nextPlanId!, at: row.nextPlanAt.toISOString(), restartMonth };
}

class Writes {
  readonly created: Columns[] = [];
  readonly updated: Columns[] = [];

  constructor(private readonly fileName: string | undefined) {}

  create(columns: Columns): void {
    this.created.push({ ...columns, createdByFile: this.fileName, managedBy: this.fileName });
  }

  update(row: { id: string }, columns: object): void {
    if (!changesNothing(row, columns)) this.updated.push({ ...columns, id: row.id });
  }

  ids(): string[] {
    return [...this.created, ...this.updated].map(({ id }) => id);
  }
}

/** Writes the columns that POST and PATCH would, in bulk. Answers the ids of what changed. */
export async function writeEntries(
  { tx, now }: ChangeDraft,
  config: Config,
  inventory: Inventory,
  ids: Ids,
): Promise<{ planIds: string[]; tenantIds: string[] }> {
  const plans = new Writes(config.name);
  const tenants = new Writes(config.name);
  const owners: Columns[] = [];
  const moves: Columns[] = [];

  const listIdOf = (externalId?: string | null): string | null =>
    externalId == null ? null : ids.priceLists.get(externalId)!;

  await paced(config.plans, ({ tenant, priceList, ...given }) => {
    const fields = { ...given, priceListId: listIdOf(priceList) };
    const id = ids.plans.get(fields.externalId)!;
    const row = inventory.plans.byId.get(id);
    if (row) return plans.update(row, editedPlanColumns(row, { ...PLAN_RESET, ...fields }, now));
    plans.create(newPlanColumns(id, fields, now));
    if (tenant != null) owners.push({ id, tenantId: ids.tenants.get(tenant) });
  });
  await paced(config.tenants, ({ plan, nextPlan, priceList, restartMonth, ...given }) => {
    const id = ids.tenants.get(given.externalId)!;
    const row = inventory.tenants.byId.get(id);
    const scheduled = nextPlan && {
      planId: ids.plans.get(nextPlan.plan)!,
      at: nextPlan.at,
      restartMonth: nextPlan.restartMonth,
    };
    const planId = plan && ids.plans.get(plan);
    const move = moveOf(row, planId, scheduled);
    if (move.appliedMove !== undefined) moves.push({ id, appliedMove: move.appliedMove });
    const fields = {
      ...given,
      priceListId: listIdOf(priceList),
      planId: move.planId,
      nextPlan: scheduled === undefined ? scheduleOf(row) : scheduled,
    };
    const edit = { ...TENANT_RESET, ...fields, restartMonth };
    // A restart sets the day, which the next apply must not take back.
    if (restartMonth || scheduled?.restartMonth) delete edit.billingDay;
    if (row) tenants.update(row, editedTenantColumns(row, edit, now));
    else tenants.create(newTenantColumns(id, fields, now));
  });

  const taken = plans.created.map(({ externalId }) => externalId as string);
  await inBatches(taken, (batch) => releasePlanExternalIds(tx, batch));
  // A tenant can be on a plan that is private to it, so plans get their tenants last.
  await insertRows(tx, 'plans', plans.created);
  await insertRows(tx, 'tenants', tenants.created);
  await updateRows(tx, 'plans', [...plans.updated, ...owners]);
  await updateRows(tx, 'tenants', tenants.updated);
  await updateRows(tx, 'tenants', moves);
  return { planIds: plans.ids(), tenantIds: tenants.ids() };
}
