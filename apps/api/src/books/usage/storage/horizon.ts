import { DAY_MS } from '@weir/contracts';
import type pg from 'pg';
import { rowsOf, sql } from '../../../platform/postgres/sql';
import { HOUR_MS } from '../../../platform/time/units';

export const MINUTES_KEPT_MS = 48 * HOUR_MS;
export const QUARTERS_KEPT_MS = 35 * DAY_MS;
export const DEMAND_KEPT_MS = DAY_MS;

/** Rows outlast their promise a little: for clocks that differ, and for a range's partial day. */
export const MINUTES_STORED_MS = MINUTES_KEPT_MS + HOUR_MS;
export const QUARTERS_STORED_MS = QUARTERS_KEPT_MS + 2 * DAY_MS;

/** Whose usage a stored row sums. */
export type Level = 'key' | 'tenant' | 'platform';

/** How far compaction has come. */
export interface Watermarks {
  /** Minutes are stored up to here. */
  movedThroughMs: number;
  /** Rollups before these times have been dropped. */
  minutesBeforeMs: number;
  quartersBeforeMs: number;
  labelsBeforeMs: number;
}

/** From when, and until when, a report can count on each grain. */
export interface Horizon extends Pick<Watermarks, 'movedThroughMs' | 'labelsBeforeMs'> {
  minutesFromMs: number;
  quartersFromMs: number;
}

export async function readWatermarks(client: pg.ClientBase | pg.Pool): Promise<Watermarks> {
  const [row] = await rowsOf<{
    moved: Date | null;
    minutes: Date;
    quarters: Date;
    labels: Date | null;
  }>(
    client,
    sql`SELECT (SELECT moved_through FROM usage_compaction) AS moved,
        minutes_before AS minutes, quarters_before AS quarters, labels_before AS labels
      FROM usage_expiry`,
  );
  return {
    movedThroughMs: row!.moved?.getTime() ?? 0,
    minutesBeforeMs: row!.minutes.getTime(),
    quartersBeforeMs: row!.quarters.getTime(),
    labelsBeforeMs: row!.labels?.getTime() ?? -Infinity,
  };
}

/** What was dropped early, by a clock that was ahead, is read at the next coarser grain. */
export async function readHorizon(client: pg.ClientBase, nowMs: number): Promise<Horizon> {
  const { minutesBeforeMs, quartersBeforeMs, ...others } = await readWatermarks(client);
  return {
    ...others,
    minutesFromMs: Math.max(nowMs, minutesBeforeMs + MINUTES_STORED_MS) - MINUTES_KEPT_MS,
    quartersFromMs: Math.max(nowMs, quartersBeforeMs + QUARTERS_STORED_MS) - QUARTERS_KEPT_MS,
  };
}
