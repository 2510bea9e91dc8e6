import { addressOf, restartMsOf } from '../rules/balance-id';
import { mapTerms, type Operation } from '../rules/operation';
import { emptyTally, type Tally } from '../rules/tally';
import { isDetached } from '../rules/terms';
import type { Accounts } from './accounts';

/**
 * Gives the operation's budgets that may have been left out what its look-up found. False if it has
 * none that is as of `fence`, and has all that was charged to them.
 */
export function recallLeftOut(accounts: Accounts, operation: Operation, fence: number): boolean {
  const { key, tenant, balanceIds, totals: lookup } = operation;
  const budgets = mapTerms(key, tenant, (term, { id }) =>
    term.kind === 'budget' && !term.isGrant && isDetached(term) ? id : undefined,
  );
  for (const [slot, ownerId] of budgets.entries()) {
    if (ownerId === undefined) continue;
    const address = addressOf(tenant.id, ownerId, balanceIds[slot]!);
    if (!accounts.mayLack(address)) continue;
    if (lookup?.revision !== fence || !accounts.room.isCoveredBy(address.accountId, lookup)) {
      return false;
    }
    const total = lookup.totals.find(({ balanceId }) => balanceId === balanceIds[slot]);
    if (!total) continue;
    const found = accounts.find(address) as Tally | undefined;
    const { used, granted, periodEndMs: endMs } = total;
    const restartMs = restartMsOf(total.balanceId);
    const tally = Object.assign(found ?? emptyTally(), { used, granted, endMs, restartMs });
    if (!found) accounts.unkept.set(address.accountId, tally);
  }
  return true;
}
