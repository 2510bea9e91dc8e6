import { MAX_KEYS_REVOKED_WITH_TENANT } from '@weir/contracts';
import { LIVE_KEYS } from '../../access/ownership';
import { auditEntry } from '../../catalog/changes/audit-entry';
import type { ChangeDraft } from '../../catalog/changes/change-draft';
import { ProblemError } from '../../platform/http/problem';
import type { Transaction } from '../../platform/postgres/database';
import { showKey, WITH_NAMES } from '../keys/key.view';

async function refuseLiveKeys(tx: Transaction, ids: string[]): Promise<void> {
  const key = await tx.key.findFirst({
    where: { tenantId: { in: ids }, ...LIVE_KEYS },
    select: { tenant: true },
  });
  if (!key) return;
  const { id, externalId, name } = key.tenant;
  const count = await tx.key.count({ where: { tenantId: id, ...LIVE_KEYS } });
  throw new ProblemError(
    'tenant_has_keys',
    `Revoke or delete the keys of the tenant "${externalId ?? name}" first: ${count} left.`,
  );
}

/** Each key has its own event, and other changes wait meanwhile, so their number is bounded. */
export async function revokeKeysOf(draft: ChangeDraft, tenantId: string): Promise<void> {
  const { tx, now } = draft;
  const where = { tenantId, ...LIVE_KEYS };
  const take = MAX_KEYS_REVOKED_WITH_TENANT + 1;
  const keys = await tx.key.findMany({ where, include: WITH_NAMES, take });
  if (keys.length === take) {
    throw new ProblemError(
      'tenant_has_keys',
      `At most ${MAX_KEYS_REVOKED_WITH_TENANT} keys are revoked with their tenant. Revoke them from its list of keys first.`,
    );
  }
  const revoked = { status: 'revoked', updatedAt: now };
  await tx.key.updateMany({ where, data: { ...revoked, version: { increment: 1 } } });
  for (const key of keys) {
    const after = showKey({ ...key, ...revoked, version: key.version + 1 }, now);
    draft.audit(auditEntry('key.revoked', { before: showKey(key, now), after }));
  }
}

/** Deletes tenants with all that is their own. Rows that usage names, or that late costs need, stay. */
export async function removeTenants(draft: ChangeDraft, ids: string[]): Promise<void> {
  const { tx, now } = draft;
  await refuseLiveKeys(tx, ids);

  const where = { tenantId: { in: ids } };
  const marked = {
    where: { ...where, deletedAt: null },
    data: { deletedAt: now },
    select: { id: true },
  } as const;
  const keys = await tx.key.updateManyAndReturn(marked);
  const plans = await tx.plan.updateManyAndReturn(marked);
  const tokens = await tx.accessToken.findMany({ where, select: { id: true } });
  await tx.accessToken.deleteMany({ where });
  await tx.operator.deleteMany({ where });
  await tx.webhook.deleteMany({ where });
  await tx.$executeRaw`UPDATE tenants SET former_external_id = external_id WHERE id = ANY (${ids})`;
  await tx.tenant.updateMany({
    where: { id: { in: ids } },
    data: { deletedAt: now, externalId: null },
  });

  for (const id of ids) draft.touch(id);
  for (const { id } of [...keys, ...plans, ...tokens]) draft.touch(id);
}
