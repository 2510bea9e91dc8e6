import type { Caller } from '../../access/caller';
import { owningTenant, requireUsablePlans } from '../../access/ownership';
import type { PlanEdit } from '../../catalog/changes/next-plan';
import { invalidField } from '../../platform/http/problem';
import type { Transaction } from '../../platform/postgres/database';

/** The tenant that new keys go to, having checked that it may use their plan. */
export async function tenantForKeys(
  tx: Transaction,
  caller: Caller,
  wanted: PlanEdit & { tenantId?: string },
): Promise<string> {
  const tenantId = await owningTenant(tx, caller, wanted.tenantId);
  if (tenantId === null) throw invalidField('tenantId', 'Required: every key belongs to a tenant');
  await requireUsablePlans(tx, tenantId, wanted);
  return tenantId;
}
