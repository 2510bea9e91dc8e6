import type { BalanceReference, BudgetTotal } from '@weir/engine';
import type { Transaction } from '../platform/postgres/database';
import { readTotals } from '../sync/budget-totals';

type TotalOf = (balanceId: string, periodEndMs: number) => Pick<BudgetTotal, 'used' | 'granted'>;

/** What the ledger has of some running budgets of one owner. */
export async function totalsOf(
  tx: Transaction,
  balances: BalanceReference[],
  nowMs: number,
): Promise<TotalOf> {
  const totals = await readTotals(tx, balances, nowMs);
  return (balanceId, periodEndMs) =>
    totals.find((total) => total.balanceId === balanceId && total.periodEndMs === periodEndMs) ?? {
      used: 0,
      granted: 0,
    };
}
