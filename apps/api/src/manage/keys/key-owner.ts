import { DAY_MS } from '@weir/contracts';
import type { Caller } from '../../access/caller';
import { owningTenant, requireUsablePlans } from '../../access/ownership';
import type { PlanEdit } from '../../catalog/changes/next-plan';
import { invalidField, ProblemError } from '../../platform/http/problem';
import type { Transaction } from '../../platform/postgres/database';

/** The tenant that new keys go to, having checked that it may use their plan. */
export async function tenantForKeys(
  tx: Transaction,
  caller: Caller,
  wanted: PlanEdit & { tenantId?: string },
): Promise<string> {
  const tenantId = await owningTenant(tx, caller, wanted.tenantId);
  if (tenantId === null) throw invalidField('tenantId', 'Required: every key belongs to a tenant');
  await requireUsablePlans(tx, tenantId, wanted);
  return tenantId;
}

/** A deleted key's balances can stay in Redis for this long. */
const COUNTS_DELETED_MS = 32 * DAY_MS;

/** Each key takes room in Redis, so a tenant's own credentials can make only so many. */
export async function requireRoomForKeys(
  tx: Transaction,
  { tenantId }: Caller,
  { adding, max, now }: { adding: number; max: number; now: Date },
): Promise<void> {
  if (tenantId === null || adding === 0) return;
  const OR = [{ deletedAt: null }, { deletedAt: { gt: new Date(+now - COUNTS_DELETED_MS) } }];
  if ((await tx.key.count({ where: { tenantId, OR } })) + adding <= max) return;
  throw new ProblemError(
    'too_many_keys',
    `A tenant can make at most ${max.toLocaleString('en')} keys, counting those deleted in the last 32 days.`,
  );
}
