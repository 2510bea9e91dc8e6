import { enqueue, type Occurrence } from '../../books/alerts/outbox';
import { sharedCalendar } from '../../catalog/calendars';
import type { ChangeDraft } from '../../catalog/changes/change-draft';

const CHANGES_PER_STEP = 500;

export async function announcePlanChanges({ tx, planChanges, now }: ChangeDraft): Promise<void> {
  const select = { id: true, name: true, externalId: true } as const;
  for (let first = 0; first < planChanges.length; first += CHANGES_PER_STEP) {
    const changes = planChanges.slice(first, first + CHANGES_PER_STEP);
    const tenants = await tx.tenant.findMany({
      where: { id: { in: changes.map(({ tenantId }) => tenantId) } },
      select: { ...select, calendar: true },
    });
    const planIds = changes.flatMap(({ planId, previousPlanId }) => [planId, previousPlanId]);
    const plans = await tx.plan.findMany({
      where: { id: { in: planIds.filter((id) => id !== null) } },
      select,
    });
    const occurrences = changes.map(({ tenantId, planId, previousPlanId, at }): Occurrence => {
      const { name, externalId, calendar } = tenants.find(({ id }) => id === tenantId)!;
      const plan = plans.find(({ id }) => id === planId);
      const previous = plans.find(({ id }) => id === previousPlanId);
      const data = {
        tenantId,
        tenantName: name,
        externalId: externalId ?? undefined,
        planId,
        planName: plan?.name ?? null,
        planExternalId: plan?.externalId ?? undefined,
        previousPlanId,
        previousPlanName: previous?.name ?? null,
        previousPlanExternalId: previous?.externalId ?? undefined,
        at,
        restartMonth: sharedCalendar(JSON.stringify(calendar)).restartedWith(+at),
      };
      return { type: 'tenant.plan_changed', tenantId, data };
    });
    await enqueue(tx, occurrences, now);
  }
}
