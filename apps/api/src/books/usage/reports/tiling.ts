import { DAY_MS } from '@weir/contracts';
import { covers, type Span } from '@weir/engine';
import {
  ceilTo,
  floorTo,
  HOUR_MS,
  MINUTE_MS,
  QUARTER_MS,
  stepsIn,
} from '../../../platform/time/units';
import { QUARTERS_KEPT_MS } from '../storage/horizon';
import { type Coverage, envelopeOf, type Window } from './coverage';

/** The coarsest rows that will do, where finer ones are still kept. */
export type Grain = 'minute' | 'quarter' | 'day';

/** The part of a window that is read in days. Today's row has what closed quarter-hours have. */
function wholeDays({ calendar, startMs, endMs }: Window, beforeMs: number, closedMs: number): Span {
  const untilMs = Math.min(endMs, beforeMs);
  if (untilMs <= startMs) return { startMs, endMs: startMs };
  const firstMs = calendar.dayAt(startMs - 1).endMs;
  const lastMs = untilMs >= closedMs ? closedMs : calendar.dayAt(untilMs).startMs;
  return firstMs < lastMs ? { startMs: firstMs, endMs: lastMs } : { startMs, endMs: startMs };
}

/** Quarter-hours are read from the start of the day in which they begin to be promised. */
const oldestQuarterMs = ({ quartersFromMs }: Coverage): number => quartersFromMs - 2 * DAY_MS;

/** The starts of the quarter-hours, and of the minutes around them, that make up a range. */
function startsToRead(coverage: Coverage, grain: Grain): Record<1 | 15, number[]> {
  const { windows, movedThroughMs } = coverage;
  const range = envelopeOf(windows);
  const endMs = Math.min(range.endMs, movedThroughMs);
  const minutesFromMs = grain === 'minute' ? Math.min(endMs, coverage.minutesFromMs) : endMs;
  const firstQuarterMs = ceilTo(QUARTER_MS, range.startMs);
  const quartersEndMs = Math.max(firstQuarterMs, floorTo(QUARTER_MS, minutesFromMs));
  return {
    1: [
      ...stepsIn(MINUTE_MS, range.startMs, Math.min(firstQuarterMs, endMs)),
      ...stepsIn(MINUTE_MS, quartersEndMs, endMs),
    ],
    15: stepsIn(QUARTER_MS, Math.max(firstQuarterMs, oldestQuarterMs(coverage)), quartersEndMs),
  };
}

/** Rollups of one length, and whether every tenant's window has them. */
export interface RollupRead {
  minutes: number;
  forAll: boolean;
  startsMs: number[];
}

export interface Tiling {
  /** For each window, the part that is read in days. */
  days: Span[];
  rollups: RollupRead[];
}

/** Which stored rows make up a report, each moment of each window in exactly one. */
export function tile(coverage: Coverage, grain: Grain): Tiling {
  const { windows, quartersFromMs, movedThroughMs } = coverage;
  const daysBeforeMs = grain === 'day' ? Infinity : quartersFromMs;
  const closedMs = floorTo(QUARTER_MS, movedThroughMs);
  const days = windows.map((window) => wholeDays(window, daysBeforeMs, closedMs));
  const wantedBy = (atMs: number): boolean[] =>
    windows.map((window, index) => covers(window, atMs) && !covers(days[index]!, atMs));

  const starts = startsToRead(coverage, grain);
  const quarters = new Set(starts[15].filter((atMs) => wantedBy(atMs).includes(true)));
  const hours: number[] = [];
  for (const atMs of grain === 'day' ? [...quarters] : []) {
    if (atMs % HOUR_MS !== 0) continue;
    const parts = stepsIn(QUARTER_MS, atMs, atMs + HOUR_MS);
    const wanted = wantedBy(atMs).join();
    if (!parts.every((part) => quarters.has(part) && wantedBy(part).join() === wanted)) continue;
    hours.push(atMs);
    for (const part of parts) quarters.delete(part);
  }

  const reads = (minutes: number, startsMs: number[]): RollupRead[] =>
    [true, false].map((forAll) => ({
      minutes,
      forAll,
      startsMs: startsMs.filter((atMs) => wantedBy(atMs).every(Boolean) === forAll),
    }));
  const rollups = [...reads(1, starts[1]), ...reads(15, [...quarters]), ...reads(60, hours)];
  return { days, rollups: rollups.filter(({ startsMs }) => startsMs.length > 0) };
}

/** The same for labels, whose days and quarter-hours both have all that has been moved. */
export function tileLabels(
  coverage: Coverage,
  grain: Grain,
): { days: Span[]; quartersMs: number[] } {
  const { windows, quartersFromMs } = coverage;
  const daysBeforeMs = grain === 'day' ? Infinity : quartersFromMs;
  const days = windows.map((window) => wholeDays(window, daysBeforeMs, Infinity));
  // A range may end in the far future, where nothing is stored yet.
  const newestMs = quartersFromMs + QUARTERS_KEPT_MS + DAY_MS;
  const quartersMs = new Set<number>();
  windows.forEach(({ startMs, endMs }, index) => {
    const add = (fromMs: number, toMs: number): void => {
      const steps = stepsIn(
        QUARTER_MS,
        Math.max(fromMs, oldestQuarterMs(coverage)),
        Math.min(toMs, newestMs),
      );
      for (const atMs of steps) quartersMs.add(atMs);
    };
    add(startMs, days[index]!.startMs);
    add(days[index]!.endMs, endMs);
  });
  return { days, quartersMs: [...quartersMs] };
}
