import type { WebhookEvent } from '@weir/contracts';
import { exactJson } from '../../platform/http/exact-json';
import { newId } from '../../platform/ids';
import type { WebhookDelivery } from '../../platform/prisma/client';

export interface Occurrence {
  type: WebhookEvent;
  tenantId: string | null;
  data: object;
}

export interface Subscriber {
  id: string;
  events: string[];
  /** Null hears of every tenant. */
  tenantId: string | null;
}

export function hears(subscriber: Subscriber, { type, tenantId }: Occurrence): boolean {
  return subscriber.events.includes(type) && (subscriber.tenantId ?? tenantId) === tenantId;
}

/** The tenants that someone would hear of; null for all. */
export function tenantsHeard(subscribers: Subscriber[]): string[] | null {
  const tenantIds = subscribers.map(({ tenantId }) => tenantId);
  return tenantIds.includes(null) ? null : (tenantIds as string[]);
}

export function newDelivery(
  webhookId: string,
  { type, data }: { type: string; data: object },
  now: Date,
): Pick<WebhookDelivery, 'id' | 'webhookId' | 'event' | 'payload' | 'createdAt'> {
  const payload = exactJson({ type, timestamp: now.toISOString(), data });
  return { id: newId('msg'), webhookId, event: type, payload, createdAt: now };
}
