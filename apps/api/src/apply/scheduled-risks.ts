import { effectiveLimits, type Limit } from '@weir/contracts';
import type { CalendarSetting } from '@weir/engine';
import { type Risk, risksOf } from './balance-warnings';
import type { Inventory } from './inventory';

function dropsToCome(id: string, inventory: Inventory): Risk[] {
  const tenant = inventory.tenants.byId.get(id);
  if (!tenant?.nextPlanId) return [];
  const next = effectiveLimits(
    inventory.limitsOf(tenant.nextPlanId),
    tenant.limits as Limit[],
    tenant.replacedLinks,
  );
  return risksOf(id, inventory.limitsOf(id), next).filter(({ amount }) => amount === null);
}

/** The budgets that a tenant's next plan will drop, but for those that it was to drop already. */
export function scheduledRisksOf(id: string, old: Inventory, now: Inventory): Risk[] {
  const [before, after] = [old.tenants.byId.get(id), now.tenants.byId.get(id)];
  if (!before || !after) return [];
  const isSameSchedule =
    before.nextPlanId === after.nextPlanId &&
    before.nextPlanAt?.getTime() === after.nextPlanAt?.getTime();
  const known = isSameSchedule ? dropsToCome(id, old).map(({ balanceId }) => balanceId) : [];
  return dropsToCome(id, now)
    .filter(({ balanceId }) => !known.includes(balanceId))
    .map((risk) => ({ ...risk, isScheduled: true }));
}

export function restartWarnings({ calendar }: { calendar: unknown }, now: Date): string[] {
  return (calendar as CalendarSetting[])
    .filter(({ restarts, sinceMs }) => restarts && sinceMs === +now)
    .map(() => 'Ends its billing month now, and starts a new one.');
}
