import type { DecisionCode, Labels, OwnerKind, Priced } from '@weir/contracts';
import type { Amounts } from './amounts';
import type { Bucket } from './bucket';
import type { Lookup } from './call-record';
import type { TotalsLookup } from './change';
import type { Tally } from './tally';
import { chainEnd, type Term, type Terms } from './terms';

/** A reservation may be settled for this long after it expires. */
export const SETTLE_WINDOW_MS = 86_400_000;
/** An expired grant's balance is kept while it may still pay: a hold's longest life, and its window. */
export const LAPSED_GRANT_MS = 49 * 3_600_000;

/** A repeat under the same id gets the first allowed outcome, or a conflict if it differs. */
export interface Idempotency {
  /** From `recordIdOf`. */
  id: string;
  fingerprint: string;
  keepMs: number;
}

export interface HoldReference {
  id: string;
  /** By its first expiry. Until then, a hold of which there is no record can still be closed. */
  settleByMs: number;
}

interface Queueing {
  /** How long the caller will wait for buckets. */
  maxWaitMs?: number;
  idempotency?: Idempotency;
}

export interface Reserving extends Queueing {
  verb: 'reserve';
  hold: HoldReference;
  ttlMs: number;
  /** The hold then outlasts its expiry, until it is settled for having expired. */
  onExpiry?: 'charge';
  /** The caller's name for the hold, handed back on a repeat. */
  reservationId?: string;
}

/** A check with a `count` is that many like ones in a row, none of which queues or is idempotent. */
export type Admission =
  | ({ verb: 'check'; count?: number } & Queueing)
  | Reserving
  | { verb: 'charge'; idempotency?: Idempotency };

/** Rolls back an operation, or part of one. One `id` does so only once. */
export interface Undo {
  verb: 'undo';
  id: string;
  operation: Operation;
  outcome: Outcome;
}

interface Closing {
  hold: HoldReference;
  /** For reports of demand. */
  reserved: Record<string, number>;
  /** What lapsed grants may still pay, if not all that was reserved. */
  admitted?: Record<string, number>;
  /** Of a hold that was charged at its expiry: what it gives back of that. */
  refund?: Undo;
}

export interface Settling extends Closing {
  verb: 'settle';
  /** Tells a repeat from another cost. */
  fingerprint: string;
  /** What it is reported under, if not the labels that chose its balances. */
  labels?: Labels;
  /** Set if it is Weir that settles, as the hold expired at this time. */
  expiredAtMs?: number;
}

/** What a hold has cost, as an extension gives it. */
export interface SoFar {
  costSoFar?: Record<string, number>;
  unpricedSoFar?: Unpriced;
}

export type HoldChange =
  | Settling
  | ({ verb: 'release'; keepBuckets?: boolean } & Closing)
  | ({ verb: 'extend'; hold: HoldReference; ttlMs: number } & SoFar);

/** Takes credit back from the budget or grant at `slot`. It is no cost, and no report counts it. */
export interface Withdrawal {
  verb: 'withdraw';
  grantId: string;
  slot: number;
  amount: number;
  /** A void takes only what is neither spent nor held. A negative grant takes all of its amount. */
  isVoid: boolean;
  idempotency: Idempotency;
}

export type Action =
  | Admission
  | HoldChange
  | Withdrawal
  /** Only records refusals that need no balance. */
  | { verb: 'refuse'; code: DecisionCode; count: number }
  | { verb: 'read'; everyLimit: boolean }
  | Undo;

export interface OwnerTerms {
  id: string;
  terms: Terms;
  /** Until then, buckets refill at the rate that they had. */
  editedAtMs: number;
}

/** What a price list had no rate for. */
export interface Unpriced {
  priceListId: string;
  /** Those that the list goes by. */
  labels: Labels;
  meters: string[];
}

/** Something to do to a list of balances, each under its term. Plain data. */
export interface Operation {
  action: Action;
  key: OwnerTerms | undefined;
  tenant: OwnerTerms;
  /** One for each of the key's terms, then the tenant's. */
  balanceIds: string[];
  cost: Amounts;
  /** Only for the journal and the answer: no rule reads them. */
  labels: Labels | undefined;
  /** Only for the journal: set if its tenant keeps a call log. */
  callLog?: { days: number; idempotencyKey?: string };
  /** The part of `cost` that a price list gave. The journal has it only where a repeat needs it. */
  priced?: Priced;
  unpriced?: Unpriced;
  /** Postgres's answer, if the engine has said `needs_lookup`. */
  lookup?: Lookup;
  /** Postgres's answer, if the engine has said `needs_totals`. */
  totals?: TotalsLookup;
}

/** One balance as an operation left it. */
export interface Reading {
  owner: OwnerKind;
  term: Term;
  balance: Bucket | Tally;
  /** Until the call would fit: 0 if it does, NEVER_MS if waiting cannot help. */
  waitMs: number;
  exceeded: boolean;
  /** A shadow limit's new balance, for which there was no room. */
  skipped: boolean;
  /** The posting: how much this balance paid of each call's cost. */
  charged: number;
}

/** In the order of the numbers by which the Lua reports them. */
export const STATUSES = [
  'done',
  'refused',
  /** Done before, and nothing has changed now. */
  'repeated',
  'too_many_holds',
  /** The engine may have dropped the record of its key or hold, so nothing was done. */
  'needs_lookup',
  'idempotency_conflict',
  'reservation_closed',
  'reservation_expired',
  'too_many_balances',
  /** One of its balances cannot be read, so nothing was done. */
  'damaged',
  /** A budget that it meets may have been left out for want of room, so nothing was done. */
  'needs_totals',
  /** More of its tenant's holds are due than one script call expires, so nothing was done. */
  'expiring',
] as const;
export type Status = (typeof STATUSES)[number];

const POSTPONED = ['needs_lookup', 'damaged', 'needs_totals', 'expiring'] as const;

/** True if nothing was decided, and the operation may fare better later. */
export function isPostponed(status: Status): status is (typeof POSTPONED)[number] {
  return (POSTPONED as readonly Status[]).includes(status);
}

/** What came of a run of an operation's calls that all went the same way. Mostly there is one call. */
export interface Outcome {
  status: Status;
  count: number;
  /** Of the calls after this run. */
  rest?: Outcome;
  atMs: number;
  /** In the order of the operation's balances, or none. */
  readings: Reading[];
  /** When an open hold expires, else 0. */
  expiresAtMs: number;
  /** Of the first call, on a repeat. */
  reservationId?: string;
  priced?: Priced | null;
}

/** A hold's id starts with that time, in base 36. Undefined for one whose id does not. */
export function madeAtMsOf({ id }: HoldReference): number | undefined {
  return id.includes('.') ? parseInt(id, 36) : undefined;
}

export function countOf(action: Action): number {
  return ('count' in action && action.count) || 1;
}

export function idempotencyOf(action: Action): Idempotency | undefined {
  return 'idempotency' in action ? action.idempotency : undefined;
}

export function undoIn(action: Action): Undo | undefined {
  return action.verb === 'undo' ? action : 'refund' in action ? action.refund : undefined;
}

export function ownerOf({ key, tenant }: Operation, owner: OwnerKind): OwnerTerms {
  return owner === 'key' ? key! : tenant;
}

/** An item for each of the key's terms, then the tenant's. Pushing them would take thrice the memory. */
export function mapTerms<Item>(
  key: OwnerTerms | undefined,
  tenant: OwnerTerms,
  itemOf: (term: Term, owner: OwnerTerms) => Item,
): Item[] {
  const items = new Array<Item>((key?.terms.limits.length ?? 0) + tenant.terms.limits.length);
  let slot = 0;
  if (key) for (const term of key.terms.limits) items[slot++] = itemOf(term, key);
  for (const term of tenant.terms.limits) items[slot++] = itemOf(term, tenant);
  return items;
}

/** The readings of the chain that starts at `first`; of any other limit, that one reading. */
export function chainAt(readings: Reading[], first: number): Reading[] {
  return readings.slice(first, chainEnd(readings[first]!.term, first));
}

export function chainsOf(readings: Reading[]): Reading[][] {
  const chains: Reading[][] = [];
  for (let first = 0; first < readings.length; first += chains.at(-1)!.length) {
    chains.push(chainAt(readings, first));
  }
  return chains;
}
