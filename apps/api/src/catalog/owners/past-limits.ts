import { effectiveLimits, type Limit } from '@weir/contracts';
import { covers } from '@weir/engine';
import type { KeyRow, PlanRow, PlanVersion, TenantRow } from './lookup-query';

/** An owner's stored plan and the one that is scheduled, where it has them. */
export interface OwnerPlans {
  plan: PlanRow | undefined;
  nextPlan: PlanRow | undefined;
}

function versionAt(versions: PlanVersion[] | null | undefined, atMs: number): Limit[] | undefined {
  return versions?.findLast(({ sinceMs }) => sinceMs <= atMs)?.limits;
}

/** Whether any budget that an owner has, had or is to have rolls over. */
export function mayRollOver(row: KeyRow | TenantRow, { plan, nextPlan }: OwnerPlans): boolean {
  return (
    Boolean(row.former ?? plan?.versions ?? nextPlan?.versions) || row.limits.includes('"rollover"')
  );
}

/** An owner's limits by time, as far as rolling over needs them. It has none before it was made. */
export function limitsOverTime(
  { limits, replacedLinks, former, editedAtMs, nextPlanAtMs }: KeyRow | TenantRow,
  { plan, nextPlan }: OwnerPlans,
): (atMs: number) => Limit[] {
  const own = JSON.parse(limits) as Limit[];
  return (atMs) => {
    if (atMs >= editedAtMs) {
      const inForce = atMs >= (nextPlanAtMs ?? Infinity) ? nextPlan : plan;
      const planLimits = versionAt(inForce?.versions, atMs) ?? inForce?.limits ?? [];
      return effectiveLimits(planLimits, own, replacedLinks ?? []);
    }
    const held = former?.find((tenure) => covers(tenure, atMs));
    if (!held) return [];
    return effectiveLimits(versionAt(held.planVersions, atMs) ?? [], held.own, held.replacedLinks);
  };
}
