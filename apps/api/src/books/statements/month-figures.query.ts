import type { Span } from '@weir/engine';
import type { Transaction } from '../../platform/postgres/database';
import { quarterOf, type Sql, sql, times } from '../../platform/postgres/sql';
import { PRICE_MISSING } from '../usage/dimensions';
import { IS_CALL } from '../usage/reports/filters.sql';
import type { Sum } from './statement.view';
import { calendarOf, type TenantMonth } from './tenant-months';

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

const FAR_MS = Date.parse('9999-01-01');

/** A month's calls are its usage up to `usageEndMs`, and `sign` times what is booked for `booked`. */
interface Sources {
  usageEndMs: number;
  booked: Span;
  sign: number;
}

/**
 * Usage cannot be split at a restart. So a tenant's months are booked on their own from its first
 * restart, and the month that this ends has all the usage that they do not.
 */
function sourcesOf(month: TenantMonth): Sources {
  const [restartMs = Infinity] = calendarOf(month.tenant).restartsMs;
  if (month.endMs < restartMs) return { usageEndMs: month.endMs, booked: month, sign: 0 };
  if (month.endMs > restartMs) return { usageEndMs: month.startMs, booked: month, sign: 1 };
  return { usageEndMs: FAR_MS, booked: { startMs: restartMs, endMs: FAR_MS }, sign: -1 };
}

/**
 * The figures of some months, in their order. A month's usage is its days, the
 * minutes of the quarter-hour that they lack, and what compaction has yet to move.
 */
export function readFigures(tx: Transaction, months: TenantMonth[]): Promise<MonthFigures[]> {
  const tenantIds = months.map(({ tenant }) => tenant.id);
  const ofMonth = sql`tenant_id = m.tenant_id AND start >= m.start AND start < m.usage_finish`;
  const sources = months.map(sourcesOf);
  const ofSources = sql`tenant_id = m.tenant_id AND sign <> 0
    AND month_start >= booked_start AND month_start < booked_finish`;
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
      ${times(months.map(({ endMs }) => endMs))},
      ${times(sources.map(({ usageEndMs }) => usageEndMs))},
      ${times(sources.map(({ booked }) => booked.startMs))},
      ${times(sources.map(({ booked }) => booked.endMs))},
      ${sources.map(({ sign }) => sign)}::int[]
    ) WITH ORDINALITY AS m (tenant_id, start, finish, usage_finish, booked_start, booked_finish, sign, place)
    LEFT JOIN (SELECT tenant_id, start AS open_start FROM open_months) open USING (tenant_id),
    LATERAL (
      WITH calls AS (
        SELECT code, '' AS budget, meter, calls, cost AS amount FROM usage_days
        WHERE level = 'tenant' AND key_id = '' AND ${ofMonth}
        UNION ALL SELECT code, '', meter, calls, cost FROM recent WHERE ${ofMonth}
        UNION ALL SELECT 'ok', '', meter, 0, sign * amount FROM month_sums
        WHERE budget = '' AND ${ofSources}
        UNION ALL SELECT unnest(ARRAY['ok', 'refused', ${PRICE_MISSING}::text]), '', '',
          sign * unnest(ARRAY[allowed, rejected, unpriced]), 0
        FROM month_calls WHERE ${ofSources})
      SELECT coalesce(sum(calls) FILTER (WHERE code = 'ok'), 0)::text AS allowed,
        coalesce(sum(calls) FILTER (WHERE code <> 'ok'), 0)::text AS rejected,
        (SELECT nullif(sum(calls), 0)::text FROM calls WHERE code = ${PRICE_MISSING}) AS unpriced,
        ${sumsIn(sql`calls WHERE code = 'ok'`)} AS cost
      FROM calls WHERE ${IS_CALL}) reported
    ORDER BY place`);
}
