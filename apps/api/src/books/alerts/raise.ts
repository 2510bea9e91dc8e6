import type { ClientBase, Pool } from 'pg';
import { inTransaction } from '../../platform/postgres/transaction';
import { hears, newDelivery, type Occurrence, type Subscriber } from './outbox';

const ALERTS_PER_STEP = 1000;

export interface Alert extends Occurrence {
  /** Names the event, its subject and its period. */
  id: string;
  /** From then on it cannot be raised again. */
  expiresAt: Date | null;
}

interface Notification {
  alert: Alert;
  webhookId: string;
}

const idOf = ({ alert, webhookId }: Notification): string => `${alert.id} ${webhookId}`;

/** Notes that webhooks have heard of alerts, and answers those that had not. */
async function noteHeard(
  client: ClientBase,
  notifications: Notification[],
): Promise<Notification[]> {
  const columns = [
    notifications.map(({ alert }) => alert.id),
    notifications.map(({ alert }) => alert.expiresAt?.toISOString() ?? null),
  ];
  // In one order everywhere, so that two processes cannot deadlock. This row stops the first release.
  await client.query(
    `INSERT INTO alerts (id, expires_at, told_all_at)
     SELECT id, expires_at, NULL FROM unnest($1::text[], $2::timestamptz[]) AS raised (id, expires_at)
     ORDER BY id COLLATE "C" ON CONFLICT DO NOTHING`,
    columns,
  );
  const { rows } = await client.query<{ id: string }>(
    `INSERT INTO alerts (id, expires_at, told_all_at)
     SELECT alert_id || ' ' || webhook_id, until, NULL
     FROM unnest($1::text[], $2::timestamptz[], $3::text[]) AS told (alert_id, until, webhook_id)
     JOIN webhooks ON webhooks.id = webhook_id
     WHERE (SELECT told_all_at >= created_at FROM alerts WHERE id = alert_id) IS NOT TRUE
     ORDER BY 1 ON CONFLICT DO NOTHING RETURNING id`,
    [...columns, notifications.map(({ webhookId }) => webhookId)],
  );
  const fresh = new Set(rows.map(({ id }) => id));
  return notifications.filter((notification) => fresh.delete(idOf(notification)));
}

/** Queues each alert for the webhooks that want it and have not heard of it, whoever else looks. */
export async function raise(
  pool: Pool,
  alerts: Alert[],
  subscribers: Subscriber[],
  now: Date,
): Promise<void> {
  const notifications = alerts.flatMap((alert) =>
    subscribers.filter((hook) => hears(hook, alert)).map(({ id }) => ({ alert, webhookId: id })),
  );
  for (let first = 0; first < notifications.length; first += ALERTS_PER_STEP) {
    await inTransaction(pool, async (client) => {
      const fresh = await noteHeard(client, notifications.slice(first, first + ALERTS_PER_STEP));
      if (fresh.length === 0) return;
      await client.query(
        `INSERT INTO webhook_deliveries (id, webhook_id, event, payload, created_at, next_attempt_at)
         SELECT id, "webhookId", event, payload, "createdAt", "createdAt"
         FROM json_to_recordset($1::text::json)
           AS sent (id text, "webhookId" text, event text, payload text, "createdAt" timestamptz)`,
        [JSON.stringify(fresh.map(({ alert, webhookId }) => newDelivery(webhookId, alert, now)))],
      );
    });
  }
}
