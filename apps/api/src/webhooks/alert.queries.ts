import type { BudgetLimit, WebhookEvent } from '@weir/contracts';
import { NEVER_MS } from '@weir/engine';
import type { Pool } from 'pg';

export const ALERT_BATCH = 2000;

/** Who listens for one event: everyone's tenants, or only these. */
export interface Audience {
  type: WebhookEvent;
  everyTenant: boolean;
  tenantIds: string[];
}

export interface BudgetCrossing {
  alertId: string;
  type: WebhookEvent;
  tenantId: string;
  tenantName: string;
  keyId: string | null;
  keyName: string | null;
  limit: BudgetLimit;
  used: number;
  quota: number;
  periodEndMs: number;
}

/**
 * Budgets of the current period, changed since `since`, that are past a threshold not yet alerted.
 * Prepaid credit has no period, so there the quota is part of the alert: a top-up arms it again.
 */
export async function findBudgetCrossings(
  pool: Pool,
  thresholds: (Audience & { percent: number })[],
  since: Date,
  now: Date,
): Promise<BudgetCrossing[]> {
  const { rows } = await pool.query<BudgetCrossing>(
    `WITH budgets AS MATERIALIZED (
       SELECT total.*, tenants.name AS tenant_name, keys.id AS key_id, keys.name AS key_name,
         jsonb_path_query_first(
           coalesce(keys.limits, tenants.limits) || coalesce(plans.limits, '[]'),
           '$[*] ? (@.name == $name)',
           jsonb_build_object('name', split_part(balance_id, ':', 1))) AS "limit"
       FROM budget_totals AS total
       JOIN tenants ON tenants.id = total.tenant_id AND tenants.deleted_at IS NULL
       LEFT JOIN keys ON keys.id = owner_id
       LEFT JOIN plans
         ON plans.id = CASE WHEN keys.id IS NULL THEN tenants.plan_id ELSE keys.plan_id END
       WHERE total.updated_at >= $2 AND period_end > $3 AND used > 0
         AND ($4 OR total.tenant_id = ANY($5))
         AND keys.deleted_at IS NULL AND keys.status IS DISTINCT FROM 'revoked'),
     crossings AS MATERIALIZED (
       SELECT concat_ws('/', type, owner_id, balance_id,
           CASE WHEN period_end = ${NEVER_MS} THEN quota ELSE period_end END) AS "alertId",
         type, tenant_id AS "tenantId", tenant_name AS "tenantName",
         key_id AS "keyId", key_name AS "keyName", "limit",
         used::float8, quota::float8, period_end::float8 AS "periodEndMs", percent
       FROM budgets,
         LATERAL (SELECT ("limit"->>'amount')::numeric + granted AS quota) AS granted_too,
         jsonb_to_recordset($1::text::jsonb)
           AS threshold(type text, percent int, "everyTenant" boolean, "tenantIds" text[])
       WHERE used * 100 >= quota * percent
         AND balance_id = concat_ws(':', "limit"->>'name', "limit"->>'meter', "limit"->>'period')
         AND ("everyTenant" OR tenant_id = ANY("tenantIds")))
     SELECT * FROM crossings
     WHERE NOT EXISTS (SELECT FROM alerts WHERE id = "alertId")
     ORDER BY percent LIMIT ${ALERT_BATCH}`,
    [
      JSON.stringify(thresholds),
      since,
      now.getTime(),
      thresholds.some(({ everyTenant }) => everyTenant),
      thresholds.flatMap(({ tenantIds }) => tenantIds),
    ],
  );
  return rows;
}

export interface ExpiringKey {
  alertId: string;
  id: string;
  name: string;
  hint: string;
  tenantId: string;
  tenantName: string;
  expiresAt: Date;
}

/** Active keys that expire after `now` and by `until`, and not yet alerted for that time. */
export async function findExpiringKeys(
  pool: Pool,
  { everyTenant, tenantIds }: Audience,
  now: Date,
  until: Date,
): Promise<ExpiringKey[]> {
  const { rows } = await pool.query<ExpiringKey>(
    `SELECT "alertId", keys.id, keys.name, hint, tenant_id AS "tenantId",
       tenants.name AS "tenantName", expires_at AS "expiresAt"
     FROM keys JOIN tenants ON tenants.id = tenant_id,
       concat_ws('/', 'key.expiring', keys.id, extract(epoch FROM expires_at)) AS "alertId"
     WHERE expires_at > $1 AND expires_at <= $2 AND ($3 OR tenant_id = ANY($4))
       AND keys.status = 'active' AND keys.deleted_at IS NULL
       AND NOT EXISTS (SELECT FROM alerts WHERE id = "alertId")
     LIMIT ${ALERT_BATCH}`,
    [now, until, everyTenant, tenantIds],
  );
  return rows;
}
