import type { Labels } from '@weir/contracts';
import type { Bucket } from './bucket';
import type { CallRecord } from './call-record';
import type { Carry } from './rollover';
import type { JournalPosition } from './journal';

export interface BalanceReference {
  tenantId: string;
  ownerId: string;
  balanceId: string;
}

/** Tells a balance from all others, in a map or a set. */
export function balanceKeyOf({ ownerId, balanceId }: Omit<BalanceReference, 'tenantId'>): string {
  return `${ownerId} ${balanceId}`;
}

export interface BudgetAdjustment extends BalanceReference {
  kind: 'budget';
  periodEndMs: number;
  used: number;
  granted: number;
  /** Of a limit with `per`: the values that chose the balance. */
  labels?: Labels;
  /** The term's, as this may be what starts its period. */
  carry?: Carry;
}

/** Sets a budget to what Postgres has of it, whatever it was. */
export interface BudgetTotal extends Omit<BudgetAdjustment, 'kind'> {
  kind: 'total';
}

/** Adds permits, up to the capacity, or takes them, down to none. */
export interface BucketAdjustment extends BalanceReference {
  kind: 'bucket';
  permits: number;
  /** The bucket to start from if the owner has none yet. */
  initial?: Bucket;
}

/** A correction to a balance that no call makes: a grant, a reset, a restored total. */
export type Adjustment =
  | BudgetAdjustment
  | BudgetTotal
  | BucketAdjustment
  /** Tells of a call that the engine has lost, or that was decided elsewhere. */
  | CallRecord
  /** Drops the account of a deleted key or tenant, or one of its detached balances. */
  | { kind: 'forget'; tenantId: string; ownerId: string; balanceId?: string };

/** A committed change, as the engine's fence takes it in. */
export interface Change {
  revision: number;
  /** The ids of whatever caches must drop. */
  touched: string[];
  adjustments: Adjustment[];
}

/** What Postgres has of some budgets, with how much of the journal and which changes that was. */
export interface TotalsLookup extends JournalPosition {
  revision: number;
  /** A budget that is not among them is unused. */
  totals: BudgetTotal[];
}
