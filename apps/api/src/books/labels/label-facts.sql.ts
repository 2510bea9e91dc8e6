import { type Sql, sql, times } from '../../platform/postgres/sql';
import type { Coverage } from '../usage/reports/coverage';
import {
  IN_WINDOW,
  OUTSIDE_DAYS,
  selectDays,
  tenantWindows,
  withFacts,
} from '../usage/reports/facts.sql';
import { andMatching, hasLabels } from '../usage/reports/filters.sql';
import { type Grain, tileLabels } from '../usage/reports/tiling';
import { DIMENSIONS } from '../usage/storage/compaction.sql';
import type { Level } from '../usage/storage/horizon';
import { CUT_MARK } from './full-days';

/** Of a fact: its day had no room for its labels, so it may have had any that it does not show. */
export const IS_CUT = sql`(labels IS NULL OR labels ? ${CUT_MARK}::text)`;

const COLUMNS = sql`u.tenant_id, key_id, ${DIMENSIONS}, calls, cost, labels`;

/**
 * The common table expressions `label_windows` and `label_facts`: every call of the report that has
 * labels, once, if it meets the condition.
 */
export function labelFacts(coverage: Coverage, grain: Grain, condition: Sql): Sql {
  const { days, quartersMs } = tileLabels(coverage, grain);
  const filters = sql`${andMatching(coverage)} AND (${condition})`;
  const fromDays = sql`SELECT start, finish, ${COLUMNS} FROM label_days u`;
  return sql`
    label_windows AS MATERIALIZED ${tenantWindows(coverage, days)}, label_facts AS (
      SELECT start, start AS finish, ${COLUMNS}
      FROM label_deltas u JOIN label_windows USING (tenant_id) WHERE ${IN_WINDOW} ${filters}
      UNION ALL ${selectDays(fromDays, sql`label_windows`, days, filters)}
      UNION ALL SELECT start, start, ${COLUMNS}
      FROM label_quarters u JOIN label_windows USING (tenant_id)
      WHERE start = ANY (${times(quartersMs)}) AND ${IN_WINDOW} AND ${OUTSIDE_DAYS} ${filters})`;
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
