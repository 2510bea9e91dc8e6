import { CEILING } from './amounts';
import { type Carry, type Leftover, leftoverOf, rolledOf } from './rollover';
import type { BudgetTerm } from './terms';

/** The balance of a budget, or of a concurrency limit, which only ever holds. */
export interface Tally {
  used: number;
  held: number;
  granted: number;
  /** What the last period passed on. The budget's own `rollover` says how much of it counts. */
  rolled: number;
  /** The end of the period that `used` and `granted` belong to. */
  endMs: number;
  /** The restart that the period follows, if any. It may end just when the one before would have. */
  restartMs?: number;
  /** Of the last period, if that had `rollover`. */
  leftover?: Leftover;
}

/** Holds usually end well before they expire, so a call that only they block is told to retry soon. */
export const HOLD_RETRY_MS = 1000;

/** Four times the largest amount: sums of a few of these are still exact. */
const TALLY_CEILING = 4 * CEILING;

export function emptyTally(): Tally {
  return { used: 0, held: 0, granted: 0, rolled: 0, endMs: 0 };
}

export function boundedSum(total: number, amount: number): number {
  return Math.max(-TALLY_CEILING, Math.min(TALLY_CEILING, total + amount));
}

/** Holds carry over: they count in the period in which they are settled. */
export function startPeriod(tally: Tally, endMs: number, carry?: Carry, restartMs = 0): void {
  const isRestarted = restartMs !== (tally.restartMs ?? 0);
  tally.leftover = leftoverOf(carry, isRestarted ? undefined : tally);
  tally.rolled = rolledOf(tally.leftover);
  tally.restartMs = restartMs;
  tally.used = 0;
  tally.granted = 0;
  tally.endMs = endMs;
}

/** Takes in usage of a period that is over. That of the last one changes what it passed on. */
export function spendLate(tally: Tally, periodEndMs: number, amount: number): void {
  const { leftover } = tally;
  if (leftover?.endMs !== periodEndMs) return;
  tally.leftover = { ...leftover, left: leftover.left - amount };
  tally.rolled = rolledOf(tally.leftover);
}

export function rolledOverOf({ rollover }: BudgetTerm, { rolled }: Tally): number {
  return rollover ? Math.min(rolled, rollover.max) : 0;
}

/** What a budget can still pay. Holds are not taken off: they count against its whole chain. */
export function remainderOf(term: BudgetTerm, tally: Tally): number {
  return Math.max(0, term.amount + rolledOverOf(term, tally) + tally.granted - tally.used);
}
