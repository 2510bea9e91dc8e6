import type { Pool } from 'pg';
import type { WebhookDelivery } from '../../platform/prisma/client';

const FIELDS = [
  'id',
  'responseStatus',
  'error',
  'status',
  'attempts',
  'lastAttemptAt',
  'nextAttemptAt',
] as const;

/** A delivery, as an attempt leaves it. */
export type Attempt = Pick<WebhookDelivery, (typeof FIELDS)[number]>;

/**
 * One that another process has recorded meanwhile is left as it is. The webhook is locked first, as
 * by whatever changes several of its deliveries.
 */
export async function recordAttempts(
  pool: Pool,
  webhookId: string,
  attempts: Attempt[],
): Promise<void> {
  await pool.query(
    `UPDATE webhook_deliveries AS delivery
     SET response_status = made.response_status, error = made.error, status = made.status,
       attempts = made.attempts, last_attempt_at = made.at, next_attempt_at = made.next_at
     FROM unnest($2::text[], $3::int[], $4::text[], $5::text[], $6::int[], $7::timestamptz[],
       $8::timestamptz[]) AS made (id, response_status, error, status, attempts, at, next_at)
     WHERE webhook_id = (SELECT id FROM webhooks WHERE id = $1 FOR SHARE)
       AND delivery.id = made.id AND delivery.attempts = made.attempts - 1`,
    [webhookId, ...FIELDS.map((field) => attempts.map((attempt) => attempt[field]))],
  );
}
