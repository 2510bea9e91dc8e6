import type { Transaction } from '../../platform/postgres/database';
import { type Sql, sql, times } from '../../platform/postgres/sql';
import { PRICE_MISSING } from '../usage/dimensions';
import { IS_CALL } from '../usage/reports/filters.sql';
import { quarterOf } from '../usage/storage/compaction.sql';
import type { Sum } from './statement.view';
import type { TenantMonth } from './tenant-months';

export interface MonthFigures {
  allowed: string;
  rejected: string;
  unpriced: string | null;
  /** As reports have it. */
  cost: Sum[];
  /** What month_sums has of the month. */
  booked: Sum[];
  /** What it has of months that are final, if this is the tenant's oldest that is not. */
  late: Sum[];
}

function sumsIn(rows: Sql): Sql {
  return sql`(
    SELECT coalesce(json_agg(sums ORDER BY budget, meter), '[]') FROM (
      SELECT budget, meter, sum(amount)::text AS amount FROM ${rows}
      GROUP BY budget, meter HAVING sum(amount) <> 0) sums)`;
}

/**
 * The figures of some months, in their order. A month is whole days, so its usage is its days, the
 * minutes of the quarter-hour that they lack, and what compaction has yet to move.
 */
export function readFigures(tx: Transaction, months: TenantMonth[]): Promise<MonthFigures[]> {
  const tenantIds = months.map(({ tenant }) => tenant.id);
  const ofMonth = sql`tenant_id = m.tenant_id AND start >= m.start AND start < m.finish`;
  const booked = (when: Sql): Sql =>
    sumsIn(sql`month_sums WHERE tenant_id = m.tenant_id AND ${when}`);
  return tx.$queryRaw(sql`
    WITH recent AS MATERIALIZED (
      SELECT tenant_id, start, code, meter, sum(calls) AS calls, sum(cost) AS cost FROM (
        SELECT tenant_id, ${quarterOf(sql`second`)} AS start, code, meter, calls, cost
        FROM usage_deltas
        UNION ALL SELECT tenant_id, ${quarterOf(sql`start`)}, code, meter, calls, cost
        FROM usage_rollups WHERE minutes = 1 AND level = 'tenant'
          AND start >= (SELECT ${quarterOf(sql`moved_through`)} FROM usage_compaction)
      ) unmoved WHERE tenant_id = ANY (${tenantIds}::text[]) GROUP BY tenant_id, start, code, meter)
    SELECT reported.*, ${booked(sql`month_start >= m.start AND month_start < m.finish`)} AS booked,
      ${booked(sql`month_start < m.start AND m.start = open_start`)} AS late
    FROM unnest(
      ${tenantIds}::text[],
      ${times(months.map(({ startMs }) => startMs))},
      ${times(months.map(({ endMs }) => endMs))}
    ) WITH ORDINALITY AS m (tenant_id, start, finish, place)
    LEFT JOIN (SELECT tenant_id, start AS open_start FROM open_months) open USING (tenant_id),
    LATERAL (
      WITH calls AS (
        SELECT code, '' AS budget, meter, calls, cost AS amount FROM usage_days
        WHERE level = 'tenant' AND key_id = '' AND ${ofMonth}
        UNION ALL SELECT code, '', meter, calls, cost FROM recent WHERE ${ofMonth})
      SELECT coalesce(sum(calls) FILTER (WHERE code = 'ok'), 0)::text AS allowed,
        coalesce(sum(calls) FILTER (WHERE code <> 'ok'), 0)::text AS rejected,
        (SELECT nullif(sum(calls), 0)::text FROM calls WHERE code = ${PRICE_MISSING}) AS unpriced,
        ${sumsIn(sql`calls WHERE code = 'ok'`)} AS cost
      FROM calls WHERE ${IS_CALL}) reported
    ORDER BY place`);
}
