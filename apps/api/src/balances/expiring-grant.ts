import {
  type GrantRequest,
  MAX_EXPIRING_GRANTS,
  MAX_OWNERS_EXPIRING_GRANTS,
} from '@weir/contracts';
import { type BalanceReference, type BudgetTerm, grantBalanceId } from '@weir/engine';
import type { ChangeDraft } from '../catalog/changes/change-draft';
import type { StoredOwner } from '../catalog/owners/owners';
import { invalidField, ProblemError } from '../platform/http/problem';
import { totalsOf } from './totals';

/** How many grants to a budget are yet to expire. */
export function countLiveGrants(owner: StoredOwner, term: BudgetTerm, nowMs: number): number {
  return ((owner.key ?? owner.tenant).grants ?? []).filter(
    (grant) => grant.expiresAtMs > nowMs && grant.balanceId.startsWith(`${term.balanceId}:`),
  ).length;
}

function checkExpiry(
  owner: StoredOwner,
  term: BudgetTerm,
  amount: number,
  expiresAtMs: number,
  nowMs: number,
): void {
  if (owner.key?.status === 'revoked') {
    throw new ProblemError('key_revoked', 'The key is revoked, so it could never spend this.');
  }
  if (term.period !== 'lifetime' || term.per) {
    throw invalidField('expiresAt', 'Only a grant to a lifetime budget without per can expire');
  }
  if (amount <= 0) throw invalidField('expiresAt', 'Only a grant of more than 0 can expire');
  if (expiresAtMs <= nowMs) throw invalidField('expiresAt', 'Must be in the future');
  const all =
    (owner.key ?? owner.tenant).grants?.filter((grant) => grant.expiresAtMs > nowMs) ?? [];
  if (all.length >= MAX_OWNERS_EXPIRING_GRANTS) {
    const message = `Its budgets have ${all.length} grants that are yet to expire, which is the most they can`;
    throw invalidField('expiresAt', message);
  }
  const live = countLiveGrants(owner, term, nowMs);
  if (live >= MAX_EXPIRING_GRANTS) {
    const message = `"${term.name}" has ${live} grants that are yet to expire, which is the most it can`;
    throw invalidField('expiresAt', message);
  }
}

/**
 * Opens the balance of a grant that expires, and answers its id. The grant takes over the debt that
 * the ledger shows on the permanent balance, which would otherwise outlive it.
 */
export async function openExpiringGrant(
  draft: ChangeDraft,
  owner: StoredOwner,
  { term, balance }: { term: BudgetTerm; balance: BalanceReference },
  { amount, idempotencyKey }: GrantRequest,
  expiresAtMs: number,
): Promise<string> {
  const nowMs = draft.now.getTime();
  checkExpiry(owner, term, amount, expiresAtMs, nowMs);
  const balanceId = grantBalanceId(owner.id, term.balanceId, idempotencyKey);
  draft.touch(owner.id);

  const total = (await totalsOf(draft.tx, [balance], nowMs))(balance.balanceId, term.endMs);
  const paid = Math.min(amount, total.used - total.granted - term.amount);
  if (paid > 0) {
    // Debt beyond what was used comes from a negative grant, and moves as one.
    const used = Math.min(paid, Math.max(0, total.used));
    const taken = paid - used;
    const budget = { kind: 'budget', ...balance } as const;
    draft.adjust({ ...budget, periodEndMs: term.endMs, used: -used, granted: taken });
    draft.adjust({ ...budget, balanceId, periodEndMs: expiresAtMs, used, granted: -taken });
  }
  return balanceId;
}
