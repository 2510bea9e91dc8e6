import type pg from 'pg';
import {
  andEquals,
  empty,
  join,
  raw,
  rowsOf,
  type Sql,
  sql,
  time,
  times,
} from '../../platform/postgres/sql';
import { type Coverage, envelopeOf } from '../usage/reports/coverage';
import {
  IN_WINDOW,
  OUTSIDE_DAYS,
  selectDays,
  tenantWindows,
  withFacts,
} from '../usage/reports/facts.sql';
import { andMatching, hasLabels } from '../usage/reports/filters.sql';
import { type Grain, tileLabels } from '../usage/reports/tiling';
import type { Level } from '../usage/storage/horizon';
import { CUT_MARK } from './full-days';

/** Of a fact: its day had no room for its labels, so it may have had any that it does not show. */
export const IS_CUT = sql`(labels IS NULL OR labels ? ${CUT_MARK}::text)`;

const COLUMNS = sql`set_id, outcome_id, calls, costs`;
/** Past this, a sum for each meter of each row costs more than it saves. */
const MAX_METERS_SIDE_BY_SIDE = 20;

/** The most costs that a row of the report can have. */
export async function readWidth(client: pg.ClientBase, { tenantId }: Coverage): Promise<number> {
  const [row] = await rowsOf<{ width: number }>(
    client,
    sql`SELECT 1 + coalesce(max(cardinality(meters)), 0) AS width FROM label_tenants
      WHERE true ${andEquals(sql`tenant_id`, tenantId)}`,
  );
  return row!.width;
}

/** Rows that have only numbers are summed several times as fast as facts. */
function summedOverTime(rows: Sql, width: number): Sql {
  const sums = Array.from({ length: width }, (_, at) => raw(`sum(costs[${at + 1}])`));
  return sql`SELECT NULL AS start, NULL AS finish, set_id, outcome_id,
      sum(calls::float8) AS calls, ARRAY[${join(sums)}] AS costs
    FROM (${rows}) stored GROUP BY set_id, outcome_id`;
}

/**
 * The common table expressions `label_windows` and `label_facts`: every call of the report that has
 * labels, once, if they meet the condition. With the rows' `width`, facts may have lost their times.
 */
export function labelFacts(coverage: Coverage, grain: Grain, condition: Sql, width?: number): Sql {
  const { tenantId, keyId, labels, windows } = coverage;
  const { days, quartersMs } = tileLabels(coverage, grain);
  const ofTenant = tenantId
    ? sql`AND tenant_no = (SELECT no FROM label_tenants WHERE tenant_id = ${tenantId})`
    : empty;
  const fromDays = sql`SELECT start, finish, ${COLUMNS} FROM label_days`;
  const stored = sql`
    SELECT start, start AS finish, ${COLUMNS}
    FROM label_deltas JOIN label_windows USING (tenant_no) WHERE ${IN_WINDOW}
    UNION ALL ${selectDays(fromDays, sql`label_windows USING (tenant_no)`, days, ofTenant)}
    UNION ALL SELECT start, start, ${COLUMNS}
    FROM label_quarters JOIN label_windows USING (tenant_no)
    WHERE start = ANY (${times(quartersMs)}) AND ${IN_WINDOW} AND ${OUTSIDE_DAYS} ${ofTenant}`;
  // A narrow report is better off dropping its rows first.
  const sumsFirst = width && width <= MAX_METERS_SIDE_BY_SIDE && !labels && !keyId;

  return sql`
    label_windows AS MATERIALIZED (
      SELECT w.*, no AS tenant_no
      FROM ${tenantWindows(coverage, days)} w JOIN label_tenants USING (tenant_id)
    ), outcomes AS MATERIALIZED (
      SELECT * FROM (
        SELECT o.*, tenant_id, meter || meters AS meters
        FROM label_outcomes o JOIN label_tenants ON no = tenant_no WHERE true ${ofTenant}
      ) u WHERE true ${andMatching(coverage)}
    ), label_facts AS (
      SELECT start, finish, tenant_id, key_id, plan_id, code, limit_name, limit_plan_id, plan_version,
        degraded, labels, meter, coalesce(calls, 0) AS calls, coalesce(cost, 0) AS cost
      FROM (
        SELECT start, finish, tenant_id, key_id, plan_id, code, limit_name, limit_plan_id, plan_version,
          degraded, labels, unnest(meters[:cardinality(costs)]) AS meter,
          unnest(ARRAY[calls]) AS calls, unnest(costs) AS cost
        FROM (${sumsFirst ? summedOverTime(stored, width) : stored}) usage
          JOIN outcomes ON outcomes.id = outcome_id
          JOIN (
            SELECT id, labels FROM label_sets u
            WHERE used_until > ${time(envelopeOf(windows).startMs)} ${ofTenant} AND (${condition})
          ) sets ON sets.id = set_id
      ) by_meter WHERE calls IS NOT NULL OR cost IS NOT NULL)`;
}

/**
 * The common table expression `matching_facts`: those that have the report's labels, and those that
 * might have, which are marked `overflow`.
 */
export function withMatchingFacts(coverage: Coverage, detail: Level, grain: Grain): Sql {
  if (!coverage.labels) {
    return sql`${withFacts(coverage, detail, grain)},
      matching_facts AS (SELECT *, false AS overflow FROM facts)`;
  }
  const matches = hasLabels(coverage.labels);
  const wanted = sql`${JSON.stringify(coverage.labels)}::jsonb`;
  const mightMatch = sql`${IS_CUT} AND (${wanted} || coalesce(labels, '{}')) @> ${wanted}`;
  return sql`
    WITH ${labelFacts(coverage, grain, sql`${matches} OR (${mightMatch})`)},
    matching_facts AS (
      SELECT *, (${matches}) IS NOT TRUE AS overflow, start AS first_at, start AS last_at
      FROM label_facts u)`;
}
