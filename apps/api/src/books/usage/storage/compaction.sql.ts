import type { Span } from '@weir/engine';
import { tenantCalendars } from '../../../catalog/calendars';
import { quarterOf, type Sql, sql, time, times } from '../../../platform/postgres/sql';
import { floorTo, MINUTE_MS, QUARTER_MS } from '../../../platform/time/units';
import { PACKED_CELLS } from './demand-cells';

/** What a stored row is about, besides its time, tenant and key. */
export const DIMENSIONS = sql`plan_id, code, limit_name, limit_plan_id, plan_version, degraded, meter`;
export const MEASURES = sql`calls, cost, first_at, last_at`;
const SUMS = sql`sum(calls)::int8 AS calls, sum(cost) AS cost,
  min(first_at) AS first_at, max(last_at) AS last_at`;
/** True of every row, but lets the index be used. */
export const ANY_LEVEL = sql`level IN ('key', 'tenant', 'platform')`;
const COLUMNS = sql`level, start, tenant_id, key_id, ${DIMENSIONS}, ${MEASURES}`;

export interface Move {
  /** Deltas before this time are moved, `maxRows` at most. */
  beforeMs: number;
  maxRows: number;
  /** How far minutes were stored before this move, and will be after it. */
  advance: Span;
  /** Minutes and demand before this time have been dropped, and are not stored again. */
  minutesBeforeMs: number;
  /** For each calendar, every day that has usage to add. */
  days: (Span & { calendarId: string })[];
}

/** The slots of one length that a move closes. Earlier ones are closed already. */
export function closedBy({ advance }: Pick<Move, 'advance'>, stepMs: number): Span {
  return { startMs: floorTo(stepMs, advance.startMs), endMs: floorTo(stepMs, advance.endMs) };
}

function startsIn({ startMs, endMs }: Span): Sql {
  return sql`start >= ${time(startMs)} AND start < ${time(endMs)}`;
}

/** What closed slots of `coarse` minutes gain: their new rows, and as they close their stored ones. */
function coarsened(newRows: Sql, fine: number, coarse: number, move: Move): Sql {
  const closing = closedBy(move, coarse * MINUTE_MS);
  return sql`
    SELECT level, date_bin(${`${coarse} minutes`}::interval, start, 'epoch') AS start,
      tenant_id, key_id, ${DIMENSIONS}, ${SUMS}
    FROM (
      SELECT ${COLUMNS} FROM ${newRows} WHERE start < ${time(closing.endMs)}
      UNION ALL SELECT ${COLUMNS} FROM usage_rollups
      WHERE minutes = ${fine} AND ${ANY_LEVEL} AND ${startsIn(closing)}
    ) closed GROUP BY level, 2, tenant_id, key_id, ${DIMENSIONS}`;
}

/** Moves deltas into rollups, days and demand, and answers how many it `moved`. */
export function moveDeltas(move: Move): Sql {
  const { beforeMs, maxRows, minutesBeforeMs, days } = move;
  return sql`
    WITH taken AS (
      DELETE FROM usage_deltas WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM usage_deltas WHERE second < ${time(beforeMs)} LIMIT ${maxRows}))
      RETURNING *
    ), by_key AS (
      SELECT date_bin('1 minute', second, 'epoch') AS start, tenant_id, key_id, ${DIMENSIONS},
        sum(calls) AS calls, sum(cost) AS cost, count(*) AS deltas, ${PACKED_CELLS} AS cells,
        min(second) FILTER (WHERE calls > 0) AS first_at,
        max(second) FILTER (WHERE calls > 0) AS last_at
      FROM taken GROUP BY 1, tenant_id, key_id, ${DIMENSIONS}
    ), by_tenant AS (
      SELECT start, tenant_id, ${DIMENSIONS}, ${SUMS} FROM by_key GROUP BY start, tenant_id, ${DIMENSIONS}
    ), new_minutes (${COLUMNS}) AS (
      SELECT 'key', start, tenant_id, key_id, ${DIMENSIONS}, ${MEASURES} FROM by_key
      UNION ALL SELECT 'tenant', start, tenant_id, '', ${DIMENSIONS}, ${MEASURES} FROM by_tenant
      UNION ALL SELECT 'platform', start, '', '', ${DIMENSIONS}, ${SUMS}
        FROM by_tenant GROUP BY start, ${DIMENSIONS}
    ), new_quarters AS (${coarsened(sql`new_minutes`, 1, 15, move)}
    ), new_hours AS (${coarsened(sql`new_quarters`, 15, 60, move)}
    ), new_rollups AS (
      INSERT INTO usage_rollups (minutes, ${COLUMNS})
      SELECT 1, * FROM new_minutes WHERE start >= ${time(minutesBeforeMs)}
      UNION ALL SELECT 15, * FROM new_quarters
      UNION ALL SELECT 60, * FROM new_hours
    ), tenant_days AS MATERIALIZED (
      SELECT tenant_id, day_start, day_finish
      FROM ${tenantCalendars({ withNobody: true })} t JOIN unnest(
        ${days.map((day) => day.calendarId)}::jsonb[],
        ${times(days.map((day) => day.startMs))},
        ${times(days.map((day) => day.endMs))}
      ) AS days (calendar, day_start, day_finish) USING (calendar)
    ), new_days AS (
      INSERT INTO usage_days AS kept (finish, ${COLUMNS})
      SELECT day_finish, level, day_start, tenant_id, key_id, ${DIMENSIONS}, ${SUMS}
      FROM new_quarters JOIN tenant_days USING (tenant_id)
      WHERE level <> 'platform' AND start >= day_start AND start < day_finish
      GROUP BY day_finish, level, day_start, tenant_id, key_id, ${DIMENSIONS}
      ON CONFLICT (level, start, tenant_id, key_id, ${DIMENSIONS}) DO UPDATE SET
        calls = kept.calls + excluded.calls,
        cost = kept.cost + excluded.cost,
        first_at = least(kept.first_at, excluded.first_at),
        last_at = greatest(kept.last_at, excluded.last_at)
    ), demand_pieces AS (
      DELETE FROM usage_demand WHERE ${startsIn(closedBy(move, QUARTER_MS))}
      RETURNING start, tenant_id, key_id, meter, cells
    ), new_demand AS (
      INSERT INTO usage_demand (start, tenant_id, key_id, meter, cells)
      SELECT start, tenant_id, key_id, meter, string_agg(cells, ''::bytea)
      FROM (
        SELECT * FROM demand_pieces
        UNION ALL SELECT ${quarterOf(sql`start`)}, tenant_id, key_id, meter, cells
        FROM by_key WHERE cells IS NOT NULL
      ) pieces WHERE start >= ${time(minutesBeforeMs)}
      GROUP BY start, tenant_id, key_id, meter
    )
    SELECT coalesce(sum(deltas), 0)::int AS moved FROM by_key`;
}
