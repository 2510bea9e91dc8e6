import { OTHER_METERS } from '@weir/contracts';
import type { Span } from '@weir/engine';
import { tenantCalendars, type TenantSelection } from '../../../catalog/calendars';
import { type Sql, sql, time, times, unionAll } from '../../../platform/postgres/sql';
import { DIMENSIONS, MEASURES } from '../storage/compaction.sql';
import type { Level } from '../storage/horizon';
import { type Coverage, envelopeOf, type Window } from './coverage';
import { andMatching } from './filters.sql';
import { type Grain, tile } from './tiling';

/** Each tenant's window, its place in the list from 0, and the part of it that is read in days. */
export function tenantWindows(
  coverage: TenantSelection & Pick<Coverage, 'windows'>,
  days: Span[] = [],
): Sql {
  const { windows } = coverage;
  return sql`(
    SELECT tenant_id, window_start, window_finish, days_start, days_finish, place::int - 1 AS place
    FROM ${tenantCalendars(coverage)} t JOIN unnest(
      ${windows.map(({ calendar }) => calendar.id)}::jsonb[],
      ${times(windows.map((window) => window.startMs))},
      ${times(windows.map((window) => window.endMs))},
      ${times(days.map((span) => span.startMs))},
      ${times(days.map((span) => span.endMs))}
    ) WITH ORDINALITY AS w (calendar, window_start, window_finish, days_start, days_finish, place)
    USING (calendar))`;
}

export const IN_WINDOW = sql`start >= window_start AND start < window_finish`;
export const OUTSIDE_DAYS = sql`(start < days_start OR start >= days_finish)`;

/**
 * Selects from a table of days those that are read for their tenant. Most lie in every
 * window's days, and are spared the look at their own.
 */
export function selectDays(select: Sql, joinedWindows: Sql, days: Span[], conditions: Sql): Sql {
  const { startMs, endMs } = envelopeOf(days);
  const sharedFromMs = Math.max(...days.map((span) => span.startMs));
  const sharedToMs = Math.max(sharedFromMs, Math.min(...days.map((span) => span.endMs)));
  const between = (fromMs: number, toMs: number): Sql =>
    sql`start >= ${time(fromMs)} AND start < ${time(toMs)}`;
  return sql`${select} WHERE ${between(sharedFromMs, sharedToMs)} ${conditions}
    UNION ALL ${select} JOIN ${joinedWindows}
    WHERE (${between(startMs, sharedFromMs)} OR ${between(sharedToMs, endMs)})
      AND start >= days_start AND start < days_finish ${conditions}`;
}

function reportedMeter({ namedMeters }: Coverage): Sql {
  if (!namedMeters) return sql`meter`;
  const named = [...namedMeters].flatMap(([id, meters]) => meters.map((meter) => `${id} ${meter}`));
  return sql`CASE WHEN tenant_id <> ALL (${[...namedMeters.keys()]})
    OR tenant_id || ' ' || meter = ANY (${named}) THEN meter ELSE ${OTHER_METERS} END`;
}

/**
 * The common table expressions `windows`, by tenant, and `facts`: every call of the report once,
 * whatever its labels, in the fewest rows that have the given detail. Only days have a `finish`
 * after their `start`.
 */
export function withFacts(coverage: Coverage, detail: Level, grain: Grain): Sql {
  const { tenantId, keyId, underPlanId, namedMeters, withNobody } = coverage;
  const level: Level = keyId !== undefined || detail === 'key' ? 'key' : 'tenant';
  const mayUsePlatform =
    detail === 'platform' && withNobody && !(tenantId ?? underPlanId ?? namedMeters);
  const { days, rollups } = tile(coverage, grain);

  const filters = andMatching({ ...coverage, keyId: level === 'tenant' ? '' : keyId });
  const columns = sql`u.tenant_id, key_id, ${DIMENSIONS}, ${MEASURES}`;
  const selects = [
    sql`SELECT second AS start, second AS finish, u.tenant_id, key_id, ${DIMENSIONS},
        calls::int8 AS calls, cost,
        CASE WHEN calls > 0 THEN second END AS first_at,
        CASE WHEN calls > 0 THEN second END AS last_at
      FROM usage_deltas u JOIN windows USING (tenant_id)
      WHERE second >= window_start AND second < window_finish ${andMatching(coverage)}`,
    selectDays(
      sql`SELECT start, finish, ${columns} FROM usage_days u`,
      sql`windows USING (tenant_id)`,
      days,
      sql`AND level = ${level} ${filters}`,
    ),
  ];

  for (const { minutes, forAll, startsMs } of rollups) {
    const rows = sql`SELECT start, start, ${columns} FROM usage_rollups u`;
    const slots = sql`minutes = ${minutes} AND start = ANY (${times(startsMs)}) ${filters}`;
    selects.push(
      forAll
        ? sql`${rows} WHERE level = ${mayUsePlatform ? 'platform' : level} AND ${slots}`
        : sql`${rows} JOIN windows USING (tenant_id)
            WHERE level = ${level} AND ${slots} AND ${IN_WINDOW} AND ${OUTSIDE_DAYS}`,
    );
  }

  return sql`
    WITH windows AS MATERIALIZED ${tenantWindows(coverage, days)}, facts AS (
      SELECT start, finish, tenant_id, key_id, plan_id, code, limit_name, limit_plan_id,
        plan_version, degraded, ${reportedMeter(coverage)} AS meter, ${MEASURES}
      FROM (${unionAll(selects)}) stored)`;
}

/** The rows of `u` whose time, in `column`, is in their tenant's window. */
export function inWindows(column: Sql, tenants: TenantSelection, windows: Window[]): Sql {
  const { startMs, endMs } = envelopeOf(windows);
  const inEnvelope = sql`${column} >= ${time(startMs)} AND ${column} < ${time(endMs)}`;
  if (windows.length === 1) return inEnvelope;
  return sql`${inEnvelope} AND EXISTS (
    SELECT FROM ${tenantWindows({ ...tenants, windows })} w
    WHERE w.tenant_id = u.tenant_id AND ${column} >= window_start AND ${column} < window_finish)`;
}
