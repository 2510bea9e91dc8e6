import { addPermits, type Bucket, fullBucket, refillUntil, updateBucket } from '../rules/bucket';
import type { Adjustment, HoldClosure } from '../rules/change';
import type { Owner } from '../rules/operation';
import { boundedSum, emptyTally, startPeriod, type Tally } from '../rules/tally';
import type { Term } from '../rules/terms';

export type Balance = Bucket | Tally;

export interface Account {
  balances: Map<string, Balance>;
  /** A tenant's open holds, and its remembered holds and idempotency keys. */
  holdCount: number;
  recordCount: number;
}

const MAX_BALANCES = 64;
const DAY_MS = 86_400_000;
/** A bucket is kept well past filling, in case an edit has slowed its refill since. */
const BUCKET_REST_MS = 32 * DAY_MS;

export function isBucket(balance: Balance): balance is Bucket {
  return 'level' in balance;
}

/** Whether a new balance would be no different. */
function isAtRest(balance: Balance, nowMs: number): boolean {
  if (!isBucket(balance)) return balance.held === 0 && balance.endMs <= nowMs - DAY_MS;
  const later = { ...balance };
  refillUntil(later, nowMs - BUCKET_REST_MS);
  return balance.atMs <= nowMs - BUCKET_REST_MS && later.level === later.capacity;
}

/** The balances of keys and tenants. */
export class Accounts {
  private readonly byOwner = new Map<string, Account>();

  of(ownerId: string): Account {
    let account = this.byOwner.get(ownerId);
    if (!account) {
      account = { balances: new Map(), holdCount: 0, recordCount: 0 };
      this.byOwner.set(ownerId, account);
    }
    return account;
  }

  /** The owner's balance for a limit, brought up to now. */
  balanceOf(owner: Owner, term: Term, nowMs: number): Balance {
    const { balances } = this.of(owner.id);
    const balance =
      balances.get(term.balanceId) ??
      (term.kind === 'bucket' ? fullBucket(term, nowMs) : emptyTally());
    balances.set(term.balanceId, balance);
    if (term.kind === 'bucket') {
      updateBucket(balance as Bucket, term, owner.editedAtMs, nowMs);
    } else if (term.kind === 'budget' && (balance as Tally).endMs <= nowMs) {
      startPeriod(balance as Tally, term.endMs);
    }
    return balance;
  }

  /** Keeps renaming limits from growing an account without end. */
  dropSurplus(ownerId: string, inForce: Term[]): void {
    const { balances } = this.of(ownerId);
    if (balances.size <= MAX_BALANCES) return;
    for (const id of balances.keys()) {
      if (!inForce.some(({ balanceId }) => balanceId === id)) balances.delete(id);
    }
  }

  adjust(adjustment: Exclude<Adjustment, HoldClosure>): void {
    const { balances } = this.of(adjustment.ownerId);
    if (adjustment.kind === 'forget') return balances.clear();

    const found = balances.get(adjustment.balanceId);
    if (adjustment.kind === 'bucket') {
      const bucket = (found as Bucket | undefined) ?? structuredClone(adjustment.initial);
      if (!bucket) return;
      addPermits(bucket, Math.max(adjustment.permits, -Math.max(0, bucket.level)));
      balances.set(adjustment.balanceId, bucket);
      return;
    }

    const tally = (found as Tally | undefined) ?? emptyTally();
    if (tally.endMs > adjustment.periodEndMs) return;
    if (tally.endMs < adjustment.periodEndMs) startPeriod(tally, adjustment.periodEndMs);
    tally.used = boundedSum(tally.used, adjustment.used);
    tally.granted = boundedSum(tally.granted, adjustment.granted);
    balances.set(adjustment.balanceId, tally);
  }

  zeroBudgets(): void {
    for (const { balances } of this.byOwner.values()) {
      for (const balance of balances.values()) if (!isBucket(balance)) startPeriod(balance, 0);
    }
  }

  dropResting(nowMs: number): void {
    for (const [ownerId, { balances, recordCount }] of this.byOwner) {
      for (const [id, balance] of balances) if (isAtRest(balance, nowMs)) balances.delete(id);
      if (balances.size === 0 && recordCount === 0) this.byOwner.delete(ownerId);
    }
  }
}
