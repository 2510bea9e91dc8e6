import { DAY_MS, MAX_USAGE_SLOTS, type Usage } from '@weir/contracts';
import { Calendar, type Span } from '@weir/engine';
import { setImmediate } from 'node:timers/promises';
import { invalidField } from '../../platform/problem';
import { HOUR_MS, MINUTE_MS, stepsIn } from '../storage/grains';

export type Interval = Usage['interval'];

const USUAL_LENGTH_MS: Record<Interval, number> = {
  minute: MINUTE_MS,
  hour: HOUR_MS,
  day: DAY_MS,
  month: 30.436875 * DAY_MS,
};

export function intervalFor({ startMs, endMs }: Span): Interval {
  const lengthMs = endMs - startMs;
  if (lengthMs < 4 * HOUR_MS) return 'minute';
  if (lengthMs < 8 * DAY_MS) return 'hour';
  return lengthMs < 190 * DAY_MS ? 'day' : 'month';
}

/** When each slot of a series starts. The first may start before the range does. */
export async function slotStarts(
  { startMs, endMs }: Span,
  interval: Interval,
  timeZone: string,
): Promise<number[]> {
  if ((endMs - startMs) / USUAL_LENGTH_MS[interval] > MAX_USAGE_SLOTS) {
    throw invalidField(
      'interval',
      `The range is longer than ${MAX_USAGE_SLOTS} ${interval}s: shorten it or choose a longer interval`,
    );
  }
  if (interval === 'minute') return stepsIn(MINUTE_MS, startMs, endMs);

  const calendar = Calendar.fixed(timeZone);
  const starts: number[] = [];
  for (let atMs = startMs; atMs < endMs;) {
    const slot = calendar.periodAt(interval, atMs);
    atMs = slot.endMs;
    // Time zone arithmetic is slow, and decisions share this thread.
    if (starts.push(slot.startMs) % 32 === 0) await setImmediate();
  }
  return starts;
}
