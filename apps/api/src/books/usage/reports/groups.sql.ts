import type { UsageQuery } from '@weir/contracts';
import { empty, join, type Sql, sql } from '../../../platform/postgres/sql';
import type { Coverage } from './coverage';
import { IS_CALL, IS_SHADOW } from './filters.sql';
import { groupColumns, idColumn, withSums } from './group-sums.sql';
import { countsEachLimit, detailOf, type Grouping, groupingsOf } from './groupings';
import { layoutFor, measureColumn, SUM_OF_CALLS } from './layouts.sql';
import type { Cell } from './totals';

const COST_PREFIX = 'cost.';

/** The aggregates that groups are ordered by, largest first. */
function ranksOf(query: UsageQuery): Sql[] {
  const { sort } = query;
  const callsIf = (condition: Sql): Sql =>
    sql`coalesce(${SUM_OF_CALLS} FILTER (WHERE ${condition}), 0)`;
  const calls = callsIf(IS_CALL);
  if (sort === 'calls') return [calls];
  if (sort === 'rejected') return [callsIf(sql`code <> 'ok' AND ${IS_CALL}`), calls];
  if (sort === 'shadowRejected') {
    return [callsIf(sql`${IS_SHADOW} AND (${countsEachLimit(query)} OR meter <> '')`), calls];
  }
  const meter = sort.slice(COST_PREFIX.length);
  return [sql`coalesce(sum(cost) FILTER (WHERE meter = ${meter}), 0)`, calls];
}

function idAndName(groupings: Grouping[], place: number): Sql {
  if (!groupings[place]) return sql`'', NULL`;
  const { table } = groupings[place];
  const id = idColumn(place);
  if (!table) return sql`${id}, NULL`;
  return sql`${id}, (SELECT json_build_array(name, external_id) FROM ${table} WHERE id = ${id})`;
}

/** Selects the report's groups in order, with the columns of `GroupRow`. */
export function selectGroups(coverage: Coverage, query: UsageQuery, kinds: Cell[]): Sql {
  const groupings = groupingsOf(query);
  const keys = groupColumns(groupings);
  const { rowsBy, measures, cells } = layoutFor(kinds);
  const ranks = ranksOf(query);
  const rankColumns = ranks.map((_, place) => measureColumn(measures.length + place));
  const groups =
    rowsBy.length === 0
      ? sql`SELECT ${join([...keys, ...rankColumns])}, ${cells} AS cells FROM sums`
      : sql`SELECT ${join([...keys, ...rankColumns.map((rank) => sql`sum(${rank}) AS ${rank}`)])},
          ${cells} AS cells FROM sums GROUP BY ${join(keys)}`;
  const order = join([
    ...rankColumns.map((rank) => sql`${rank} DESC`),
    ...keys.map((key) => sql`g.${key} COLLATE "C"`),
  ]);
  const hasTenant = detailOf(groupings) !== 'platform';

  return sql`${withSums(coverage, groupings, { rowsBy, measures: [...measures, ...ranks] })},
    groups AS MATERIALIZED (
      SELECT * FROM (${groups} OFFSET 0) g WHERE cells IS NOT NULL
      ${query.top ? sql`ORDER BY ${order} LIMIT ${query.top}` : empty}
    )
    SELECT (SELECT count(*)::int FROM groups), cells,
      ${idAndName(groupings, 0)}, ${idAndName(groupings, 1)}
      ${hasTenant ? sql`, t.id, t.name, t.external_id, place` : empty}
    FROM groups g
      ${hasTenant ? sql`JOIN windows USING (tenant_id) LEFT JOIN tenants t ON t.id = g.tenant_id` : empty}
    ORDER BY ${order}`;
}
