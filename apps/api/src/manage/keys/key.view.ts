import type { Key, Labels, Limit, Metadata } from '@weir/contracts';
import { dormantLimitsOf, showPlans, WITH_PLANS } from '../../catalog/changes/next-plan';
import type { Prisma } from '../../platform/prisma/client';
import { graceEndsOf } from './earlier-secrets';

export const WITH_NAMES = {
  tenant: { select: { name: true } },
  ...WITH_PLANS,
  secrets: { select: { expiresAt: true } },
} as const;
export type KeyRow = Prisma.KeyGetPayload<{ include: typeof WITH_NAMES }>;

export function showKey(row: KeyRow, now: Date): Key {
  const graceEnds =
    row.status === 'revoked' ? [] : graceEndsOf(row.secrets, now).map((end) => end.toISOString());
  return {
    id: row.id,
    tenantId: row.tenantId,
    tenantName: row.tenant.name,
    name: row.name,
    externalId: row.externalId ?? undefined,
    managedBy: row.managedBy ?? undefined,
    hint: row.hint,
    ...showPlans(row, now),
    limits: row.limits as Limit[],
    dormantLimits: dormantLimitsOf(row, now),
    scopes: row.scopes,
    labels: (row.labels as Labels | null) ?? undefined,
    expiresAt: row.expiresAt?.toISOString() ?? null,
    metadata: row.metadata as Metadata,
    status: row.status as Key['status'],
    previousSecretExpiresAt: graceEnds.at(-1) ?? null,
    ...(graceEnds.length > 0 && { earlierSecretsExpireAt: graceEnds }),
    createdAt: row.createdAt.toISOString(),
  };
}
