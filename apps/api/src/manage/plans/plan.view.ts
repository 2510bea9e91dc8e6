import type { Condition, Limit, Plan, PlanVersion } from '@weir/contracts';
import type { Plan as PlanRow, PlanVersion as PlanVersionRow } from '../../platform/prisma/client';

/** A plan without its counts, which differ by caller. */
export type PlanSettings = Omit<Plan, 'keyCount' | 'tenantCount'>;

export function showPlanSettings(row: PlanRow): PlanSettings {
  return {
    id: row.id,
    name: row.name,
    externalId: row.externalId ?? undefined,
    allowedScopes: (row.allowedScopes as string[] | null) ?? undefined,
    callLogDays: row.callLogDays ?? undefined,
    priceListId: row.priceListId ?? undefined,
    managedBy: row.managedBy ?? undefined,
    tenantId: row.tenantId,
    limits: row.limits as Limit[],
    version: row.version,
    createdAt: row.createdAt.toISOString(),
    updatedAt: row.updatedAt.toISOString(),
  };
}

export function showPlanVersion({ version, name, limits, createdAt }: PlanVersionRow): PlanVersion {
  return { version, name, limits: limits as Limit[], createdAt: createdAt.toISOString() };
}

/** Its labels stay, with no pattern but "any value". Such a condition cannot be saved by mistake. */
function withoutPatterns(condition: Condition | undefined): Condition | undefined {
  if (!condition) return undefined;
  return Object.fromEntries(
    Object.entries(condition).map(([name, patterns]) => [
      name,
      patterns.includes('*') ? ['*'] : [],
    ]),
  );
}

/** A shared plan or its version as a tenant may read it: patterns can name other tenants' users. */
export function withoutLabelValues<Shown extends { limits: Limit[] }>(shown: Shown): Shown {
  const limits = shown.limits.map((limit) => ({
    ...limit,
    when: withoutPatterns(limit.when),
    unless: withoutPatterns(limit.unless),
    overrides: undefined,
  }));
  return { ...shown, limits };
}
