import type { Transaction } from '../platform/postgres/database';

const BELONGINGS = `
  SELECT tenant_id AS id, string_agg(count || ' ' || noun || CASE WHEN count > 1 THEN 's' ELSE '' END,
    ', ' ORDER BY noun) AS things
  FROM (
    SELECT tenant_id, noun, count(*) FROM (
      SELECT tenant_id, 'access token' AS noun FROM access_tokens
      UNION ALL SELECT tenant_id, 'operator' FROM operators
      UNION ALL SELECT tenant_id, 'webhook' FROM webhooks
      UNION ALL SELECT tenant_id, 'private plan' FROM plans WHERE deleted_at IS NULL
    ) AS owned WHERE tenant_id = ANY($1::text[]) GROUP BY tenant_id, noun
  ) AS counted GROUP BY tenant_id`;

/** What else goes with each of these tenants, by its id. */
export async function removalWarnings(
  tx: Transaction,
  tenantIds: string[],
): Promise<Map<string, string[]>> {
  const rows = await tx.$queryRawUnsafe<{ id: string; things: string }[]>(BELONGINGS, tenantIds);
  return new Map(rows.map(({ id, things }) => [id, [`Also deletes the tenant's ${things}.`]]));
}
