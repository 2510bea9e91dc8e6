import { type Bucket, msUntilPermits } from '../rules/bucket';
import { NEVER_MS } from '../rules/calendar';
import { chainsOf, type Operation, type Reading } from '../rules/operation';
import { HOLD_RETRY_MS, remainderOf, type Tally } from '../rules/tally';
import type { BudgetTerm, Term } from '../rules/terms';
import { asIfEnforced } from '../rules/trial';

/** What must be left of a limit for a check or reservation to fit. */
export function needOf(term: Term, { action, cost }: Operation): number {
  const named = cost.get(term.meter);
  if (named === undefined) return term.whenUnnamed === 'skip' ? 0 : 1;
  if (term.kind !== 'concurrency') return named;
  return action.verb === 'reserve' || named > 0 ? 1 : 0;
}

/** What a chain could pay at a time, if nothing were spent until then. */
function unspentAt(chain: Reading[], atMs: number): number {
  let unspent = 0;
  for (const reading of chain) {
    const term = reading.term as BudgetTerm;
    const tally = reading.balance as Tally;
    const remainder = remainderOf(term, tally);
    if (atMs < tally.endMs) unspent += remainder;
    else if (!term.isGrant) unspent += term.amount + Math.min(remainder, term.rollover?.max ?? 0);
  }
  return unspent;
}

function waitForChain(chain: Reading[], need: number, nowMs: number): number {
  const tallies = chain.map(({ balance }) => balance as Tally);
  const unspent = unspentAt(chain, nowMs);
  if (need <= unspent - tallies.reduce((sum, { held }) => sum + held, 0)) return 0;

  let waitMs = need <= unspent ? HOLD_RETRY_MS : NEVER_MS;
  for (const [place, { endMs }] of tallies.entries()) {
    const renews =
      endMs !== NEVER_MS && !chain[place]!.term.isGrant && need <= unspentAt(chain, endMs);
    if (renews) waitMs = Math.min(waitMs, endMs - nowMs);
  }
  return waitMs;
}

function waitFor(chain: Reading[], need: number, nowMs: number): number {
  const { term, balance } = chain[0]!;
  if (need === 0) return 0;
  if (term.kind === 'budget') return waitForChain(chain, need, nowMs);
  if (term.kind === 'bucket') {
    return need > term.capacity ? NEVER_MS : msUntilPermits(balance as Bucket, need, nowMs);
  }
  if (need <= term.max - (balance as Tally).held) return 0;
  return need <= term.max ? HOLD_RETRY_MS : NEVER_MS;
}

/** Marks the first reading of each chain with its wait, and tells whether the call may proceed. */
export function weigh(
  readings: Reading[],
  operation: Operation,
  maxWaitMs: number,
  nowMs: number,
): boolean {
  let slot = 0;
  for (const chain of chainsOf(asIfEnforced(readings))) {
    const first = readings[slot]!;
    slot += chain.length;
    if (first.term.isSilent) continue;
    first.waitMs = waitFor(chain, needOf(first.term, operation), nowMs);
    first.exceeded = first.waitMs > (first.term.kind === 'bucket' ? maxWaitMs : 0);
  }
  return !readings.some(({ exceeded, term }) => exceeded && term.mode === 'enforce');
}
