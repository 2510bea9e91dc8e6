import type { Span } from '@weir/engine';
import { PACKED_CELLS } from './demand-cells';
import { type Sql, sql, time, times } from './sql';
import { tenantCalendars } from './tenant-calendars';

/** What a stored row is about, besides its time, tenant and key. */
export const OUTCOME = sql`plan_id, code, limit_name, limit_plan_id, plan_version, degraded, meter`;
export const MEASURES = sql`calls, cost, first_at, last_at`;
const SUMS = sql`sum(calls)::int8 AS calls, sum(cost) AS cost,
  min(first_at) AS first_at, max(last_at) AS last_at`;
const COLUMNS = sql`level, start, tenant_id, key_id, ${OUTCOME}, ${MEASURES}`;

export function quarterOf(column: Sql): Sql {
  return sql`date_bin('15 minutes', ${column}, 'epoch')`;
}

export interface Move {
  /** Deltas before this time are moved, `maxRows` at most. */
  beforeMs: number;
  maxRows: number;
  /** The quarter-hours that this move closes. Earlier ones are closed already. */
  closing: Span;
  /** For each calendar, every day that has usage to add. */
  days: (Span & { calendarId: string })[];
  demandFromMs: number;
}

/**
 * Moves deltas into minutes and demand, and answers how many it `moved`. Minutes that lie in a
 * closed quarter-hour, late ones too, are added to quarter-hours and days.
 */
export function moveDeltas({ beforeMs, maxRows, closing, days, demandFromMs }: Move): Sql {
  const closedBefore = time(closing.endMs);
  const isClosing = sql`start >= ${time(closing.startMs)} AND start < ${closedBefore}`;
  return sql`
    WITH taken AS (
      DELETE FROM usage_deltas WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM usage_deltas WHERE second < ${time(beforeMs)} LIMIT ${maxRows}))
      RETURNING *
    ), by_key AS (
      SELECT date_bin('1 minute', second, 'epoch') AS start, tenant_id, key_id, ${OUTCOME},
        sum(calls) AS calls, sum(cost) AS cost, count(*) AS deltas, ${PACKED_CELLS} AS cells,
        min(second) FILTER (WHERE calls > 0) AS first_at,
        max(second) FILTER (WHERE calls > 0) AS last_at
      FROM taken GROUP BY 1, tenant_id, key_id, ${OUTCOME}
    ), by_tenant AS (
      SELECT start, tenant_id, ${OUTCOME}, ${SUMS} FROM by_key GROUP BY start, tenant_id, ${OUTCOME}
    ), new_minutes AS (
      INSERT INTO usage_rollups (minutes, ${COLUMNS})
      SELECT 1, 'key', start, tenant_id, key_id, ${OUTCOME}, ${MEASURES} FROM by_key
      UNION ALL SELECT 1, 'tenant', start, tenant_id, '', ${OUTCOME}, ${MEASURES} FROM by_tenant
      UNION ALL SELECT 1, 'platform', start, '', '', ${OUTCOME}, ${SUMS}
        FROM by_tenant GROUP BY start, ${OUTCOME}
      RETURNING ${COLUMNS}
    ), new_quarters AS (
      INSERT INTO usage_rollups (minutes, ${COLUMNS})
      SELECT 15, level, ${quarterOf(sql`start`)}, tenant_id, key_id, ${OUTCOME}, ${SUMS}
      FROM (
        SELECT ${COLUMNS} FROM new_minutes WHERE start < ${closedBefore}
        UNION ALL SELECT ${COLUMNS} FROM usage_rollups
        WHERE minutes = 1 AND level IN ('key', 'tenant', 'platform') AND ${isClosing}
      ) closed GROUP BY level, 3, tenant_id, key_id, ${OUTCOME}
      RETURNING ${COLUMNS}
    ), tenant_days AS MATERIALIZED (
      SELECT tenant_id, day_start, day_finish
      FROM ${tenantCalendars({ withNobody: true })} t JOIN unnest(
        ${days.map((day) => day.calendarId)}::jsonb[],
        ${times(days.map((day) => day.startMs))},
        ${times(days.map((day) => day.endMs))}
      ) AS days (calendar, day_start, day_finish) USING (calendar)
    ), new_days AS (
      INSERT INTO usage_days AS kept (finish, ${COLUMNS})
      SELECT day_finish, level, day_start, tenant_id, key_id, ${OUTCOME}, ${SUMS}
      FROM new_quarters JOIN tenant_days USING (tenant_id)
      WHERE level <> 'platform' AND start >= day_start AND start < day_finish
      GROUP BY day_finish, level, day_start, tenant_id, key_id, ${OUTCOME}
      ON CONFLICT (level, start, tenant_id, key_id, ${OUTCOME}) DO UPDATE SET
        calls = kept.calls + excluded.calls,
        cost = kept.cost + excluded.cost,
        first_at = least(kept.first_at, excluded.first_at),
        last_at = greatest(kept.last_at, excluded.last_at)
    ), demand_pieces AS (
      DELETE FROM usage_demand WHERE ${isClosing}
      RETURNING start, tenant_id, key_id, meter, cells
    ), new_demand AS (
      INSERT INTO usage_demand (start, tenant_id, key_id, meter, cells)
      SELECT start, tenant_id, key_id, meter, string_agg(cells, ''::bytea)
      FROM (
        SELECT * FROM demand_pieces
        UNION ALL SELECT ${quarterOf(sql`start`)}, tenant_id, key_id, meter, cells
        FROM by_key WHERE cells IS NOT NULL
      ) pieces WHERE start >= ${time(demandFromMs)} GROUP BY start, tenant_id, key_id, meter
    )
    SELECT coalesce(sum(deltas), 0)::int AS moved FROM by_key`;
}
