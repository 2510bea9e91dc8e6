import type { Plan } from '@weir/contracts';
import { LIVE_KEYS } from '../../access/ownership';
import { onPlans, planIdInForce, type Schedule } from '../../catalog/changes/next-plan';
import type { Transaction } from '../../platform/postgres/database';
import type { PlanSettings } from './plan.view';

/** Adds to each plan how many live keys and tenants are on it, of one tenant or of all. */
export async function withUse(
  tx: Transaction,
  tenantId: string | undefined,
  plans: PlanSettings[],
  now: Date,
): Promise<Plan[]> {
  const inForce = onPlans(
    plans.map(({ id }) => id),
    now,
  );
  const keys = await tx.key.groupBy({
    by: ['planId', 'nextPlanId', 'nextPlanAt'],
    where: { ...inForce, tenantId, ...LIVE_KEYS },
    _count: true,
  });
  const tenants = await tx.tenant.groupBy({
    by: ['planId', 'nextPlanId', 'nextPlanAt'],
    where: { ...inForce, id: tenantId, deletedAt: null },
    _count: true,
  });
  const countOn = (id: string, groups: (Schedule & { _count: number })[]): number =>
    groups
      .filter((group) => planIdInForce(group, now) === id)
      .reduce((sum, group) => sum + group._count, 0);
  return plans.map((plan) => ({
    ...plan,
    keyCount: countOn(plan.id, keys),
    tenantCount: countOn(plan.id, tenants),
  }));
}
