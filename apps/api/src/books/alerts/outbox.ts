import { type Condition, type Labels, meets, type WebhookEvent } from '@weir/contracts';
import { exactJson } from '../../platform/http/exact-json';
import { newId } from '../../platform/ids';
import type { Transaction } from '../../platform/postgres/database';
import { type Sql, sql, time } from '../../platform/postgres/sql';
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

export interface Notification<Event extends Occurrence = Occurrence> {
  occurrence: Event;
  webhookId: string;
}

function wants(subscriber: Subscriber, occurrence: Occurrence): boolean {
  const { type, tenantId, keyLabels } = occurrence;
  const { labels } = occurrence.data as { labels?: Labels };
  return (
    subscriber.events.includes(type) &&
    (subscriber.tenantId ?? tenantId) === tenantId &&
    (!subscriber.when || meets({ ...labels, ...keyLabels }, subscriber.when as Condition))
  );
}

export function notificationsOf<Event extends Occurrence>(
  occurrences: Event[],
  subscribers: Subscriber[],
): Notification<Event>[] {
  return occurrences.flatMap((occurrence) =>
    subscribers
      .filter((subscriber) => wants(subscriber, occurrence))
      .map(({ id }) => ({ occurrence, webhookId: id })),
  );
}

function payloadOf({ type, data }: { type: string; data: object }, now: Date): string {
  return exactJson({ type, timestamp: now.toISOString(), data });
}

export function newDelivery(
  webhookId: string,
  event: { type: string; data: object },
  now: Date,
): Pick<WebhookDelivery, 'id' | 'webhookId' | 'event' | 'payload' | 'createdAt'> {
  const payload = payloadOf(event, now);
  return { id: newId('msg'), webhookId, event: event.type, payload, createdAt: now };
}

/** A payload can be a megabyte, so it is made and sent once, however many webhooks want it. */
export function queueing(notifications: Notification[], now: Date): Sql {
  const distinct = [...new Set(notifications.map(({ occurrence }) => occurrence))];
  const lines = new Map(distinct.map((occurrence, at) => [occurrence, at + 1]));
  const payloads = distinct.map((occurrence) => payloadOf(occurrence, now)).join('\n');
  const deliveries = notifications.map(({ occurrence, webhookId }) => ({
    id: newId('msg'),
    webhookId,
    event: occurrence.type,
    line: lines.get(occurrence),
  }));
  return sql`
    INSERT INTO webhook_deliveries (id, webhook_id, event, payload, created_at, next_attempt_at)
    SELECT id, "webhookId", event, payload, ${time(+now)}, ${time(+now)}
    FROM json_to_recordset(${JSON.stringify(deliveries)}::text::json)
      AS sent (id text, "webhookId" text, event text, line bigint)
    JOIN string_to_table(${payloads}, chr(10)) WITH ORDINALITY AS payloads (payload, line) USING (line)`;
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
  const notifications = notificationsOf(occurrences, subscribers);
  if (notifications.length > 0) await tx.$executeRaw(queueing(notifications, now));
}
