import type { Usage, UsageTotals } from '@weir/contracts';
import { formatTime } from '../format/time.format';

/** A change to mark on the chart. */
export interface Edit {
  at: string;
  summary: string;
}

export interface Slot extends UsageTotals {
  start: string;
  end: string;
  unfinished: boolean;
  edits: Edit[];
}

/** `growing` says that the range runs up to the present, or past it. */
export function slotsOf(usage: Usage, edits: Edit[], growing: boolean): Slot[] {
  const completeMs = Date.parse(usage.completeThrough);
  const slots = usage.series.map((slot, index) => {
    const end = usage.series[index + 1]?.start ?? usage.to;
    const [startMs, endMs] = [Date.parse(slot.start), Date.parse(end)];
    const within = edits.filter(({ at }) => Date.parse(at) >= startMs && Date.parse(at) < endMs);
    return { ...slot, end, edits: within, unfinished: false };
  });
  const present = slots.findLast(({ start }) => Date.parse(start) <= completeMs);
  if (present && (growing || Date.parse(present.end) > completeMs)) present.unfinished = true;
  return slots;
}

const SLOT_STYLES = { minute: 'dayTime', hour: 'dayTime', day: 'date', month: 'month' } as const;

export function describeSlot(start: string, { interval, timeZone }: Usage): string {
  return formatTime(start, SLOT_STYLES[interval], timeZone);
}
