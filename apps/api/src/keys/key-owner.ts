import type { Caller } from '../access/caller';
import { owningTenant, requireUsablePlan } from '../access/ownership';
import type { Transaction } from '../platform/database';
import { invalidField } from '../platform/problem';

/** The tenant that new keys go to, having checked that it may use their plan. */
export async function tenantForKeys(
  tx: Transaction,
  caller: Caller,
  wanted: { tenantId?: string; planId?: string | null },
): Promise<string> {
  const tenantId = await owningTenant(tx, caller, wanted.tenantId);
  if (tenantId === null) throw invalidField('tenantId', 'Required: every key belongs to a tenant');
  await requireUsablePlan(tx, tenantId, wanted.planId);
  return tenantId;
}
