import { join, raw, type Sql, sql } from '../../../platform/postgres/sql';
import { SHADOW_PREFIX } from '../dimensions';
import type { Cell } from './totals';

/** Past this, testing each fact against every kind costs more than a second round of sums. */
const MAX_KINDS_SIDE_BY_SIDE = 12;

/** How a group's facts are summed by kind, which is by code, meter and degraded. */
export interface Layout {
  /** What a group has a row for each of. If nothing, it has one row. */
  rowsBy: Sql[];
  /** Aggregates of facts, each of which can be added up again. */
  measures: Sql[];
  /** The group's cells as text, from its measures. */
  cells: Sql;
}

export const measureColumn = (place: number): Sql => raw(`m${place}`);

/** Exact for any number of calls that there can be, and several times as fast as whole numbers. */
export const SUM_OF_CALLS = sql`sum(calls::float8)`;

const ROW_FOR_EACH_KIND: Layout = {
  rowsBy: [sql`code`, sql`meter`, sql`degraded`],
  measures: [SUM_OF_CALLS, sql`sum(cost)`],
  cells: sql`string_agg(concat_ws(' ', code, meter, degraded, m0::int8, m1), ',')
    FILTER (WHERE m0 <> 0 OR m1 <> 0)`,
};

function sideBySide(kinds: Cell[]): Layout {
  const measures: Sql[] = [];
  const cells = kinds.map(([code, meter, degraded]) => {
    const measure = (sum: Sql): Sql => {
      const isKind = sql`meter = ${meter} AND code = ${code} AND degraded = ${degraded}`;
      return measureColumn(measures.push(sql`coalesce(${sum} FILTER (WHERE ${isKind}), 0)`) - 1);
    };
    const hasCalls = meter === 'permits' || code.startsWith(SHADOW_PREFIX);
    const calls = hasCalls ? measure(SUM_OF_CALLS) : sql`0`;
    const cost = code === 'ok' ? measure(sql`sum(cost)`) : sql`0`;
    const kind = `${code} ${meter} ${degraded ? 't' : 'f'} `;
    return sql`CASE WHEN ${calls} <> 0 OR ${cost} <> 0
      THEN ${kind}::text || ${calls}::int8::text || ' ' || ${cost}::text END`;
  });
  return { rowsBy: [], measures, cells: sql`nullif(concat_ws(',', ${join(cells)}), '')` };
}

/** `kinds` has a cell of each kind that the report has. */
export function layoutFor(kinds: Cell[]): Layout {
  const areFew = kinds.length > 0 && kinds.length <= MAX_KINDS_SIDE_BY_SIDE;
  return areFew ? sideBySide(kinds) : ROW_FOR_EACH_KIND;
}
