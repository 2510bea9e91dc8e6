import { LIVE_KEYS } from '../access/ownership';
import type { ChangeDraft } from '../changes/change-draft';
import { ProblemError } from '../platform/problem';

/** Deletes a tenant with all that is its own. Rows that usage names are only marked. */
export async function removeTenant(draft: ChangeDraft, tenantId: string): Promise<void> {
  const { tx, now } = draft;
  const liveKeys = await tx.key.count({ where: { tenantId, ...LIVE_KEYS } });
  if (liveKeys > 0) {
    throw new ProblemError(
      'tenant_has_keys',
      `Revoke or delete the tenant's keys first: ${liveKeys} left.`,
    );
  }

  const marked = {
    where: { tenantId, deletedAt: null },
    data: { deletedAt: now },
    select: { id: true },
  } as const;
  const keys = await tx.key.updateManyAndReturn(marked);
  const plans = await tx.plan.updateManyAndReturn(marked);
  const tokens = await tx.accessToken.findMany({ where: { tenantId }, select: { id: true } });
  await tx.keySecret.deleteMany({ where: { key: { tenantId } } });
  await tx.accessToken.deleteMany({ where: { tenantId } });
  await tx.operator.deleteMany({ where: { tenantId } });
  await tx.webhook.deleteMany({ where: { tenantId } });
  await tx.tenant.update({ where: { id: tenantId }, data: { deletedAt: now, externalId: null } });

  const owners = [{ id: tenantId }, ...keys];
  for (const { id } of [...owners, ...plans, ...tokens]) draft.touch(id);
  for (const { id } of owners) draft.adjust({ kind: 'forget', tenantId, ownerId: id });
}
