import type { Plan } from '@weir/contracts';
import { LIVE_KEYS } from '../access/ownership';
import type { Transaction } from '../platform/database';
import type { PlanSettings } from './plan.view';

/** Adds to each plan how many live keys and tenants are on it, of one tenant or of all. */
export async function withUse(
  tx: Transaction,
  tenantId: string | undefined,
  plans: PlanSettings[],
): Promise<Plan[]> {
  const planId = { in: plans.map(({ id }) => id) };
  const keys = await tx.key.groupBy({
    by: ['planId'],
    where: { planId, tenantId, ...LIVE_KEYS },
    _count: true,
  });
  const tenants = await tx.tenant.groupBy({
    by: ['planId'],
    where: { planId, id: tenantId, deletedAt: null },
    _count: true,
  });
  return plans.map((plan) => ({
    ...plan,
    keyCount: keys.find((group) => group.planId === plan.id)?._count ?? 0,
    tenantCount: tenants.find((group) => group.planId === plan.id)?._count ?? 0,
  }));
}
