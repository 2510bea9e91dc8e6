import type { DecisionCode, OwnerKind } from '@weir/contracts';
import type { Amounts } from './amounts';
import type { Bucket } from './bucket';
import type { Tally } from './tally';
import type { LimitSet, Term } from './terms';

/** A reservation may be settled for this long after it expires. */
export const SETTLE_WINDOW_MS = 86_400_000;

export interface Owner {
  id: string;
  limits: LimitSet;
  /** When those limits last changed. */
  editedAtMs: number;
}

/** A repeat under the same id gets the first allowed outcome, or a conflict if it differs. */
export interface Once {
  id: string;
  fingerprint: string;
  keepMs: number;
}

export interface HoldReference {
  id: string;
  /** By its first expiry. Until then, a hold that is not found was lost and can still be closed. */
  settleByMs: number;
}

/** What an operation needs beyond its verb, owners and cost. */
export interface Details {
  /** check, reserve: how long the caller will queue for buckets. */
  maxWaitMs?: number;
  /** check, reserve, charge */
  once?: Once;
  /** reserve, settle, release, extend */
  hold?: HoldReference;
  /** reserve, extend */
  ttlMs?: number;
  /** reserve: the caller's name for the hold, handed back on a repeat. */
  ticket?: string;
  /** settle: tells a repeat from another cost. */
  fingerprint?: string;
  /** settle, release: what was reserved, for reports of demand. */
  reserved?: Record<string, number>;
  /** refuse: why the key cannot be used. */
  code?: DecisionCode;
}

export type Verb =
  | 'check'
  | 'reserve'
  | 'charge'
  | 'settle'
  | 'release'
  | 'extend'
  /** Only records a refusal that needs no balance. */
  | 'refuse'
  /** Only reads balances. */
  | 'read';

export interface Operation {
  verb: Verb;
  tenant: Owner;
  key: Owner | undefined;
  cost: Amounts;
  details: Details | undefined;
}

/** One limit as an operation left it. */
export interface Reading {
  owner: OwnerKind;
  term: Term;
  balance: Bucket | Tally;
  /** Until the call would fit: 0 if it does, NEVER_MS if waiting cannot help. */
  waitMs: number;
  exceeded: boolean;
}

/** In the order of the numbers by which the Lua reports them. */
export const STATUSES = [
  'done',
  'refused',
  /** Done before, and nothing has changed now. */
  'repeated',
  'too_many_holds',
  'too_many_records',
  'idempotency_conflict',
  'reservation_closed',
  'reservation_expired',
] as const;
export type Status = (typeof STATUSES)[number];

export interface Outcome {
  status: Status;
  atMs: number;
  /** The key's limits, then the tenant's. */
  readings: Reading[];
  /** When an open hold expires, else 0. */
  expiresAtMs: number;
  /** Of the first reservation, on a repeat. */
  ticket?: string;
}
