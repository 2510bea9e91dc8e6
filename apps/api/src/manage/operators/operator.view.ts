import type { Operator } from '@weir/contracts';
import type { WITH_TENANT } from '../../access/ownership';
import type { Actor } from '../../catalog/changes/change-draft';
import type { Prisma } from '../../platform/prisma/client';

export type OperatorRow = Prisma.OperatorGetPayload<{ include: typeof WITH_TENANT }>;

export function showOperator(row: OperatorRow): Operator {
  return {
    id: row.id,
    email: row.email,
    name: row.name,
    role: row.role as Operator['role'],
    tenantId: row.tenantId,
    tenantName: row.tenant?.name ?? null,
    status: row.passwordHash === null && row.lastSignInAt === null ? 'invited' : 'active',
    lastSignInAt: row.lastSignInAt?.toISOString() ?? null,
    version: row.version,
    createdAt: row.createdAt.toISOString(),
  };
}

export function actorOf({ id, name }: { id: string; name: string }): Actor {
  return { type: 'operator', id, name };
}
