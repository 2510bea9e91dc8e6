import type { Bucket } from '../rules/bucket';
import { chainsOf, type Reading } from '../rules/operation';
import { remainderOf, type Tally } from '../rules/tally';

/**
 * Of `wanted` like checks, the first of which fits and pays `amounts`: how many certainly go the
 * same way, and so can be admitted in one step. A shadow limit may change its verdict at any call.
 */
export function runLength(readings: Reading[], amounts: number[], wanted: number): number {
  if (wanted === 1 || readings.some(({ term }) => term.mode === 'shadow')) return 1;
  let length = wanted;
  let slot = 0;
  for (const chain of chainsOf(readings)) {
    const held = chain.reduce((sum, { balance }) => sum + ((balance as Tally).held ?? 0), 0);
    for (const { term, balance } of chain) {
      const amount = amounts[slot++]!;
      if (amount === 0) continue;
      const room =
        term.kind === 'budget'
          ? remainderOf(term, balance as Tally) - held
          : (balance as Bucket).level;
      length = Math.min(length, Math.floor(room / amount));
    }
  }
  return Math.max(1, length);
}
