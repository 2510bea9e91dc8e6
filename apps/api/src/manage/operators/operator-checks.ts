import { WITH_TENANT } from '../../access/ownership';
import { alreadyTaken } from '../../platform/http/problem';
import type { Transaction } from '../../platform/postgres/database';
import type { OperatorRow } from './operator.view';

export const PLATFORM_ADMINS = { role: 'admin', tenantId: null } as const;

/** Until there is one, even if only invited, Weir is not set up. */
export async function hasPlatformAdmin(tx: Transaction): Promise<boolean> {
  return (await tx.operator.count({ where: PLATFORM_ADMINS })) > 0;
}

/** A tenant looks only among its own operators, so that it learns nothing of the others'. */
export async function requireFreeEmail(
  tx: Transaction,
  email: string,
  tenantId?: string,
): Promise<void> {
  if (await tx.operator.count({ where: { email, tenantId } })) {
    throw alreadyTaken('email', 'An operator already has this email address');
  }
}

/** Oldest first, so that a tenant's invitation never takes an address from whoever had it. */
export function operatorsWithEmail(tx: Transaction, email: string): Promise<OperatorRow[]> {
  return tx.operator.findMany({
    where: { email },
    include: WITH_TENANT,
    orderBy: [{ createdAt: 'asc' }, { id: 'asc' }],
  });
}
