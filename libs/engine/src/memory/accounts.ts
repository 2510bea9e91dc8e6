import {
  type Address,
  addressOf,
  beforeRestarts,
  isBillingBalance,
  isGrantBalance,
  restartMsOf,
  sourceOf,
} from '../rules/balance-id';
import { addPermits, type Bucket, fullBucket, refillUntil, updateBucket } from '../rules/bucket';
import { NEVER_MS } from '../rules/calendar';
import type { CallRecord } from '../rules/call-record';
import type { Adjustment } from '../rules/change';
import type { JournalPosition } from '../rules/journal';
import { LAPSED_GRANT_MS } from '../rules/operation';
import { boundedSum, emptyTally, spendLate, startPeriod, type Tally } from '../rules/tally';
import type { Term, Terms } from '../rules/terms';
import { Room } from './room';

export type Balance = Bucket | Tally;

/** Balances without credit that an account keeps of limits that are no longer in force. */
const MAX_SURPLUS = 64;
const DAY_MS = 86_400_000;
/** An owner's bucket is kept well past filling, in case an edit has slowed its refill since. */
const BUCKET_REST_MS = 32 * DAY_MS;

export function isBucket(balance: Balance): balance is Bucket {
  return 'level' in balance;
}

/** Whether a new balance would be no different. Detached ones, being many, get no grace. */
function isAtRest(balance: Balance, isDetached: boolean, isGrant: boolean, nowMs: number): boolean {
  if (!isBucket(balance)) {
    const isUnused =
      (isDetached || balance.endMs === NEVER_MS) && balance.used === 0 && balance.granted === 0;
    const restMs = isGrant ? LAPSED_GRANT_MS : isDetached ? 0 : DAY_MS;
    return balance.held === 0 && (isUnused || balance.endMs <= nowMs - restMs);
  }
  const sinceMs = nowMs - (isDetached ? 0 : BUCKET_REST_MS);
  const later = { ...balance };
  refillUntil(later, sinceMs);
  return balance.atMs <= sinceMs && later.level === later.capacity;
}

export function newBalance(term: Term, nowMs: number): Balance {
  return term.kind === 'bucket' ? fullBucket(term, nowMs) : emptyTally();
}

export function bringUpToDate(
  balance: Balance,
  term: Term,
  editedAtMs: number,
  nowMs: number,
): void {
  if (term.kind === 'bucket') {
    updateBucket(balance as Bucket, term, editedAtMs, nowMs);
  } else if (term.kind === 'budget') {
    const tally = balance as Tally;
    const restartMs = restartMsOf(term.balanceId);
    // A grant has one period, which a settlement may draw on after its end.
    const isOver = term.isGrant ? tally.endMs === 0 : tally.endMs <= nowMs;
    if (isOver || restartMs > (tally.restartMs ?? 0)) {
      startPeriod(tally, term.endMs, term.carry, restartMs);
    }
  }
}

/** A balance as an outcome tells it. */
export function readingOf(balance: Balance): Balance {
  if (isBucket(balance)) return { ...balance };
  const { used, held, granted, rolled, endMs } = balance;
  return { used, held, granted, rolled, endMs };
}

/** Every balance, by account. */
export class Accounts {
  readonly room: Room;
  /** By account: the detached balances that this batch has met, and that are not kept. */
  readonly unkept = new Map<string, Balance>();
  private readonly byId = new Map<string, Map<string, Balance>>();
  /** Of each detached account that counts in its group: who made it, or '' if that is not known. */
  private readonly sources = new Map<string, string>();

  /** The accounts of grants that expire. They count in no group. */
  private readonly grants = new Set<string>();

  constructor(maxBalances: number) {
    this.room = new Room(maxBalances);
  }

  find({ accountId, balanceId }: Address): Balance | undefined {
    return this.byId.get(accountId)?.get(balanceId) ?? this.unkept.get(accountId);
  }

  /** True if Postgres must be asked what a detached budget has used. */
  mayLack(address: Address): boolean {
    return (
      this.room.mayLack(address.accountId) && !(this.find(address) as Tally | undefined)?.endMs
    );
  }

  endBatch(position: JournalPosition): void {
    this.unkept.clear();
    this.room.endBatch(position);
  }

  /** A new detached account counts in its group, unless `source` is null. */
  keep({ accountId, balanceId }: Address, balance: Balance, source: string | null = ''): void {
    let balances = this.byId.get(accountId);
    if (!balances) {
      this.byId.set(accountId, (balances = new Map()));
      if (balanceId === '' && source !== null) {
        this.sources.set(accountId, source);
        this.room.count(accountId, source, 1);
      }
      this.unkept.delete(accountId);
    }
    balances.set(balanceId, balance);
  }

  keepGrant(address: Address, tally: Balance): void {
    this.keep(address, tally, null);
    this.grants.add(address.accountId);
  }

  /** Keeps renaming limits from growing an account without end. Credit is never dropped. */
  dropSurplus(ownerId: string, terms: Terms): void {
    const balances = this.byId.get(ownerId);
    if (!balances || balances.size <= MAX_SURPLUS + (terms.inForce ?? terms.limits).length) return;
    const inForce = terms.inForce ?? terms.limits.map(({ balanceId }) => beforeRestarts(balanceId));
    const surplus = [...balances].filter(
      ([id, balance]) => !inForce.includes(id) && (isBucket(balance) || balance.granted <= 0),
    );
    if (surplus.length > MAX_SURPLUS) for (const [id] of surplus) balances.delete(id);
  }

  adjust(adjustment: Exclude<Adjustment, CallRecord>): void {
    const { tenantId, ownerId, balanceId = '' } = adjustment;
    const address = addressOf(tenantId, ownerId, balanceId);
    if (adjustment.kind === 'forget') return this.drop(address.accountId);

    const found = this.find(address);
    const source = sourceOf(adjustment);
    const { accountId } = address;
    const isDetached = address.balanceId === '';
    const fits = !isDetached || this.byId.has(accountId) || !this.room.isFull(accountId);
    if (adjustment.kind === 'bucket') {
      const bucket = (found as Bucket | undefined) ?? structuredClone(adjustment.initial);
      if (!bucket) return;
      addPermits(bucket, Math.max(adjustment.permits, -Math.max(0, bucket.level)));
      if (fits) this.keep(address, bucket, source);
      else this.unkept.set(accountId, bucket);
      return;
    }

    const isGrant = isGrantBalance(adjustment);
    if (adjustment.kind === 'budget' && isDetached && !isGrant && this.mayLack(address)) {
      return this.room.outdate(accountId, adjustment.periodEndMs);
    }
    const tally = (found as Tally | undefined) ?? emptyTally();
    const { kind, periodEndMs, used, granted, carry } = adjustment;
    const restartMs = restartMsOf(balanceId);
    const restartLead = restartMs - (tally.restartMs ?? 0);
    const lead = restartLead || periodEndMs - tally.endMs;
    if (lead < 0) {
      if (kind === 'budget' && restartLead === 0) spendLate(tally, periodEndMs, used - granted);
      return;
    }
    if (lead > 0 || kind === 'total') startPeriod(tally, periodEndMs, carry, restartMs);
    tally.used = boundedSum(tally.used, used);
    tally.granted = boundedSum(tally.granted, granted);
    if (isGrant) this.keepGrant(address, tally);
    else if (fits) this.keep(address, tally, source);
    else {
      this.unkept.set(accountId, tally);
      this.room.leaveOut(accountId, tally.endMs);
    }
  }

  emptyTallies(): void {
    this.room.forgetLeftOut(Infinity);
    for (const balances of this.byId.values()) {
      for (const [id, balance] of balances) {
        if (!isBucket(balance)) balances.set(id, emptyTally());
      }
    }
  }

  *buckets(): Generator<[Address, Bucket]> {
    for (const [accountId, balances] of this.byId) {
      for (const [balanceId, balance] of balances) {
        if (isBucket(balance)) yield [{ accountId, balanceId }, balance];
      }
    }
  }

  dropResting(nowMs: number): void {
    this.room.forgetLeftOut(nowMs);
    for (const [accountId, balances] of this.byId) {
      for (const [id, balance] of balances) {
        // What a month or year left may roll over, however long its owner stays away.
        if (isBillingBalance(id) && (balance as Tally).endMs > 0) continue;
        if (isAtRest(balance, id === '', this.grants.has(accountId), nowMs)) balances.delete(id);
      }
      if (balances.size === 0) this.drop(accountId);
    }
  }

  private drop(accountId: string): void {
    const source = this.sources.get(accountId);
    if (source !== undefined) this.room.count(accountId, source, -1);
    this.unkept.delete(accountId);
    this.sources.delete(accountId);
    this.grants.delete(accountId);
    this.byId.delete(accountId);
  }
}
