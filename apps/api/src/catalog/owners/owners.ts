import { effectiveLimits, type Limit } from '@weir/contracts';
import { LimitSet, type Owner } from '@weir/engine';
import { LRUCache } from 'lru-cache';
import type { Transaction } from '../../platform/postgres/database';
import { sharedCalendar } from '../calendars';
import {
  type Found,
  type KeyRow,
  lookupQuery,
  type PlanRow,
  type Reference,
  type TenantRow,
} from './lookup-query';
import { limitsOverTime, mayRollOver, type OwnerPlans } from './past-limits';

/** An edit of a plan counts only if it was made while that plan was the owner's. */
function editedAtMs(row: KeyRow | TenantRow, { plan, nextPlan }: OwnerPlans): number {
  const takeoverMs = row.nextPlanAtMs ?? Infinity;
  return Math.max(
    row.editedAtMs,
    plan && plan.editedAtMs < takeoverMs ? plan.editedAtMs : 0,
    nextPlan && nextPlan.editedAtMs > takeoverMs ? nextPlan.editedAtMs : 0,
  );
}

const isYearly = (limit: Limit): boolean => limit.kind === 'budget' && limit.period === 'year';

/** The months that an owner's years and rollover count from, where it has those. */
function agesOf(row: KeyRow | TenantRow, plans: OwnerPlans, tenant: TenantRow): string {
  const monthOf = (atMs: number): number => sharedCalendar(tenant.calendar).monthAt(atMs).startMs;
  const { plan, nextPlan } = plans;
  const hasYears =
    plan?.limits.some(isYearly) || nextPlan?.limits.some(isYearly) || row.limits.includes('"year"');
  const yearsFrom = hasYears ? monthOf(tenant.createdAtMs) : '';
  return `${yearsFrom} ${mayRollOver(row, plans) ? monthOf(row.editedAtMs) : ''}`;
}

/** Makes the engine's owners from stored rows, sharing one LimitSet among those that are alike. */
export class Owners {
  /** Weak, so that a set which edits have replaced is not kept. */
  private readonly limitSets = new LRUCache<string, WeakRef<LimitSet>>({
    max: 10_000,
    maxSize: 16 * 2 ** 20,
    sizeCalculation: (_set, likeness) => likeness.length,
  });

  of(row: KeyRow | TenantRow, plans: OwnerPlans, tenant: TenantRow): Owner {
    const { calendar } = tenant;
    const { plan, nextPlan } = plans;
    const schedule = nextPlan ? `${nextPlan.id} ${nextPlan.version} ${row.nextPlanAtMs}` : '';
    const likeness = `${plan?.id} ${plan?.version} ${schedule} ${calendar} ${row.limits} ${row.replacedLinks?.join()} ${agesOf(row, plans, tenant)}`;
    // Grants and a past are one owner's alone.
    const shared = row.grants || row.former ? undefined : this.limitSets;
    let limits = shared?.get(likeness)?.deref();
    if (!limits) {
      limits = limitSetOf(row, plans, tenant);
      shared?.set(likeness, new WeakRef(limits));
    }
    return { id: row.id, limits, editedAtMs: editedAtMs(row, plans) };
  }
}

function limitSetOf(row: KeyRow | TenantRow, plans: OwnerPlans, tenant: TenantRow): LimitSet {
  const calendar = sharedCalendar(tenant.calendar);
  const limitsAt = mayRollOver(row, plans) ? limitsOverTime(row, plans) : undefined;
  const own = JSON.parse(row.limits) as Limit[];
  const grants = row.grants ?? [];
  const under = (plan: PlanRow | undefined, next?: { atMs: number; limits: LimitSet }): LimitSet =>
    new LimitSet(effectiveLimits(plan?.limits ?? [], own, row.replacedLinks ?? []), calendar, {
      plan,
      grants,
      next,
      limitsAt,
      tenantCreatedAtMs: tenant.createdAtMs,
    });
  const { plan, nextPlan } = plans;
  return under(plan, nextPlan && { atMs: row.nextPlanAtMs!, limits: under(nextPlan) });
}

/** A key or tenant with its rows, of which either may be marked as deleted. */
export interface StoredOwner extends Owner {
  key: KeyRow | undefined;
  tenant: TenantRow;
}

/**
 * Keys and tenants by id, with the limits that decisions give them, read from Postgres and not from
 * the cache. The keys' tenants are among them. Use `limits.at(nowMs)` or `limits.termsAt(nowMs)`.
 */
export async function readOwners(
  tx: Transaction,
  ids: string[],
  nowMs: number,
): Promise<Map<string, StoredOwner>> {
  const { text, values } = lookupQuery(referencesTo(ids), nowMs);
  return ownersIn((await tx.$queryRawUnsafe<Found[]>(text, ...values))[0]!);
}

export function referencesTo(ownerIds: string[]): Reference[] {
  return ownerIds.map((value) => ({ kind: value.startsWith('key_') ? 'key' : 'tenant', value }));
}

export function ownersIn(found: Found): Map<string, StoredOwner> {
  const plans = new Map<string | null, PlanRow>(found.plans.map((plan) => [plan.id, plan]));
  const maker = new Owners();
  const owners = new Map<string, StoredOwner>();
  const add = (key: KeyRow | undefined, tenant: TenantRow): void => {
    const row = key ?? tenant;
    const itsPlans = { plan: plans.get(row.planId), nextPlan: plans.get(row.nextPlanId) };
    owners.set(row.id, { ...maker.of(row, itsPlans, tenant), key, tenant });
  };
  for (const tenant of found.tenants) add(undefined, tenant);
  for (const key of found.keys) add(key, owners.get(key.tenantId)!.tenant);
  return owners;
}
