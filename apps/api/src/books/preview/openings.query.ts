import type pg from 'pg';
import { raw, rowsOf, sql, time } from '../../platform/postgres/sql';
import { MAY_ROLL_OVER } from '../../sync/rolled-totals';
import type { Coverage } from '../usage/reports/coverage';
import { withFacts } from '../usage/reports/facts.sql';
import type { OwnerBooks } from './openings';

/** By owner: its budgets' totals, and what it has been charged since the replay starts. */
export async function readBooks(
  client: pg.ClientBase,
  coverage: Coverage,
  tenantIds: string[],
  ownerIds: string[],
): Promise<Map<string, OwnerBooks>> {
  const rows = await rowsOf<OwnerBooks & { id: string }>(
    client,
    sql`${withFacts(coverage, 'key', 'day')}, totals AS (
        SELECT owner_id AS id, json_agg(json_build_object('ownerId', owner_id, 'balanceId', balance_id,
          'periodEndMs', period_end, 'used', used, 'granted', granted, 'carry', carry, 'rolled', rolled,
          'isRecent', updated_at >= ${time(coverage.windows[0]!.startMs)})
          ORDER BY balance_id, period_end) AS totals
        FROM budget_totals WHERE owner_id = ANY (${ownerIds}) AND labels IS NULL
          AND (period_end > ${coverage.windows[0]!.startMs} OR ${raw(MAY_ROLL_OVER)})
        GROUP BY owner_id
      ), charges AS (
        SELECT id, json_agg(json_build_array(meter, cost)) AS costs FROM (
          SELECT id, meter, sum(cost) AS cost FROM (
            SELECT unnest(ARRAY[key_id, tenant_id]) AS id, meter, cost FROM facts
            WHERE tenant_id = ANY (${tenantIds}) AND cost <> 0
          ) AS by_owner GROUP BY id, meter
        ) AS by_meter GROUP BY id
      )
      SELECT id, totals, coalesce(costs, '[]') AS costs FROM totals LEFT JOIN charges USING (id)`,
  );
  return new Map(rows.map((row) => [row.id, row]));
}
