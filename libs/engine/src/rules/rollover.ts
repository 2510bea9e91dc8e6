import type { BudgetLimit } from '@weir/contracts';
import type { Tally } from './tally';

/** A period that has ended, with its budget as it was at its end. */
export interface EndedPeriod {
  endMs: number;
  amount: number;
  /** The most that could roll into it, and out of it. */
  max: number;
  /** What it left, where that is known without its tally. */
  left?: number;
}

/** What a period left, which may be a debt or more than `max`, so that late usage can be taken off. */
export type Leftover = Required<Omit<EndedPeriod, 'amount'>>;

/** The periods that lead up to one, oldest first, as far back as they can add to it. */
export type Carry = EndedPeriod[];

type Spending = Pick<Tally, 'used' | 'granted' | 'rolled' | 'endMs'>;

const IDLE: Spending = { used: 0, granted: 0, rolled: 0, endMs: -1 };

export function rolledOf(leftover: Leftover | undefined): number {
  return leftover ? Math.max(0, Math.min(leftover.max, leftover.left)) : 0;
}

/** Of the last of some periods. Those after `last`, a balance's latest, were idle. */
export function leftoverOf(
  carry: Carry | null | undefined,
  last: Spending = IDLE,
): Leftover | undefined {
  let leftover: Leftover | undefined;
  for (const { endMs, amount, max, left } of carry ?? []) {
    const { rolled, granted, used } =
      endMs === last.endMs ? last : { ...IDLE, rolled: rolledOf(leftover) };
    leftover = { endMs, max, left: left ?? amount + Math.min(rolled, max) + granted - used };
  }
  return leftover;
}

/** What rolls out of the last of some periods, if they were idle or are known. */
export function rolledOutOf(carry: Carry | null | undefined): number {
  return rolledOf(leftoverOf(carry));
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
    // Once what rolled into the oldest makes no difference, no earlier period can matter.
    if (leftoverOf(carry)!.left === leftoverOf(carry, { ...IDLE, endMs, rolled: max })!.left) break;
    endMs = period.startMs;
  }
  return carry.length > 0 ? carry : undefined;
}
