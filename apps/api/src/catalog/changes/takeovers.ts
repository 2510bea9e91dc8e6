import type { OwnerKind } from '@weir/contracts';
import { newId } from '../../platform/ids';
import { SYSTEM } from './audit-entry';
import type { ChangeDraft } from './change-draft';
import { markReplacedLinks } from './replaced-links';

const TAKEOVERS_PER_STEP = 500;

interface Takeover {
  id: string;
  name: string;
  tenantId: string;
  isDeleted: boolean;
  atMs: number;
  before: { planId: string | null };
  after: { planId: string };
}

const shown = (planId: string): string => `json_build_object('planId', ${planId},
  'planName', (SELECT name FROM plans WHERE plans.id = ${planId}))`;

const takeOver = (kind: OwnerKind): string => `
  UPDATE ${kind}s AS owner SET plan_id = due.next_plan_id, next_plan_id = NULL, next_plan_at = NULL,
    limits_edited_at = greatest(limits_edited_at, due.next_plan_at),
    ${kind === 'tenant' ? `billing_day = (calendar -> -1 -> 'billingDay')::int,` : ''}
    updated_at = due.next_plan_at, version = version + 1
  FROM (
    SELECT id, plan_id, next_plan_id, next_plan_at FROM ${kind}s
    WHERE next_plan_at <= $1::text::timestamptz AND ($2::text IS NULL OR id = $2)
    LIMIT ${TAKEOVERS_PER_STEP}
  ) AS due WHERE owner.id = due.id
  RETURNING owner.id, name, owner.${kind === 'key' ? 'tenant_id' : 'id'} AS "tenantId",
    deleted_at IS NOT NULL AS "isDeleted",
    (extract(epoch FROM due.next_plan_at) * 1000)::float8 AS "atMs",
    ${shown('due.plan_id')} AS before, ${shown('due.next_plan_id')} AS after`;

/**
 * Stores scheduled plans that have taken over, for one owner or for a step's worth, and tells how
 * many. No decision or answer changes by it. An edit does this first, and so starts from what is in force.
 */
export async function storeTakeovers(
  draft: ChangeDraft,
  kind: OwnerKind,
  { id, dueBy = draft.now }: { id?: string; dueBy?: Date } = {},
): Promise<number> {
  const { tx } = draft;
  const takeovers = await tx.$queryRawUnsafe<Takeover[]>(
    takeOver(kind),
    dueBy.toISOString(),
    id ?? null,
  );
  if (takeovers.length === 0) return 0;
  for (const { id, isDeleted, before, after, atMs } of takeovers) {
    draft.touch(id);
    if (kind === 'key' || isDeleted) continue;
    const at = new Date(atMs);
    draft.changePlan({ tenantId: id, previousPlanId: before.planId, planId: after.planId, at });
  }
  await markReplacedLinks(
    draft,
    takeovers.map((takeover) => takeover.id),
  );
  // Not through the draft, whose actor may only have happened to come first.
  await tx.auditEvent.createMany({
    data: takeovers
      .filter(({ isDeleted }) => !isDeleted)
      .map(({ id, name, tenantId, atMs, before, after }) => ({
        id: newId('evt'),
        action: `${kind}.updated`,
        actorType: SYSTEM.type,
        actorId: SYSTEM.id,
        actorName: SYSTEM.name,
        resourceId: id,
        resourceName: name,
        tenantId,
        before,
        after,
        createdAt: new Date(atMs),
      })),
  });
  return takeovers.length;
}
