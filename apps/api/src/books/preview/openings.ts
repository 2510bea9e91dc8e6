import { budgetChains, type BudgetTerm, type LimitSet } from '@weir/engine';
import { tallyOf, type TotalRow, withRollover } from '../../sync/rolled-totals';
import { leftIn, type Opening } from './gauges';

export interface OwnerBooks {
  /** As they stand now, of the periods that had not ended when the replay starts or may roll over. */
  totals: (TotalRow & { /** Changed since then. */ isRecent: boolean })[];
  /** What was charged since the replay starts. */
  costs: [meter: string, cost: number][];
}

type TotalOf = (term: BudgetTerm) => TotalRow | undefined;

/**
 * Takes a cost back from a chain, last payer first. Budgets behind one that still has something left
 * were not reached, and so come only after those that were.
 */
function unpay(chain: BudgetTerm[], opening: Opening, totalOf: TotalOf, cost: number): void {
  // A grant may have expired with something left.
  const open = chain.findIndex((term) => !term.isGrant && leftIn({ ...opening(term), term }) > 0);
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
  const rows = books?.totals ?? [];
  const history = withRollover(rows);
  const totals = rows.filter((row) => row.periodEndMs > fromMs).map((row) => ({ ...row }));
  const totalOf: TotalOf = (term) =>
    totals.find((total) => total.balanceId === term.balanceId && total.periodEndMs === term.endMs);
  const opening: Opening = (term) => {
    const { used = 0, granted = 0 } = totalOf(term) ?? {};
    const latest = history.findLast(
      ({ balanceId, periodEndMs }) => balanceId === term.balanceId && periodEndMs <= term.endMs,
    );
    return { used, granted, rolled: tallyOf(term, latest, term.startMs).rolled };
  };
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
      if (!term || total.periodEndMs <= term.endMs) continue;
      // A period that began during the replay.
      cost -= total.used;
      total.used = 0;
    }
    unpay(chain, opening, totalOf, cost);
  }
  return opening;
}
