import { DAY_MS, MAX_USAGE_SLOTS, type Usage, type UsageQuery } from '@weir/contracts';
import { Calendar, type Span } from '@weir/engine';
import { invalidField } from '../../../platform/http/problem';
import { HOUR_MS, MINUTE_MS, stepsIn } from '../../../platform/time/units';
import { reportSlices } from '../../report-output';
import { envelopeOf, type Window } from './coverage';
import type { Grain } from './tiling';

export type Interval = Usage['interval'];

export interface Slots {
  interval: Interval;
  startsMs: number[];
  /** The coarsest stored rows that each lie within one slot. */
  grain: Grain;
}

const USUAL_LENGTH_MS: Record<Interval, number> = {
  minute: MINUTE_MS,
  hour: HOUR_MS,
  day: DAY_MS,
  month: 30.436875 * DAY_MS,
};

function intervalFor({ startMs, endMs }: Span): Interval {
  const lengthMs = endMs - startMs;
  if (lengthMs < 4 * HOUR_MS) return 'minute';
  if (lengthMs < 8 * DAY_MS) return 'hour';
  return lengthMs < 190 * DAY_MS ? 'day' : 'month';
}

/** When each slot of a series starts. The first may start before the range does. */
async function slotStarts(
  { startMs, endMs }: Span,
  interval: Interval,
  calendar: Calendar,
): Promise<number[]> {
  if ((endMs - startMs) / USUAL_LENGTH_MS[interval] > MAX_USAGE_SLOTS) {
    throw invalidField(
      'interval',
      `The range is longer than ${MAX_USAGE_SLOTS} ${interval}s: shorten it or choose a longer interval`,
    );
  }
  if (interval === 'minute') return stepsIn(MINUTE_MS, startMs, endMs);

  const starts: number[] = [];
  const slices = reportSlices();
  for (let atMs = startMs; atMs < endMs;) {
    const slot = calendar.periodAt(interval, atMs);
    atMs = slot.endMs;
    starts.push(slot.startMs);
    // Time zone arithmetic is slow, and decisions share this thread.
    if (slices.isSpent()) await slices.next();
  }
  return starts;
}

function grainFor(interval: Interval, windows: Window[], timeZone: string): Grain {
  if (interval === 'minute') return 'minute';
  const hasTheirDays = windows.every(({ calendar }) =>
    calendar.history.every((setting) => setting.timeZone === timeZone),
  );
  return interval !== 'hour' && hasTheirDays ? 'day' : 'quarter';
}

export async function slotsOf(
  query: UsageQuery,
  windows: Window[],
  timeZone: string,
): Promise<Slots> {
  const range = envelopeOf(windows);
  const interval = query.interval ?? intervalFor(range);
  // A CSV of groups shows no series.
  if (query.format === 'csv' && query.groupBy) {
    return { interval, startsMs: [range.startMs], grain: 'day' };
  }
  const history = windows.length === 1 ? windows[0]!.calendar.history : [];
  const startsMs = await slotStarts(range, interval, Calendar.fixed(timeZone, 1, history));
  return { interval, startsMs, grain: grainFor(interval, windows, timeZone) };
}
