import type { Transaction } from '../../platform/postgres/database';
import { hears, newDelivery, type Occurrence } from './deliveries';

/** Queues each occurrence for the webhooks that want it. It is sent only if `tx` commits. */
export async function enqueue(
  tx: Transaction,
  occurrences: Occurrence[],
  now: Date,
): Promise<void> {
  const subscribers = await tx.webhook.findMany({
    where: {
      status: 'active',
      events: { hasSome: [...new Set(occurrences.map(({ type }) => type))] },
      OR: [{ tenantId: null }, { tenantId: { in: occurrences.flatMap((o) => o.tenantId ?? []) } }],
    },
    select: { id: true, events: true, tenantId: true },
    orderBy: { id: 'asc' },
  });
  const data = occurrences.flatMap((occurrence) =>
    subscribers
      .filter((subscriber) => hears(subscriber, occurrence))
      .map(({ id }) => ({ ...newDelivery(id, occurrence, now), nextAttemptAt: now })),
  );
  if (data.length > 0) await tx.webhookDelivery.createMany({ data });
}
