import type { Reading } from './operation';
import type { Tally } from './tally';

/** The readings with each trial's balance as it would stand if the trial had been enforced. */
export function asIfEnforced(readings: Reading[]): Reading[] {
  if (readings.every(({ term }) => term.realOffset === undefined)) return readings;
  return readings.map((reading, slot) => {
    const { realOffset } = reading.term;
    if (realOffset === undefined) return reading;
    const own = reading.balance as Tally;
    const { used, granted, rolled } = readings[slot + realOffset]!.balance as Tally;
    return { ...reading, balance: { ...own, used: Math.max(0, used + own.used), granted, rolled } };
  });
}
