import { type Condition, type Labels, meets, type WebhookEvent } from '@weir/contracts';
import { exactJson } from '../../platform/http/exact-json';
import { newId } from '../../platform/ids';
import type { Transaction } from '../../platform/postgres/database';
import type { WebhookDelivery } from '../../platform/prisma/client';

export interface Occurrence {
  type: WebhookEvent;
  tenantId: string | null;
  /** With `labels`, if it is about a balance or key that has them. */
  data: object;
  /** Of the key that it is about, where `data` does not have them. */
  keyLabels?: Labels | null;
}

export interface Subscriber {
  id: string;
  events: string[];
  /** Null for every tenant's events. */
  tenantId: string | null;
  /** A Condition, or null. */
  when: unknown;
}

export function wants(subscriber: Subscriber, occurrence: Occurrence): boolean {
  const { type, tenantId, keyLabels } = occurrence;
  const { labels } = occurrence.data as { labels?: Labels };
  return (
    subscriber.events.includes(type) &&
    (subscriber.tenantId ?? tenantId) === tenantId &&
    (!subscriber.when || meets({ ...labels, ...keyLabels }, subscriber.when as Condition))
  );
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
    select: { id: true, events: true, tenantId: true, when: true },
    orderBy: { id: 'asc' },
  });
  const data = occurrences.flatMap((occurrence) =>
    subscribers
      .filter((subscriber) => wants(subscriber, occurrence))
      .map(({ id }) => ({ ...newDelivery(id, occurrence, now), nextAttemptAt: now })),
  );
  if (data.length > 0) await tx.webhookDelivery.createMany({ data });
}
