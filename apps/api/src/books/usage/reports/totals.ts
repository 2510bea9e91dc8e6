import { EXPIRED, PRICE_MISSING, SHADOW_PREFIX } from '../dimensions';

/** A code, meter, whether degraded, calls and cost. Sums travel as text, to stay exact. */
export type Cell = [string, string, boolean, string, string];

/** The contract's totals, in numbers of any size. */
export interface Totals {
  allowed: bigint;
  rejected: bigint;
  rejectedBy: Map<string, bigint>;
  cost: Map<string, bigint>;
  shadowRejected: bigint;
  degraded: bigint;
  expired: bigint;
  unpriced: bigint;
}

function addTo(counts: Map<string, bigint>, name: string, amount: bigint): void {
  const sum = (counts.get(name) ?? 0n) + amount;
  if (sum === 0n) counts.delete(name);
  else counts.set(name, sum);
}

/** A call over several shadow limits counts once, unless the cells are those of one limit. */
export function totalsOf(cells: Cell[], ofOneLimit: boolean): Totals {
  const totals: Totals = {
    allowed: 0n,
    rejected: 0n,
    rejectedBy: new Map(),
    cost: new Map(),
    shadowRejected: 0n,
    degraded: 0n,
    expired: 0n,
    unpriced: 0n,
  };
  for (const [code, meter, degraded, callsText, cost] of cells) {
    const calls = BigInt(callsText);
    if (code.startsWith(SHADOW_PREFIX)) {
      if (ofOneLimit || meter !== '') totals.shadowRejected += calls;
      continue;
    }
    if (code === EXPIRED || code === PRICE_MISSING) {
      totals[code === EXPIRED ? 'expired' : 'unpriced'] += calls;
      continue;
    }
    if (degraded) totals.degraded += calls;
    if (code === 'ok') {
      totals.allowed += calls;
      addTo(totals.cost, meter, BigInt(cost));
    } else {
      totals.rejected += calls;
      addTo(totals.rejectedBy, code, calls);
    }
  }
  return totals;
}
