import type { Key, Limit, Metadata } from '@weir/contracts';
import type { Prisma } from '../platform/prisma/client';

export const WITH_NAMES = {
  tenant: { select: { name: true } },
  plan: { select: { name: true } },
  secrets: { select: { expiresAt: true } },
} as const;
export type KeyRow = Prisma.KeyGetPayload<{ include: typeof WITH_NAMES }>;

export function showKey(row: KeyRow, now: Date): Key {
  const inGrace = row.secrets.find(({ expiresAt }) => expiresAt !== null && expiresAt > now);
  return {
    id: row.id,
    tenantId: row.tenantId,
    tenantName: row.tenant.name,
    name: row.name,
    hint: row.hint,
    planId: row.planId,
    planName: row.plan?.name ?? null,
    limits: row.limits as Limit[],
    scopes: row.scopes,
    expiresAt: row.expiresAt?.toISOString() ?? null,
    metadata: row.metadata as Metadata,
    status: row.status as Key['status'],
    previousSecretExpiresAt: inGrace?.expiresAt?.toISOString() ?? null,
    version: row.version,
    createdAt: row.createdAt.toISOString(),
    updatedAt: row.updatedAt.toISOString(),
  };
}
