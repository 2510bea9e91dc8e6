import type { WebhookEvent } from '@weir/contracts';
import { exactJson } from '../../platform/http/exact-json';
import { newId } from '../../platform/ids';
import type { Transaction } from '../../platform/postgres/database';
import type { WebhookDelivery } from '../../platform/prisma/client';

export interface Occurrence {
  type: WebhookEvent;
  tenantId: string | null;
  data: object;
}

export interface Subscriber {
  id: string;
  events: string[];
  /** Null for every tenant's events. */
  tenantId: string | null;
}

export function wants(subscriber: Subscriber, { type, tenantId }: Occurrence): boolean {
  return subscriber.events.includes(type) && (subscriber.tenantId ?? tenantId) === tenantId;
}

export function newDelivery(
  webhookId: string,
  { type, data }: { type: string; data: object },
  now: Date,
): Pick<WebhookDelivery, 'id' | 'webhookId' | 'event' | 'payload' | 'createdAt'> {
  const payload = exactJson({ type, timestamp: now.toISOString(), data });
  return { id: newId('msg'), webhookId, event: type, payload, createdAt: now };
}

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
      .filter((subscriber) => wants(subscriber, occurrence))
      .map(({ id }) => ({ ...newDelivery(id, occurrence, now), nextAttemptAt: now })),
  );
  if (data.length > 0) await tx.webhookDelivery.createMany({ data });
}
