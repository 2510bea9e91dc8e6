import type { Labels } from '@weir/contracts';
import type { ClientBase, Pool } from 'pg';
import type { Rest } from '../../platform/jobs/headroom';
import { rowsOf } from '../../platform/postgres/sql';
import { inTransaction } from '../../platform/postgres/transaction';
import { MINUTE_MS } from '../../platform/time/units';
import { applyErasures } from '../../sync/erasures';
import {
  type Notification,
  notificationsOf,
  type Occurrence,
  queueing,
  type Subscriber,
} from './outbox';

const ALERTS_PER_STEP = 1000;
/** An alert's labels may have been noted this long before its scan began. */
const LONGEST_WAIT_MS = 10 * MINUTE_MS;

export interface Alert extends Occurrence {
  /** Names the event, its subject and its period. */
  id: string;
  /** From then on it cannot be raised again. */
  expiresAt: Date | null;
}

interface Scan {
  beganAtMs: number;
  now: Date;
  restAfter?: Rest;
}

const idOf = ({ occurrence, webhookId }: Notification<Alert>): string =>
  `${occurrence.id} ${webhookId}`;

/** Notes that alerts were raised for webhooks, and answers those that had not been. */
async function noteRaised(
  client: ClientBase,
  notifications: Notification<Alert>[],
): Promise<Notification<Alert>[]> {
  // In one order everywhere, so that two processes cannot deadlock.
  const { rows } = await client.query<{ id: string }>(
    `INSERT INTO alerts (id, expires_at)
     SELECT id, until FROM unnest($1::text[], $2::timestamptz[], $3::text[]) AS raised (id, until, webhook_id)
     WHERE webhook_id IN (SELECT id FROM webhooks)
     ORDER BY id ON CONFLICT DO NOTHING RETURNING id`,
    [
      notifications.map(idOf),
      notifications.map(({ occurrence }) => occurrence.expiresAt?.toISOString() ?? null),
      notifications.map(({ webhookId }) => webhookId),
    ],
  );
  const fresh = new Set(rows.map(({ id }) => id));
  return notifications.filter((notification) => fresh.delete(idOf(notification)));
}

/** A key's own budget is about the key's labels, though no `per` names them. */
async function withKeyLabels(pool: Pool, alerts: Alert[]): Promise<Alert[]> {
  const keyIdOf = ({ data }: Alert): string => (data as { keyId?: string | null }).keyId ?? '';
  const { rows } = await pool.query<{ id: string; labels: Labels | null }>(
    'SELECT id, labels FROM keys WHERE id = ANY($1::text[])',
    [alerts.map(keyIdOf)],
  );
  const labels = new Map(rows.map((key) => [key.id, key.labels]));
  return alerts.map((alert) => ({ keyLabels: labels.get(keyIdOf(alert)), ...alert }));
}

/** Queues each alert for the webhooks that want it and have not had it, whoever else scans. */
export async function raise(
  pool: Pool,
  alerts: Alert[],
  subscribers: Subscriber[],
  { beganAtMs, now, restAfter }: Scan,
): Promise<void> {
  const needsLabels = subscribers.some(({ when }) => when);
  const notifications = notificationsOf(
    needsLabels ? await withKeyLabels(pool, alerts) : alerts,
    subscribers,
  );
  for (let first = 0; first < notifications.length; first += ALERTS_PER_STEP) {
    const startedAt = performance.now();
    await inTransaction(pool, async (client) => {
      const fresh = await noteRaised(client, notifications.slice(first, first + ALERTS_PER_STEP));
      if (fresh.length === 0) return;
      const labelled = fresh.map(({ occurrence: { tenantId, data } }) => ({
        tenantId: tenantId ?? '',
        beganAtMs: beganAtMs - LONGEST_WAIT_MS,
        sets: [(data as { labels?: Labels | null }).labels ?? undefined],
      }));
      await applyErasures(client, labelled);
      await rowsOf(client, queueing(fresh, now));
    });
    await restAfter?.(performance.now() - startedAt);
  }
}
