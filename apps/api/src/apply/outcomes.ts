import { type ConfigChange, entryOfKey, entryOfPlan, entryOfTenant } from '@weir/contracts';
import { auditEntry } from '../catalog/changes/audit-entry';
import type { AuditEntry } from '../catalog/changes/change-draft';
import { showKey } from '../manage/keys/key.view';
import { showPlanSettings } from '../manage/plans/plan.view';
import { showTenant, tenantAudit } from '../manage/tenants/tenant.view';
import type { Inventory } from './inventory';

/** What became of one plan, tenant or key, for the caller and for the audit log. */
export interface AppliedEntry {
  change: ConfigChange;
  audit: AuditEntry;
}

export function actionOf(before: unknown, after: unknown): ConfigChange['action'] {
  if (!before) return 'create';
  return after ? 'update' : 'delete';
}

export function takeover(
  row: { managedBy?: string | null } | undefined,
  fileName?: string,
): string[] {
  if (!row?.managedBy || row.managedBy === fileName) return [];
  return [`The file "${row.managedBy}" has it too, and would undo this.`];
}

function planOutcome(id: string, old: Inventory, now: Inventory, fileName?: string): AppliedEntry {
  const [oldRow, row] = [old.plans.byId.get(id), now.plans.byId.get(id)];
  const [before, after] = [oldRow && showPlanSettings(oldRow), row && showPlanSettings(row)];
  const action = actionOf(before, after);
  return {
    audit: auditEntry(`plan.${action}d`, after ? { before, after } : { before: before! }),
    change: {
      action,
      type: 'plan',
      externalId: (row ?? oldRow)!.externalId!,
      before: before ? entryOfPlan(before, old.externalIdOf) : null,
      after: after ? entryOfPlan(after, now.externalIdOf) : null,
      warnings: takeover(oldRow, fileName),
    },
  };
}

function tenantOutcome(
  id: string,
  old: Inventory,
  now: Inventory,
  fileName?: string,
): AppliedEntry {
  const [oldRow, row] = [old.tenants.byId.get(id), now.tenants.byId.get(id)];
  const [before, after] = [oldRow && showTenant(oldRow, old.at), row && showTenant(row, now.at)];
  const action = actionOf(before, after);
  return {
    audit: tenantAudit(`tenant.${action}d`, { before, after }),
    change: {
      action,
      type: 'tenant',
      externalId: (row ?? oldRow)!.externalId!,
      before: before ? entryOfTenant(before, old.externalIdOf) : null,
      after: after ? entryOfTenant(after, now.externalIdOf) : null,
      warnings: takeover(oldRow, fileName),
    },
  };
}

function keyOutcome(id: string, old: Inventory, now: Inventory, fileName?: string): AppliedEntry {
  const oldRow = old.keys.byId.get(id);
  const before = oldRow && showKey(oldRow, old.at);
  const after = showKey(now.keys.byId.get(id)!, now.at);
  const action = actionOf(before, after);
  return {
    audit: auditEntry(`key.${action}d`, { before, after }),
    change: {
      action,
      type: 'key',
      externalId: after.externalId!,
      tenant: now.externalIdOf(after.tenantId) ?? after.tenantId,
      before: before ? entryOfKey(before, old.externalIdOf) : null,
      after: entryOfKey(after, now.externalIdOf),
      warnings: takeover(oldRow, fileName),
    },
  };
}

export function outcomeOf(
  id: string,
  old: Inventory,
  now: Inventory,
  fileName?: string,
): AppliedEntry {
  if (id.startsWith('plan_')) return planOutcome(id, old, now, fileName);
  return (id.startsWith('key_') ? keyOutcome : tenantOutcome)(id, old, now, fileName);
}
