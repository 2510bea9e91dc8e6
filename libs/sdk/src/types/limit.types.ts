export type Period = 'hour' | 'day' | 'week' | 'month' | 'lifetime';
export type LimitMode = 'enforce' | 'shadow';
export type OwnerKind = 'key' | 'tenant';

/** A whole number of permits, or whole numbers by meter: `{ tokens: 1200 }`. */
export type Cost = number | Record<string, number>;

interface LimitFields {
  /** A lower-case slug. */
  name: string;
  /** What the limit counts. Default `permits`. */
  meter?: string;
  /** A `shadow` limit reports and never refuses. Default `enforce`. */
  mode?: LimitMode;
  /** Whether a call that does not name the meter needs 1 left. Default `require`. */
  whenUnnamed?: 'require' | 'skip';
}

export interface BucketLimit extends LimitFields {
  kind: 'bucket';
  capacity: number;
  /** Gained continuously over each `intervalMs`. */
  refill: number;
  intervalMs: number;
}

export interface BudgetLimit extends LimitFields {
  kind: 'budget';
  amount: number;
  period: Period;
}

export interface ConcurrencyLimit extends LimitFields {
  kind: 'concurrency';
  /** Open reservations at once. */
  max: number;
}

export type LimitInput = BucketLimit | BudgetLimit | ConcurrencyLimit;
/** A limit as Weir answers it, with its defaults filled in. */
export type Limit = Required<LimitInput>;

export interface LimitStatus {
  name: string;
  owner: OwnerKind;
  kind: Limit['kind'];
  quota: number;
  remaining: number;
  /** Until a bucket is full or a period ends. */
  resetMs: number | null;
  exceeded: boolean;
  /** A bucket's time to fill, or a period's length. */
  windowMs?: number;
  /** Until a bucket that is not full gains a permit. */
  nextMs?: number;
  /** Present when above 0. */
  debt?: number;
  /** Present when not `permits`. */
  meter?: string;
  /** Present when `shadow`. */
  mode?: LimitMode;
}

export interface LimitBalance extends LimitStatus {
  debt: number;
  meter: string;
  mode: LimitMode;
  period?: Period;
  used?: number;
  held?: number;
  granted?: number;
}

export interface Balance {
  limits: LimitBalance[];
}

export interface OwnBalance extends Balance {
  keyId: string;
  tenantId: string;
  name: string;
  scopes: string[];
  expiresAt: string | null;
}

export interface GrantRequest {
  limitName: string;
  /** Negative to take away. */
  amount: number;
  /** The same grant is applied once, for good. */
  idempotencyKey: string;
}

export interface Holds {
  /** The 100 that expire first. */
  items: { keyId: string | null; cost: Record<string, number>; expiresAt: string }[];
  total: number;
}
