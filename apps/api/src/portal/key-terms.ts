import type { CreatePortalLink } from '@weir/contracts';
import { LIVE_KEYS } from '../access/ownership';
import type { KeyTerms, Visitor } from '../access/portal-visitor';
import { onPlans } from '../catalog/changes/next-plan';
import type { Transaction } from '../platform/postgres/database';
import { Prisma } from '../platform/prisma/client';

export function keyTermsOf({
  planId,
  scopes,
  labels,
  max,
}: NonNullable<CreatePortalLink['keys']>): KeyTerms {
  return { planId: planId ?? null, scopes: [...new Set(scopes)], labels: labels ?? {}, max };
}

/** The keys that a session may change, which are also those that count towards its `max`. */
export async function changeableKeyIds(
  tx: Transaction,
  { tenant, keyTerms }: Visitor,
  now: Date,
): Promise<Set<string>> {
  if (!keyTerms) return new Set();
  const { planId, scopes, labels } = keyTerms;
  const withoutPlan = { planId: null, OR: [{ nextPlanAt: null }, { nextPlanAt: { gt: now } }] };
  const rows = await tx.key.findMany({
    where: {
      ...LIVE_KEYS,
      tenantId: tenant.id,
      madeInPortal: true,
      ...(planId === null ? withoutPlan : onPlans([planId], now)),
      labels: { equals: Object.keys(labels).length > 0 ? labels : Prisma.DbNull },
    },
    select: { id: true, scopes: true },
  });
  const hasScopes = (own: string[]): boolean =>
    new Set(own).size === scopes.length && own.every((scope) => scopes.includes(scope));
  return new Set(rows.filter((row) => hasScopes(row.scopes)).map(({ id }) => id));
}
