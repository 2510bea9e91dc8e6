import { DAY_MS, type Labels } from '@weir/contracts';
import type { Pool } from 'pg';
import type { Alert } from './raise';

const NOTICE_MS = 7 * DAY_MS;
const KEYS_PER_PAGE = 2000;

interface ExpiringKey {
  alertId: string;
  id: string;
  externalId: string | null;
  tenantId: string;
  tenantExternalId: string | null;
  expiresAt: Date;
  keyLabels: Labels | null;
}

function alertOf({ alertId, externalId, tenantExternalId, keyLabels, ...key }: ExpiringKey): Alert {
  const { tenantId, expiresAt } = key;
  const data = {
    ...key,
    externalId: externalId ?? undefined,
    tenantExternalId: tenantExternalId ?? undefined,
  };
  return { id: alertId, type: 'key.expiring', tenantId, expiresAt, data, keyLabels };
}

/** Active keys that expire within a week, and of which some webhook is yet to hear. */
export async function* expiryAlerts(pool: Pool, nowMs: number): AsyncGenerator<Alert[]> {
  let keys: ExpiringKey[] = [];
  do {
    ({ rows: keys } = await pool.query<ExpiringKey>(
      `SELECT "alertId", keys.id, keys.name, keys.external_id AS "externalId", hint, keys.labels AS "keyLabels",
         tenant_id AS "tenantId", tenants.name AS "tenantName",
         tenants.external_id AS "tenantExternalId", expires_at AS "expiresAt"
       FROM keys JOIN tenants ON tenants.id = tenant_id,
         concat_ws('/', 'key.expiring', keys.id, extract(epoch FROM expires_at)) AS "alertId"
       WHERE expires_at > $1 AND expires_at <= $2 AND keys.id > $3
         AND keys.status = 'active' AND keys.deleted_at IS NULL
         AND EXISTS (
           SELECT FROM webhooks hook
           WHERE hook.status = 'active' AND 'key.expiring' = ANY (events)
             AND (hook.tenant_id IS NULL OR hook.tenant_id = keys.tenant_id)
             AND NOT EXISTS (SELECT FROM alerts WHERE id = "alertId" || ' ' || hook.id))
       ORDER BY keys.id LIMIT ${KEYS_PER_PAGE}`,
      [new Date(nowMs), new Date(nowMs + NOTICE_MS), keys.at(-1)?.id ?? ''],
    ));
    yield keys.map(alertOf);
  } while (keys.length === KEYS_PER_PAGE);
}
