import type { Maker } from './access.types';
import type { Condition, ConditionInput } from './label.types';
import type { PageQuery } from './page.types';

export type WebhookEvent =
  | 'budget.warning'
  | 'budget.exhausted'
  | 'budget.refused'
  | 'price.missing'
  | 'grant.expired'
  | 'period.closed'
  | 'tenant.plan_changed'
  | 'key.expiring'
  | 'key.created'
  | 'key.updated'
  | 'key.rotated'
  | 'key.revoked'
  | 'key.deleted'
  | 'keys.imported';

interface WebhookFields {
  url: string;
  events: WebhookEvent[];
  description?: string;
  /** Unique among its tenant's webhooks, or the platform's. */
  externalId?: string | null;
  /** Sends a sentence for a Slack channel, in place of the event. */
  format?: 'slack' | null;
  /** Only events whose balance's or key's labels match. */
  when?: ConditionInput | null;
}

export interface CreateWebhook extends WebhookFields {
  /** Only this tenant's events. */
  tenantId?: string | null;
}

export interface UpdateWebhook extends Partial<WebhookFields> {
  status?: Webhook['status'];
  version?: number;
}

export interface Webhook extends Required<Omit<CreateWebhook, 'externalId' | 'format' | 'when'>> {
  id: string;
  externalId?: string;
  /** The name of the applied file that has it. */
  managedBy?: string;
  format?: 'slack';
  when?: Condition;
  status: 'active' | 'disabled';
  /** Why the newest delivery that was tried failed, if it did. */
  lastError?: string;
  /** When the secret before the last rotation stops signing, or stopped. */
  previousSecretExpiresAt?: string;
  tenantName: string | null;
  createdBy?: Maker;
  version: number;
  createdAt: string;
}

export interface IssuedWebhook extends Webhook {
  /** Verifies deliveries, as in Standard Webhooks. Shown only now. */
  secret: string;
}

export interface DeliveryQuery extends PageQuery {
  status?: Delivery['status'];
}

export interface Delivery {
  /** Sent as `webhook-id`. */
  id: string;
  event: string;
  payload: Record<string, unknown>;
  status: 'pending' | 'delivered' | 'failed';
  attempts: number;
  responseStatus: number | null;
  error: string | null;
  lastAttemptAt: string | null;
  nextAttemptAt: string | null;
  createdAt: string;
}
