import { LIVE_KEYS } from '../../access/ownership';
import type { ChangeDraft } from '../../catalog/changes/change-draft';
import { ProblemError } from '../../platform/http/problem';
import { withUse } from './plan-use';
import type { PlanSettings } from './plan.view';

async function refuseScheduled({ tx }: ChangeDraft, ids: string[]): Promise<void> {
  const nextPlanId = { in: ids };
  const select = { name: true, nextPlan: true } as const;
  const tenant = await tx.tenant.findFirst({ where: { nextPlanId, deletedAt: null }, select });
  const owner = tenant ?? (await tx.key.findFirst({ where: { nextPlanId, ...LIVE_KEYS }, select }));
  if (!owner) return;
  const { externalId, name } = owner.nextPlan!;
  throw new ProblemError(
    'plan_in_use',
    `The plan "${externalId ?? name}" is the next plan of the ${tenant ? 'tenant' : 'key'} "${owner.name}". Cancel that first.`,
  );
}

/** Deletes plans that nothing is on or due to be. Their rows are only marked, since usage names them. */
export async function removePlans(draft: ChangeDraft, plans: PlanSettings[]): Promise<void> {
  const uses = await withUse(draft.tx, undefined, plans, draft.now);
  const used = uses.find(({ keyCount, tenantCount }) => keyCount + tenantCount > 0);
  if (used) {
    const { externalId, name, keyCount, tenantCount } = used;
    throw new ProblemError(
      'plan_in_use',
      `Move what is on the plan "${externalId ?? name}" to another first. Keys: ${keyCount}, tenants: ${tenantCount}.`,
    );
  }
  const ids = plans.map(({ id }) => id);
  await refuseScheduled(draft, ids);
  await draft.tx.plan.updateMany({ where: { id: { in: ids } }, data: { deletedAt: draft.now } });
  for (const id of ids) draft.touch(id);
}
