import { join, raw, type Sql, sql } from '../../../platform/postgres/sql';
import { labelFacts } from '../../labels/label-facts.sql';
import type { Coverage } from './coverage';
import { withFacts } from './facts.sql';
import { hasLabels } from './filters.sql';
import { detailOf, type Grouping } from './groupings';
import { type Layout, measureColumn } from './layouts.sql';

const NO_LABEL = sql`''::text`;

export const idColumn = (place: number): Sql => raw(`id${place}`);

/** The columns that tell groups apart. */
export function groupColumns(groupings: Grouping[]): Sql[] {
  const ids = groupings.map((_, place) => idColumn(place));
  return detailOf(groupings) === 'platform' ? ids : [...ids, sql`tenant_id`];
}

/** Ends with the common table expression `sums`: the groups' columns, and the layout's. */
export function withSums(
  coverage: Coverage,
  groupings: Grouping[],
  { rowsBy, measures }: Pick<Layout, 'rowsBy' | 'measures'>,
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
  return sql`${withAll}, ${labelFacts(coverage, 'day', sql`true`)},
    labelled AS MATERIALIZED (${labelled}), sums AS (
      SELECT * FROM labelled WHERE ${hasAny}
      UNION ALL SELECT ${join(keys)}, ${join(columns.map((column) => sql`sum(${column})`))} FROM (
        ${all} UNION ALL
        SELECT ${join(withoutLabels(keys))}, ${join(columns.map((column) => sql`-${column}`))}
        FROM labelled WHERE ${hasAny}
      ) rest GROUP BY ${join(keys)})`;
}
