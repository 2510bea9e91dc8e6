// What rolled into a period is worked out from the totals of the periods before it.
import {
  type BudgetTerm,
  type BudgetTotal,
  type Carry,
  carryOfExactly,
  emptyTally,
  leftoverOf,
  rolledOutOf,
  startPeriod,
  type Tally,
} from '@weir/engine';

/** Of a row of budget_totals or budget_deltas. */
export const MAY_ROLL_OVER = `balance_id ~ '^[^:]*:[^:]*:(month|year)[^:]*$'`;

export type TotalRow = Omit<BudgetTotal, 'carry'> & { carry: Carry | null; rolled: number | null };

export const isSameBalance = (one: BudgetTotal, other: BudgetTotal | undefined): boolean =>
  one.ownerId === other?.ownerId && one.balanceId === other.balanceId;

function storedTally({ used, granted, periodEndMs, carry }: BudgetTotal): Tally {
  return { used, granted, held: 0, rolled: rolledOutOf(carry), endMs: periodEndMs };
}

/** Makes each total stand alone. Rows are in order of balance, then period, and follow `last`. */
export function withRollover(rows: TotalRow[], last?: BudgetTotal): BudgetTotal[] {
  return rows.map(({ carry, rolled, ...total }) => {
    const before = isSameBalance(total, last) ? storedTally(last!) : undefined;
    const leftover = leftoverOf(carry, before);
    const exact =
      rolled === null ? leftover && [{ ...leftover, amount: 0 }] : carryOfExactly(rolled);
    return (last = exact ? { ...total, carry: exact } : total);
  });
}

/** A budget's tally in its term's period, from its latest total. */
export function tallyOf(term: BudgetTerm, total: BudgetTotal | undefined, nowMs: number): Tally {
  const tally = total ? storedTally(total) : emptyTally();
  if (tally.endMs <= nowMs) startPeriod(tally, term.endMs, term.carry);
  return tally;
}
