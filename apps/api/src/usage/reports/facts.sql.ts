import { MEASURES, OUTCOME } from '../storage/compaction.sql';
import type { Level } from '../storage/grains';
import { andEquals, type Sql, sql, time, times, unionAll } from '../storage/sql';
import { tenantCalendars } from '../storage/tenant-calendars';
import { envelopeOf } from './report-range';
import { type Coverage, type Grain, tile } from './tiling';

/**
 * The common table expressions `windows`, by tenant, and `facts`: every call of the report once,
 * in the fewest rows that have the given detail. Only days have a `finish` after their `start`.
 */
export function withFacts(coverage: Coverage, detail: Level, grain: Grain): Sql {
  const { windows, tenantId, keyId, planId } = coverage;
  const level: Level = keyId !== undefined || detail === 'key' ? 'key' : 'tenant';
  const mayUsePlatform = detail === 'platform' && tenantId === undefined && coverage.withNobody;
  const { days, rollups } = tile(coverage, grain);
  const allDays = envelopeOf(days);

  const filters = sql`${andEquals(sql`u.tenant_id`, tenantId)}
    ${andEquals(sql`key_id`, keyId ?? (level === 'tenant' ? '' : undefined))}
    ${andEquals(sql`plan_id`, planId)}`;
  const columns = sql`u.tenant_id, key_id, ${OUTCOME}, ${MEASURES}`;
  const selects = [
    sql`SELECT second AS start, second AS finish, u.tenant_id, key_id, ${OUTCOME},
        calls::int8 AS calls, cost,
        CASE WHEN calls > 0 THEN second END AS first_at,
        CASE WHEN calls > 0 THEN second END AS last_at
      FROM usage_deltas u JOIN windows USING (tenant_id)
      WHERE second >= window_start AND second < window_finish
        ${andEquals(sql`u.tenant_id`, tenantId)} ${andEquals(sql`key_id`, keyId)}
        ${andEquals(sql`plan_id`, planId)}`,
    sql`SELECT start, finish, ${columns} FROM usage_days u JOIN windows USING (tenant_id)
      WHERE level = ${level} AND start >= days_start AND start < days_finish
        AND start >= ${time(allDays.startMs)} AND start < ${time(allDays.endMs)} ${filters}`,
  ];

  for (const { minutes, forAll, startsMs } of rollups) {
    const slots = sql`minutes = ${minutes} AND start = ANY (${times(startsMs)}) ${filters}`;
    selects.push(
      forAll && mayUsePlatform
        ? sql`SELECT start, start, ${columns} FROM usage_rollups u
            WHERE level = 'platform' AND ${slots}`
        : sql`SELECT start, start, ${columns} FROM usage_rollups u JOIN windows USING (tenant_id)
            WHERE level = ${level} AND ${slots} AND start >= window_start AND start < window_finish
              AND (start < days_start OR start >= days_finish)`,
    );
  }

  return sql`
    WITH windows AS MATERIALIZED (
      SELECT tenant_id, window_start, window_finish, days_start, days_finish
      FROM ${tenantCalendars(coverage)} t JOIN unnest(
        ${windows.map(({ calendar }) => calendar.id)}::jsonb[],
        ${times(windows.map((window) => window.startMs))},
        ${times(windows.map((window) => window.endMs))},
        ${times(days.map((span) => span.startMs))},
        ${times(days.map((span) => span.endMs))}
      ) AS w (calendar, window_start, window_finish, days_start, days_finish) USING (calendar)
    ), facts AS (${unionAll(selects)})`;
}
