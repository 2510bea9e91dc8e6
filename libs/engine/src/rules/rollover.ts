import type { BudgetLimit } from '@weir/contracts';
import type { Tally } from './tally';

/** A period that has ended, with its budget as it was at its end. */
export interface EndedPeriod {
  endMs: number;
  amount: number;
  /** The most that could roll into it, and out of it. */
  max: number;
}

/** The periods that lead up to one, oldest first, as far back as they can add to it. */
export type Carry = EndedPeriod[];

type Spending = Omit<Tally, 'held'>;

const IDLE: Spending = { used: 0, granted: 0, rolled: 0, endMs: -1 };

/** What rolls out of the last of some periods. Those after `last`, a balance's latest, were idle. */
export function rolledOutOf(carry: Carry | null | undefined, last: Spending = IDLE): number {
  let rolled = 0;
  for (const { endMs, amount, max } of carry ?? []) {
    const period = endMs === last.endMs ? last : { ...IDLE, rolled };
    const left = amount + Math.min(period.rolled, max) + period.granted - period.used;
    rolled = Math.max(0, Math.min(max, left));
  }
  return rolled;
}

/** One that yields a known amount, whatever came before. */
export function carryOfExactly(rolled: number): Carry | undefined {
  return rolled > 0 ? [{ endMs: 1, amount: rolled, max: rolled }] : undefined;
}

/** `endingAt` gives the period that ended at a time, with its start and its budget, if it had one. */
export function carryInto(
  startMs: number,
  endingAt: (endMs: number) => { startMs: number; budget: BudgetLimit } | undefined,
): Carry | undefined {
  const carry: Carry = [];
  let endMs = startMs;
  for (let period = endingAt(endMs); period?.budget.rollover; period = endingAt(endMs)) {
    const { max } = period.budget.rollover;
    carry.unshift({ endMs, amount: period.budget.amount!, max });
    // Once idling alone fills it, no earlier period can matter.
    if (rolledOutOf(carry) === rolledOutOf(carry, { ...IDLE, endMs, rolled: max })) break;
    endMs = period.startMs;
  }
  return carry.length > 0 ? carry : undefined;
}
