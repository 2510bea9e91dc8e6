// What operators define, and may name an end user in.
import { LAPSED_GRANT_MS } from '@weir/engine';
import { ProblemError } from '../platform/http/problem';
import type { Transaction } from '../platform/postgres/database';
import { type Sql, sql, time } from '../platform/postgres/sql';
import type { Eraser } from './eraser';

export const IS_LIVE_KEY = sql`(deleted_at IS NULL AND status <> 'revoked')`;

/** Selects the ids of a tenant's own plans, and of those that it or its live keys are to follow. */
function plansInForce(tenantId: string): Sql {
  return sql`SELECT id FROM plans WHERE tenant_id = ${tenantId}
    UNION SELECT unnest(ARRAY[plan_id, next_plan_id]) FROM tenants
      WHERE id = ${tenantId} AND deleted_at IS NULL
    UNION SELECT unnest(ARRAY[plan_id, next_plan_id]) FROM keys
      WHERE tenant_id = ${tenantId} AND ${IS_LIVE_KEY}`;
}

function priceListsOf(tenantId: string, plans: Sql): Sql {
  return sql`SELECT price_list_id FROM tenants WHERE id = ${tenantId}
    UNION SELECT price_list_id FROM plans WHERE id IN (${plans})`;
}

/** Of a row `v` of price_list_versions: it is the latest, or may yet price a settlement. */
function isPricing(nowMs: number): Sql {
  return sql`NOT EXISTS (SELECT FROM price_list_versions later
    WHERE later.price_list_id = v.price_list_id AND later.version > v.version
      AND later.created_at < ${time(nowMs - LAPSED_GRANT_MS)})`;
}

/** Replacing the value in one of these would change what is enforced, charged or sent. */
export async function refuseWhileNamed(
  tx: Transaction,
  tenantId: string,
  eraser: Eraser,
  nowMs: number,
): Promise<void> {
  const plans = plansInForce(tenantId);
  const candidates = await tx.$queryRaw<{ what: string; json: string }[]>`
    SELECT what, json FROM (
      SELECT 'A limit of the tenant' AS what, limits::text AS json FROM tenants
      WHERE id = ${tenantId} AND deleted_at IS NULL
      UNION ALL SELECT 'The key ' || id, jsonb_build_object('limits', limits, 'labels', labels)::text
      FROM keys WHERE tenant_id = ${tenantId} AND ${IS_LIVE_KEY}
      UNION ALL SELECT 'A limit of the plan ' || id, limits::text FROM plans
      WHERE id IN (${plans}) AND deleted_at IS NULL
      UNION ALL SELECT 'The webhook ' || id, jsonb_build_object('when', when_labels)::text FROM webhooks
      WHERE tenant_id = ${tenantId}
      UNION ALL SELECT 'The price list ' || price_list_id || ', as it was in the last 49 hours,', prices::text
      FROM price_list_versions v
      WHERE price_list_id IN (${priceListsOf(tenantId, plans)}) AND ${isPricing(nowMs)}
    ) defined WHERE ${eraser.mayBeIn(sql`json`)}`;
  const naming = candidates.find(({ json }) => eraser.from(json) !== json);
  if (!naming) return;
  const detail = `${naming.what} names this ${eraser.name}. Take it out there first.`;
  throw new ProblemError('label_in_use', detail);
}

/**
 * Selects the ids of the plans and price lists that a tenant has had, and whose past may be
 * rewritten. A shared one that may name the value today does so for other tenants.
 */
export function pastDefinitions(tenantId: string, eraser: Eraser, nowMs: number): Sql {
  const plans = sql`${plansInForce(tenantId)}
    UNION SELECT plan_id FROM usage_days WHERE level = 'tenant' AND tenant_id = ${tenantId}
    UNION SELECT plan_id FROM former_limits WHERE owner_id = ${tenantId}`;
  return sql`
    SELECT id FROM plans WHERE id IN (${plans})
      AND (tenant_id IS NOT NULL OR deleted_at IS NOT NULL OR NOT ${eraser.mayBeIn(sql`limits`)})
    UNION SELECT id FROM price_lists l WHERE id IN (${priceListsOf(tenantId, plans)}) AND NOT EXISTS (
      SELECT FROM price_list_versions v
      WHERE price_list_id = l.id AND ${isPricing(nowMs)} AND ${eraser.mayBeIn(sql`prices`)})`;
}
