import type { PlanEdit } from '../catalog/changes/next-plan';
import { invalidField } from '../platform/http/problem';
import type { Transaction } from '../platform/postgres/database';
import type { Prisma } from '../platform/prisma/client';
import { type Caller, tenantScope } from './caller';

/**
 * The tenant that something new will belong to, or null for the platform. A tenant's caller always
 * gets its own, so it can make nothing wider than itself.
 */
export async function owningTenant(
  tx: Transaction,
  caller: Caller,
  requested?: string | null,
): Promise<string | null> {
  const id = tenantScope(caller, requested);
  if (id === undefined) return null;
  const exists = await tx.tenant.count({ where: { id, deletedAt: null } });
  if (!exists) throw invalidField('tenantId', 'No such tenant');
  return id;
}

/** The plans that a tenant may see and use: the shared ones and its own. Undefined is for all. */
export function plansOpenTo(tenantId: string | undefined): Prisma.PlanWhereInput {
  if (tenantId === undefined) return { deletedAt: null };
  return { deletedAt: null, AND: { OR: [{ tenantId: null }, { tenantId }] } };
}

/** Another tenant's plan gets the same answer as one that does not exist. */
export async function requireUsablePlans(
  tx: Transaction,
  tenantId: string,
  { planId, nextPlan }: PlanEdit,
): Promise<void> {
  for (const [path, id] of Object.entries({ planId, 'nextPlan.planId': nextPlan?.planId })) {
    if (id == null) continue;
    const usable = await tx.plan.count({ where: { id, ...plansOpenTo(tenantId) } });
    if (!usable) throw invalidField(path, "No such plan among the shared and the tenant's own");
  }
}

/** Keys that can still be used, now or after an edit. */
export const LIVE_KEYS = { deletedAt: null, status: { not: 'revoked' } } as const;

/** Brings the name of a row's tenant. */
export const WITH_TENANT = { tenant: { select: { name: true } } } as const;
