import { MAX_NAMED_METERS } from '@weir/contracts';
import type pg from 'pg';
import { rowsOf, sql, times } from '../../../platform/postgres/sql';
import { withMatchingFacts } from '../../labels/label-facts.sql';
import { tooLarge } from '../../report-output';
import type { Coverage } from './coverage';
import type { Slots } from './slots';
import type { Cell } from './totals';

const MAX_METERS = 10_000;
const MAX_CELLS = 250_000;

/** A row without a slot is the sum of all slots. */
export interface SeriesRow {
  slot: number | null;
  overflow: boolean;
  cell: Cell;
}

export interface Series {
  totals: Cell[];
  bySlot: Cell[][];
  /** The meters that were charged in any slot, sorted. */
  meters: string[];
  /** Some calls in the overflow may have had the labels that were asked for. */
  hasOverflow: boolean;
}

/** Past the limit, there is one row more and the rest are missing. */
export function readSeriesRows(
  client: pg.ClientBase,
  coverage: Coverage,
  { interval, startsMs, grain }: Slots,
): Promise<SeriesRow[]> {
  // A tenant's day that straddles two of the report's days goes to the one with most of it.
  const at = ['day', 'month'].includes(interval) ? sql`start + (finish - start) / 2` : sql`start`;
  return rowsOf<SeriesRow>(
    client,
    sql`${withMatchingFacts(coverage, 'platform', grain)}, sums AS (
        SELECT width_bucket(${at}, ${times(startsMs)}) - 1 AS slot, overflow, code, meter, degraded,
          sum(calls) AS calls, sum(cost) AS cost
        FROM matching_facts WHERE calls <> 0 OR cost <> 0
        GROUP BY 1, overflow, code, meter, degraded
      )
      SELECT slot, overflow, json_build_array(code, meter, degraded, calls::text, cost::text) AS cell
      FROM (
        SELECT NULL::int AS slot, overflow, code, meter, degraded, sum(calls) AS calls, sum(cost) AS cost
        FROM sums GROUP BY overflow, code, meter, degraded
        UNION ALL SELECT * FROM sums
      ) cells LIMIT ${MAX_CELLS + 1}`,
  );
}

function chargedMeters(rows: SeriesRow[]): Set<string> {
  const meters = new Set<string>();
  for (const { overflow, cell } of rows) if (!overflow && cell[4] !== '0') meters.add(cell[1]);
  return meters;
}

/** Whether some tenant could have more meters in these rows than are reported by name. */
export function mayOverflow(rows: SeriesRow[]): boolean {
  return rows.length > MAX_CELLS || chargedMeters(rows).size > MAX_NAMED_METERS;
}

export function seriesOf(rows: SeriesRow[], { startsMs }: Slots): Series {
  if (rows.length > MAX_CELLS) {
    throw tooLarge(MAX_CELLS, 'figures in its series', 'Choose a longer interval, or one tenant');
  }
  const meters = chargedMeters(rows);
  if (meters.size > MAX_METERS) throw tooLarge(MAX_METERS, 'meters', 'Choose one tenant');

  const totals: Cell[] = [];
  const bySlot = startsMs.map((): Cell[] => []);
  for (const { slot, overflow, cell } of rows) {
    if (!overflow) (slot === null ? totals : bySlot[slot])?.push(cell);
  }
  const hasOverflow = rows.some(({ overflow }) => overflow);
  return { totals, bySlot, meters: [...meters].sort(), hasOverflow };
}
