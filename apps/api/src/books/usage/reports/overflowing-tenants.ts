import { MAX_NAMED_METERS } from '@weir/contracts';
import type pg from 'pg';
import { rowsOf, sql } from '../../../platform/postgres/sql';
import { BUILT_IN_METERS, countedMeters, namedMeters } from '../meter-names';
import type { Coverage } from './coverage';
import { withFacts } from './facts.sql';

/**
 * Old usage may have any number of meters. For the tenants that have too many in a report,
 * these are the ones that would have kept their names.
 */
export async function findOverflowingTenants(
  client: pg.ClientBase,
  coverage: Coverage,
): Promise<Coverage['namedMeters']> {
  const rows = await rowsOf<{ tenantId: string; earliest: string[] }>(
    client,
    sql`${withFacts(coverage, 'tenant', 'day')}, used AS (
        SELECT tenant_id, meter, min(start) AS first_used FROM facts
        WHERE meter <> ALL (${BUILT_IN_METERS}) GROUP BY tenant_id, meter
      )
      SELECT tenant_id AS "tenantId",
        (array_agg(meter ORDER BY first_used, meter))[:${MAX_NAMED_METERS}::int] AS earliest
      FROM used GROUP BY tenant_id HAVING count(*) > ${MAX_NAMED_METERS}`,
  );
  if (rows.length === 0) return undefined;

  const named = await namedMeters(
    client,
    rows.map(({ tenantId }) => tenantId),
  );
  const metersByTenant = new Map<string, string[]>();
  for (const { tenantId, earliest } of rows) {
    const first = [...new Set([...named.get(tenantId)!, ...earliest])].slice(0, MAX_NAMED_METERS);
    const counted = await countedMeters(client, tenantId);
    metersByTenant.set(tenantId, [
      ...BUILT_IN_METERS,
      ...first,
      ...named.get(tenantId)!,
      ...counted,
    ]);
  }
  return metersByTenant;
}
