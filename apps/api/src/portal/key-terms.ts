import type { CreatePortalLink } from '@weir/contracts';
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

interface PortalKeyRow {
  id: string;
  status: string;
  updatedAt: Date;
}

/** The keys that a portal made on the visitor's terms, revoked ones too. */
export async function keysOnTerms(
  tx: Transaction,
  { tenant, keyTerms }: Visitor,
  now: Date,
): Promise<PortalKeyRow[]> {
  if (!keyTerms) return [];
  const { planId, scopes, labels } = keyTerms;
  const rows = await tx.key.findMany({
    where: {
      deletedAt: null,
      tenantId: tenant.id,
      madeInPortal: true,
      ...onPlans(planId === null ? null : [planId], now),
      labels: { equals: Object.keys(labels).length > 0 ? labels : Prisma.DbNull },
    },
    select: { id: true, status: true, updatedAt: true, scopes: true },
  });
  const hasScopes = (own: string[]): boolean =>
    new Set(own).size === scopes.length && own.every((scope) => scopes.includes(scope));
  return rows.filter((row) => hasScopes(row.scopes));
}

/** The keys that a session may rotate. */
export async function changeableKeyIds(
  tx: Transaction,
  visitor: Visitor,
  now: Date,
): Promise<Set<string>> {
  const keys = await keysOnTerms(tx, visitor, now);
  return new Set(keys.filter(({ status }) => status !== 'revoked').map(({ id }) => id));
}

/** Those of the keys that have used a budget whose period has not ended. */
async function keysWithUse(tx: Transaction, ids: string[], now: Date): Promise<Set<string>> {
  if (ids.length === 0) return new Set();
  const rows = await tx.$queryRaw<{ id: string }[]>`
    SELECT DISTINCT owner_id AS id FROM (
      SELECT owner_id, balance_id, period_end, used FROM budget_totals
      UNION ALL SELECT owner_id, balance_id, period_end, used FROM budget_deltas
    ) AS budgets
    WHERE owner_id = ANY(${ids}::text[]) AND period_end > ${now.getTime()}::bigint
    GROUP BY owner_id, balance_id, period_end HAVING sum(used) > 0`;
  return new Set(rows.map(({ id }) => id));
}

/** Whether a revoked key could have use that Postgres has not heard of yet. */
export type IsUnsettled = (key: PortalKeyRow) => boolean;

/**
 * How many keys count towards `max`. A new key has fresh budgets, so a revoked one keeps its place
 * until those that it used renew.
 */
export async function countKeys(
  tx: Transaction,
  visitor: Visitor,
  now: Date,
  isUnsettled: IsUnsettled = () => false,
): Promise<number> {
  const keys = await keysOnTerms(tx, visitor, now);
  const revoked = keys.filter(({ status }) => status === 'revoked');
  const used = await keysWithUse(
    tx,
    revoked.map(({ id }) => id),
    now,
  );
  return keys.length - revoked.filter((key) => !used.has(key.id) && !isUnsettled(key)).length;
}
