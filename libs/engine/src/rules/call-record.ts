import type { Labels } from '@weir/contracts';
import { hash } from 'node:crypto';
import type { Address } from './balance-id';
import type { JournalPosition } from './journal';
import type { HoldChange, Operation, SoFar } from './operation';

/** What a hold took from one balance. */
export interface Share extends Address {
  amount: number;
  isBucket?: true;
}

export interface Recorded {
  id: string;
  tenantId: string;
  keyId: string | null;
  atMs: number;
  /** After this, its id may name another call. */
  keepUntilMs: number;
  cost: Record<string, number>;
  labels?: Labels;
}

/** The first allowed call under an idempotency key, or an undo. */
export interface KeyRecord extends Recorded {
  kind: 'key';
  state: 'done' | 'undone';
  fingerprint: string;
  /** The terms that it was decided by, and its outcome under them, as outcome-codec.ts has both. */
  memo: string;
  outcome: number[];
  reservationId?: string;
  /** Of a reservation that is charged at its expiry. */
  holdId?: string;
  /** How many more times it was decided than undone, if not 1. */
  standing?: number;
}

/** In the order in which a hold may go through them. */
export const HOLD_STATES = ['open', 'expired', 'charged', 'released', 'settled'] as const;
export type HoldState = (typeof HOLD_STATES)[number];

/** A reservation, with the cost and labels that it was made with. */
export interface HoldRecord extends Recorded, SoFar {
  kind: 'hold';
  state: HoldState;
  expiresAtMs: number;
  settleByMs: number;
  /** When it was last extended. Credit that had expired by then does not pay it. */
  extendedAtMs?: number;
  /** Only an extension of it has been folded so far. */
  isAwaited?: true;
  /** The plan that reports count it under. */
  planId: string;
  planVersion: number;
  /** While it is open. */
  shares: Share[];
  /** Of the cost that it was settled at. */
  fingerprint?: string;
  onExpiry?: 'charge';
  /** While such a hold is open: its id, whose encrypted labels find its balances after an erasure. */
  reservationId?: string;
  /** Once it is `charged`: how, so that a later closing can correct that. */
  charge?: Pick<KeyRecord, 'atMs' | 'cost' | 'memo' | 'outcome'> &
    Pick<Operation, 'balanceIds' | 'callLog'>;
}

export function stateAfter(closing: HoldChange & { verb: 'settle' | 'release' }): HoldState {
  if (closing.verb === 'release') return 'released';
  return closing.expiredAtMs === undefined ? 'settled' : 'charged';
}

/** What makes a call happen once. Postgres has them all, and an engine caches some. */
export type CallRecord = KeyRecord | HoldRecord;

/** What Postgres has under an id, and how much of the shard's journal it had when it said so. */
export interface Lookup extends JournalPosition {
  record?: CallRecord;
}

/** Has an engine take a key for new without asking. The fold still finds it if it was not. */
export const NO_LOOKUP: Lookup = { epoch: Number.MAX_SAFE_INTEGER, seq: 0 };

/** Stored records depend on this, so it may never change. */
export function recordIdOf(name: string): string {
  return hash('sha1', name).slice(0, 26);
}
