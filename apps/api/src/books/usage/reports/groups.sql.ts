import type { UsageQuery } from '@weir/contracts';
import { empty, join, raw, type Sql, sql } from '../../../platform/postgres/sql';
import { labelFacts } from '../../labels/label-facts.sql';
import type { Coverage } from './coverage';
import { withFacts } from './facts.sql';
import { hasLabels, IS_CALL, IS_SHADOW } from './filters.sql';
import { countsEachLimit, detailOf, type Grouping, groupingsOf } from './groupings';
import { type Layout, layoutFor, measureColumn, SUM_OF_CALLS } from './layouts.sql';
import type { Cell } from './totals';

const NO_LABEL = sql`''::text`;

const idColumn = (place: number): Sql => raw(`id${place}`);

/** The columns that tell groups apart. */
function groupColumns(groupings: Grouping[]): Sql[] {
  const ids = groupings.map((_, place) => idColumn(place));
  return detailOf(groupings) === 'platform' ? ids : [...ids, sql`tenant_id`];
}

/** Ends with the common table expression `sums`: the groups' columns, and the layout's. */
function withSums(
  coverage: Coverage,
  groupings: Grouping[],
  { rowsBy, measures }: Pick<Layout, 'rowsBy' | 'measures'>,
  labelWidth?: number,
): Sql {
  const keys = [...groupColumns(groupings), ...rowsBy];
  const columns = measures.map((_, place) => measureColumn(place));
  const withoutLabels = (values: Sql[]): Sql[] =>
    values.map((value, place) => (groupings[place]?.label ? NO_LABEL : value));
  const named = (values: Sql[], names: Sql[]): Sql =>
    join(values.map((value, place) => sql`${value} AS ${names[place]}`));
  const sumsOf = (facts: Sql, ids: Sql[]): Sql =>
    sql`SELECT ${join(keys)}, ${named(measures, columns)}
      FROM (SELECT ${named(ids, keys)}, * FROM ${facts}) placed GROUP BY ${join(keys)}`;

  const ids = groupings.map(({ id }) => id);
  const withAll = withFacts(coverage, detailOf(groupings), 'day');
  const all = sumsOf(sql`facts`, withoutLabels(ids));
  const labelled = sumsOf(sql`label_facts`, ids);
  if (coverage.labels) {
    return sql`${withAll}, ${labelFacts(coverage, 'day', hasLabels(coverage.labels))},
      sums AS (${labelled})`;
  }
  const labelIds = groupings.flatMap(({ label }, place) => (label ? [idColumn(place)] : []));
  if (labelIds.length === 0) return sql`${withAll}, sums AS (${all})`;

  // Calls without the labels are not all in the tables of labels, so they are what the totals leave.
  const hasAny = join(
    labelIds.map((id) => sql`${id} IS DISTINCT FROM ''`),
    ' OR ',
  );
  return sql`${withAll}, ${labelFacts(coverage, 'day', sql`true`, labelWidth)},
    labelled AS MATERIALIZED (${labelled}), sums AS (
      SELECT * FROM labelled WHERE ${hasAny}
      UNION ALL SELECT ${join(keys)}, ${join(columns.map((column) => sql`sum(${column})`))} FROM (
        ${all} UNION ALL
        SELECT ${join(withoutLabels(keys))}, ${join(columns.map((column) => sql`-${column}`))}
        FROM labelled WHERE ${hasAny}
      ) rest GROUP BY ${join(keys)})`;
}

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

function idAndName({ table }: Grouping, place: number): Sql {
  const id = idColumn(place);
  if (!table) return sql`${id}, NULL`;
  return sql`${id}, (SELECT json_build_array(name, external_id) FROM ${table} WHERE id = ${id})`;
}

/** Selects the report's groups in order, with the columns of `GroupRow`. */
export function selectGroups(
  coverage: Coverage,
  query: UsageQuery,
  kinds: Cell[],
  labelWidth?: number,
): Sql {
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

  return sql`${withSums(coverage, groupings, { rowsBy, measures: [...measures, ...ranks] }, labelWidth)},
    groups AS MATERIALIZED (
      SELECT * FROM (${groups} OFFSET 0) g WHERE cells IS NOT NULL
      ${query.top ? sql`ORDER BY ${order} LIMIT ${query.top}` : empty}
    )
    SELECT (SELECT count(*)::int FROM groups), cells,
      ${hasTenant ? sql`t.id, t.name, t.external_id, place` : sql`NULL, NULL, NULL, NULL`},
      ${join(groupings.map(idAndName))}
    FROM groups g
      ${hasTenant ? sql`JOIN windows USING (tenant_id) LEFT JOIN tenants t ON t.id = g.tenant_id` : empty}
    ORDER BY ${order}`;
}
