import { alreadyTaken } from '../../platform/http/problem';
import type { Transaction } from '../../platform/postgres/database';

/** Throws if another key of the tenant has it. A deleted key keeps its own until another needs it. */
export async function claimExternalId(
  tx: Transaction,
  { id, tenantId }: { id: string; tenantId: string },
  externalId: string | null | undefined,
): Promise<void> {
  if (externalId == null) return;
  const holder = await tx.key.findFirst({ where: { tenantId, externalId, id: { not: id } } });
  if (!holder) return;
  if (holder.deletedAt === null) {
    throw alreadyTaken('externalId', 'Another key of the tenant has this external id');
  }
  await tx.key.update({ where: { id: holder.id }, data: { externalId: null } });
}
