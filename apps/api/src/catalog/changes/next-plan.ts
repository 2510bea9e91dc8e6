import { effectiveLimits, type Limit, type NextPlanRequest, type Tenant } from '@weir/contracts';
import { Calendar, type CalendarSetting } from '@weir/engine';
import type { Prisma } from '../../platform/prisma/client';

/** A tenant's or key's row, with its plans. */
interface Scheduled {
  planId: string | null;
  plan: { name: string; limits: unknown } | null;
  nextPlanId: string | null;
  nextPlanAt: Date | null;
  nextPlan: { name: string; limits: unknown } | null;
  limits: unknown;
  replacedLinks: string[];
  version: number;
  updatedAt: Date;
}

export type PlanEdit = { planId?: string | null; nextPlan?: NextPlanRequest | null };
export type Schedule = Pick<Scheduled, 'planId' | 'nextPlanId' | 'nextPlanAt'>;
type Shown = 'planId' | 'planName' | 'nextPlan' | 'nextPlanName' | 'version' | 'updatedAt';

export const WITH_PLANS = {
  plan: { select: { name: true, limits: true } },
  nextPlan: { select: { name: true, limits: true } },
} as const;

const hasTakenOver = ({ nextPlanAt }: Schedule, now: Date): boolean =>
  !!nextPlanAt && nextPlanAt <= now;

export function planIdInForce(row: Schedule, now: Date): string | null {
  return hasTakenOver(row, now) ? row.nextPlanId : row.planId;
}

/** What an answer says of plans. A takeover is a new version from its instant, stored yet or not. */
export function showPlans(row: Scheduled, now: Date): Pick<Tenant, Shown> {
  const { nextPlanId, nextPlanAt, version } = row;
  const at = nextPlanAt?.toISOString();
  if (hasTakenOver(row, now)) {
    return {
      planId: nextPlanId,
      planName: row.nextPlan!.name,
      version: version + 1,
      updatedAt: at!,
    };
  }
  return {
    planId: row.planId,
    planName: row.plan?.name ?? null,
    ...(at && { nextPlan: { planId: nextPlanId!, at }, nextPlanName: row.nextPlan!.name }),
    version,
    updatedAt: row.updatedAt.toISOString(),
  };
}

/** The names of an owner's own limits that are out of force, if any is. */
export function dormantLimitsOf(row: Scheduled, now: Date): string[] | undefined {
  const plan = hasTakenOver(row, now) ? row.nextPlan : row.plan;
  const own = row.limits as Limit[];
  const inForce = effectiveLimits((plan?.limits ?? []) as Limit[], own, row.replacedLinks);
  const dormant = own.filter(({ name }) => !inForce.some((limit) => limit.name === name));
  return dormant.length > 0 ? dormant.map(({ name }) => name) : undefined;
}

/** Finds the tenants or keys whose plan in force is one of these, or with null that have none. */
export function onPlans(
  ids: string[] | null,
  now: Date,
): Prisma.TenantWhereInput & Prisma.KeyWhereInput {
  return {
    OR: [
      { planId: ids && { in: ids }, OR: [{ nextPlanAt: null }, { nextPlanAt: { gt: now } }] },
      { nextPlanId: { in: ids ?? [] }, nextPlanAt: { lte: now } },
    ],
  };
}

/** What an edit stores of plans. `calendar` is the tenant's column. Those that are undefined stay. */
export function planColumns(
  currentPlanId: string | null,
  { planId, nextPlan }: PlanEdit,
  calendar: unknown,
  now: Date,
): Partial<Schedule> {
  const unscheduled = { planId, nextPlanId: null, nextPlanAt: null };
  const inForce = planId === undefined ? currentPlanId : planId;
  if (nextPlan === undefined && inForce === currentPlanId) return { planId };
  if (!nextPlan || nextPlan.planId === inForce) return unscheduled;

  const at = new Date(
    nextPlan.at ?? new Calendar(calendar as CalendarSetting[]).periodAt('month', +now).endMs,
  );
  if (at <= now) return { ...unscheduled, planId: nextPlan.planId };
  return { planId, nextPlanId: nextPlan.planId, nextPlanAt: at };
}
