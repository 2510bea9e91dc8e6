import { budgetChains, type BudgetTerm, type LimitSet } from '@weir/engine';
import type { Opening, Total } from './gauges';

export interface OwnerBooks {
  /** As they stand now, of every period that had not ended when the replay starts. */
  totals: (Total & {
    balanceId: string;
    endMs: number;
    /** Changed since then. */ isRecent: boolean;
  })[];
  /** What was charged since the replay starts. */
  costs: [meter: string, cost: number][];
}

/**
 * Takes a cost back from a chain, last payer first. Budgets behind one that still has something left
 * were not reached, and so come only after those that were.
 */
function unpay(chain: BudgetTerm[], totalOf: Opening, cost: number): void {
  const open = chain.findIndex((term) => {
    const { used = 0, granted = 0, rolled = 0 } = totalOf(term) ?? {};
    // A grant may have expired with something left.
    return !term.isGrant && used < term.amount + granted + rolled;
  });
  const reached = open < 0 ? chain.length : open + 1;
  let left = cost;
  for (const term of [...chain.slice(0, reached).reverse(), ...chain.slice(reached)]) {
    const total = totalOf(term);
    if (!total) continue;
    const taken = Math.max(0, Math.min(left, total.used));
    total.used -= taken;
    left -= taken;
  }
}

/** Where an owner's budgets stood at `fromMs`: their totals, less what its limits have paid since. */
export function openingOf(
  books: OwnerBooks | undefined,
  current: LimitSet,
  proposed: LimitSet,
  fromMs: number,
): Opening {
  const totals = books?.totals.map((total) => ({ ...total })) ?? [];
  const totalOf: Opening = (term) =>
    totals.find(({ balanceId, endMs }) => balanceId === term.balanceId && endMs === term.endMs);
  const costs = new Map(books?.costs);

  const chains = budgetChains(current.termsAt(fromMs));
  // A budget that is not enforced now was counting too if it is a shadow, or has just been removed.
  const hasCounted = ({ balanceId }: BudgetTerm): boolean =>
    totals.some((total) => total.balanceId === balanceId && total.isRecent) &&
    !chains.flat().some((term) => term.balanceId === balanceId);
  const others = budgetChains(proposed.termsAt(fromMs)).map((chain) => chain.filter(hasCounted));

  for (const chain of [...chains, ...others.filter(({ length }) => length > 0)]) {
    let cost = costs.get(chain[0]!.meter) ?? 0;
    for (const total of totals) {
      const term = chain.find(({ balanceId }) => balanceId === total.balanceId);
      if (!term || total.endMs <= term.endMs) continue;
      // A period that began during the replay.
      cost -= total.used;
      total.used = 0;
    }
    unpay(chain, totalOf, cost);
  }
  return totalOf;
}
