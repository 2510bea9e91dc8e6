import type { Condition, Delivery, Maker, Webhook, WebhookEvent } from '@weir/contracts';
import type { WITH_TENANT } from '../../access/ownership';
import type { AuditEntry } from '../../catalog/changes/change-draft';
import type { Prisma, WebhookDelivery } from '../../platform/prisma/client';
import { previousSecretEnd } from './signing-secrets';

export type WebhookRow = Prisma.WebhookGetPayload<{ include: typeof WITH_TENANT }>;

export function showWebhook(row: WebhookRow): Webhook {
  return {
    id: row.id,
    externalId: row.externalId ?? undefined,
    managedBy: row.managedBy ?? undefined,
    url: row.url,
    description: row.description,
    events: row.events as WebhookEvent[],
    format: (row.format ?? undefined) as Webhook['format'],
    when: (row.when as Condition | null) ?? undefined,
    status: row.status as Webhook['status'],
    previousSecretExpiresAt: previousSecretEnd(row),
    tenantId: row.tenantId,
    tenantName: row.tenant?.name ?? null,
    createdBy: (row.createdBy as Maker | null) ?? undefined,
    version: row.version,
    createdAt: row.createdAt.toISOString(),
  };
}

/** For viewers and the audit log. Only the URL's origin: receivers put secrets of their own in every other part. */
export function showWithoutPath(row: WebhookRow): Webhook {
  return { ...showWebhook(row), url: `${new URL(row.url).origin}/…` };
}

export function webhookAudit(
  action: string,
  rows: { before?: WebhookRow; after?: WebhookRow },
): AuditEntry {
  const before = rows.before && showWithoutPath(rows.before);
  const urlChanged = rows.before && rows.before.url !== rows.after?.url;
  const after = rows.after && { ...showWithoutPath(rows.after), ...(urlChanged && { urlChanged }) };
  const { id, url, tenantId } = (after ?? before)!;
  return { action, resourceId: id, resourceName: url, tenantId, before, after };
}

export function showDelivery(row: WebhookDelivery): Delivery {
  return {
    id: row.id,
    event: row.event,
    payload: JSON.parse(row.payload) as Delivery['payload'],
    status: row.status as Delivery['status'],
    attempts: row.attempts,
    responseStatus: row.responseStatus,
    error: row.error,
    lastAttemptAt: row.lastAttemptAt?.toISOString() ?? null,
    nextAttemptAt: row.nextAttemptAt?.toISOString() ?? null,
    createdAt: row.createdAt.toISOString(),
  };
}
