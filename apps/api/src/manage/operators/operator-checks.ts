import { ProblemError } from '../../platform/http/problem';
import type { Transaction } from '../../platform/postgres/database';

export const PLATFORM_ADMINS = { role: 'admin', tenantId: null } as const;

/** Until there is one, even if only invited, Weir is not set up. */
export async function hasPlatformAdmin(tx: Transaction): Promise<boolean> {
  return (await tx.operator.count({ where: PLATFORM_ADMINS })) > 0;
}

export async function requireFreeEmail(tx: Transaction, email: string): Promise<void> {
  if (await tx.operator.count({ where: { email } })) {
    throw new ProblemError('already_exists', 'An operator already has this email address.');
  }
}
