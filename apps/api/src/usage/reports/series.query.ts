import type pg from 'pg';
import { iso } from '../storage/grains';
import { rowsOf, sql, times } from '../storage/sql';
import { withFacts } from './facts.sql';
import type { Interval } from './slots';
import { type Cell, CELLS, type Tally, tallyOf } from './tally';
import type { Coverage } from './tiling';

export interface Series {
  totals: Tally;
  series: (Tally & { start: string })[];
}

export async function readSeries(
  client: pg.ClientBase,
  coverage: Coverage,
  interval: Interval,
  startsMs: number[],
): Promise<Series> {
  // A tenant's day that straddles two of the report's days goes to the one with most of it.
  const at = ['day', 'month'].includes(interval) ? sql`start + (finish - start) / 2` : sql`start`;
  const rows = await rowsOf<{ slot: number; cells: Cell[] }>(
    client,
    sql`${withFacts(coverage, 'platform', interval === 'minute' ? 'minute' : 'quarter')}
      SELECT slot, ${CELLS} AS cells FROM (
        SELECT width_bucket(${at}, ${times(startsMs)}) - 1 AS slot, code, meter, degraded,
          sum(calls) AS calls, sum(cost) AS cost
        FROM facts GROUP BY 1, code, meter, degraded
      ) sums GROUP BY slot`,
  );
  const cellsBySlot = new Map(rows.map(({ slot, cells }) => [slot, cells]));
  return {
    totals: tallyOf(rows.flatMap(({ cells }) => cells)),
    series: startsMs.map((startMs, slot) => ({
      start: iso(startMs),
      ...tallyOf(cellsBySlot.get(slot) ?? []),
    })),
  };
}
