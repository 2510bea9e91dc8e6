import type { Bucket } from './bucket';
import type { HoldReference } from './operation';

interface BalanceReference {
  tenantId: string;
  ownerId: string;
  balanceId: string;
}

export interface BudgetAdjustment extends BalanceReference {
  kind: 'budget';
  periodEndMs: number;
  used: number;
  granted: number;
}

/** Adds permits, up to the capacity, or takes them, down to none. */
export interface BucketAdjustment extends BalanceReference {
  kind: 'bucket';
  permits: number;
  /** The bucket to start from if the owner has none yet. */
  initial?: Bucket;
}

/** Remembers a settlement or release made elsewhere, so that a repeat of it changes nothing. */
export interface HoldClosure {
  kind: 'close';
  tenantId: string;
  hold: HoldReference;
  state: 'settled' | 'released';
  fingerprint: string | undefined;
}

/** A correction to a balance that no call makes: a grant, a reset, a restored total. */
export type Adjustment =
  | BudgetAdjustment
  | BucketAdjustment
  | HoldClosure
  /** Drops every balance of a deleted key or tenant. */
  | { kind: 'forget'; tenantId: string; ownerId: string };

/** A committed change, as the engine's fence takes it in. */
export interface Change {
  revision: number;
  /** The ids of whatever caches must drop. */
  touched: string[];
  adjustments: Adjustment[];
}
