import { effectiveLimits, type Limit, type OwnerKind } from '@weir/contracts';
import { balanceIdOf, Calendar, type CalendarSetting } from '@weir/engine';
import { type Caller, tenantScope } from '../access/caller';
import type { Transaction } from '../platform/database';
import { invalidField, notFound } from '../platform/problem';

export interface BalanceOwner {
  id: string;
  name: string;
  tenantId: string;
  limits: Limit[];
  calendar: Calendar;
}

/** A key or tenant that the caller can see, with its limits in force. */
export async function findOwner(
  tx: Transaction,
  caller: Caller,
  kind: OwnerKind,
  id: string,
): Promise<BalanceOwner> {
  const key =
    kind === 'key'
      ? await tx.key.findFirst({
          where: { id, tenantId: tenantScope(caller), deletedAt: null },
          include: { plan: true },
        })
      : undefined;
  if (key === null) throw notFound(kind);
  const tenant = await tx.tenant.findFirst({
    where: { id: tenantScope(caller, key?.tenantId ?? id), deletedAt: null },
    include: { plan: true },
  });
  if (!tenant) throw notFound(kind);

  const { name, plan, limits } = key ?? tenant;
  return {
    id,
    name,
    tenantId: tenant.id,
    limits: effectiveLimits((plan?.limits ?? []) as Limit[], limits as Limit[]),
    calendar: new Calendar(tenant.calendar as unknown as CalendarSetting[]),
  };
}

export interface OwnerLimit {
  limit: Limit;
  balance: { tenantId: string; ownerId: string; balanceId: string };
}

export function limitNamed(owner: BalanceOwner, limitName: string): OwnerLimit {
  const limit = owner.limits.find(({ name }) => name === limitName);
  if (!limit) throw invalidField('limitName', `There is no limit named "${limitName}"`);
  const balanceId = balanceIdOf(limit);
  return { limit, balance: { tenantId: owner.tenantId, ownerId: owner.id, balanceId } };
}
