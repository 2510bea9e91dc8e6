import { DAY_MS, type UsageFilter } from '@weir/contracts';
import type { Span } from '@weir/engine';
import { MEASURES, OUTCOME } from '../storage/compaction.sql';
import {
  ceilTo,
  floorTo,
  type Level,
  MINUTE_MS,
  MINUTES_KEPT_MS,
  QUARTER_MS,
  QUARTERS_KEPT_MS,
  stepsIn,
} from '../storage/grains';
import { andEquals, type Sql, sql, time, times, unionAll } from '../storage/sql';
import { tenantCalendars, type TenantSelection } from '../storage/tenant-calendars';
import { envelopeOf, type Window } from './report-range';

/** What a report covers, as of one snapshot. */
export interface Coverage extends TenantSelection, Pick<UsageFilter, 'keyId' | 'planId'> {
  windows: Window[];
  nowMs: number;
  movedThroughMs: number;
}

/** The coarsest rows that will do, where finer ones are still kept. */
export type Grain = 'minute' | 'quarter' | 'day';

const within = (atMs: number, { startMs, endMs }: Span): boolean => startMs <= atMs && atMs < endMs;

/** The part of a window that is read in days. Today's row has what closed quarter-hours have. */
function wholeDays({ calendar, startMs, endMs }: Window, beforeMs: number, closedMs: number): Span {
  const untilMs = Math.min(endMs, beforeMs);
  if (untilMs <= startMs) return { startMs, endMs: startMs };
  const firstMs = calendar.dayAt(startMs - 1).endMs;
  const lastMs = untilMs >= closedMs ? closedMs : calendar.dayAt(untilMs).startMs;
  return firstMs < lastMs ? { startMs: firstMs, endMs: lastMs } : { startMs, endMs: startMs };
}

/** The starts of the quarter-hours, and of the minutes around them, that make up a range. */
function startsToRead(coverage: Coverage, grain: Grain): Record<1 | 15, number[]> {
  const { windows, nowMs, movedThroughMs } = coverage;
  const range = envelopeOf(windows);
  const endMs = Math.min(range.endMs, movedThroughMs);
  const minutesFromMs = grain === 'minute' ? Math.min(endMs, nowMs - MINUTES_KEPT_MS) : endMs;
  const firstQuarterMs = ceilTo(QUARTER_MS, range.startMs);
  const quartersEndMs = Math.max(firstQuarterMs, floorTo(QUARTER_MS, minutesFromMs));
  const oldestMs = nowMs - QUARTERS_KEPT_MS - 2 * DAY_MS;
  return {
    1: [
      ...stepsIn(MINUTE_MS, range.startMs, Math.min(firstQuarterMs, endMs)),
      ...stepsIn(MINUTE_MS, quartersEndMs, endMs),
    ],
    15: stepsIn(QUARTER_MS, Math.max(firstQuarterMs, oldestMs), quartersEndMs),
  };
}

/**
 * The common table expressions `windows`, by tenant, and `facts`: every call of the report once,
 * in the fewest rows that have the given detail. Only days have a `finish` after their `start`.
 */
export function withFacts(coverage: Coverage, detail: Level, grain: Grain): Sql {
  const { windows, tenantId, keyId, planId, nowMs, movedThroughMs } = coverage;
  const level: Level = keyId !== undefined || detail === 'key' ? 'key' : 'tenant';
  const mayUsePlatform = detail === 'platform' && tenantId === undefined && coverage.withNobody;
  const daysBeforeMs = grain === 'day' ? Infinity : nowMs - QUARTERS_KEPT_MS;
  const closedMs = floorTo(QUARTER_MS, movedThroughMs);
  const days = windows.map((window) => wholeDays(window, daysBeforeMs, closedMs));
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

  const starts = startsToRead(coverage, grain);
  for (const minutes of [1, 15] as const) {
    const forAll: number[] = [];
    const forSome: number[] = [];
    for (const atMs of starts[minutes]) {
      const wants = (window: Window, index: number): boolean =>
        within(atMs, window) && !within(atMs, days[index]!);
      if (mayUsePlatform && windows.every(wants)) forAll.push(atMs);
      else if (windows.some(wants)) forSome.push(atMs);
    }
    if (forAll.length > 0) {
      selects.push(sql`SELECT start, start, ${columns} FROM usage_rollups u
        WHERE minutes = ${minutes} AND level = 'platform' AND start = ANY (${times(forAll)})
          ${filters}`);
    }
    if (forSome.length > 0) {
      selects.push(sql`SELECT start, start, ${columns} FROM usage_rollups u JOIN windows USING (tenant_id)
        WHERE minutes = ${minutes} AND level = ${level} AND start = ANY (${times(forSome)})
          AND start >= window_start AND start < window_finish
          AND (start < days_start OR start >= days_finish) ${filters}`);
    }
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
