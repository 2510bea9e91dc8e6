import { CEILING } from './amounts';
import { type Carry, rolledOutOf } from './rollover';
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
export function startPeriod(tally: Tally, endMs: number, carry: Carry | undefined): void {
  tally.rolled = rolledOutOf(carry, tally);
  tally.used = 0;
  tally.granted = 0;
  tally.endMs = endMs;
}

export function rolledOverOf({ rollover }: BudgetTerm, { rolled }: Tally): number {
  return rollover ? Math.min(rolled, rollover.max) : 0;
}

/** What a budget can still pay. Holds are not taken off: they count against its whole chain. */
export function remainderOf(term: BudgetTerm, tally: Tally): number {
  return Math.max(0, term.amount + rolledOverOf(term, tally) + tally.granted - tally.used);
}
