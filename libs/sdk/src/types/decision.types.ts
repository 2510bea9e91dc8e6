import type { LabelsInput } from './label.types';
import type { Cost, LimitInput, LimitStatus } from './limit.types';
import type { PriceInput } from './price.types';

/** Later versions of Weir may add codes. Go by `allowed`. */
export type DecisionCode =
  | 'ok'
  | 'rate_limited'
  | 'cost_too_large'
  | 'budget_exhausted'
  | 'concurrency_limited'
  | 'too_many_holds'
  | 'too_many_records'
  | 'too_many_balances'
  | 'key_unknown'
  | 'key_disabled'
  | 'key_revoked'
  | 'key_expired'
  | 'tenant_suspended'
  | 'scope_missing'
  | 'unpriced'
  | 'idempotency_conflict'
  | 'unavailable';

/** Whose limits apply. Give exactly one. */
export interface Subject {
  /** The key's secret. */
  key?: string;
  keyId?: string;
  /** Applies the tenant's limits only. */
  tenantId?: string;
}

export interface CheckRequest extends Subject {
  /** Default 1 permit. */
  cost?: Cost;
  labels?: LabelsInput;
  /** Must be one of the key's scopes. */
  scope?: string;
  /** Queue for up to this long instead of being refused. */
  maxWaitMs?: number;
  /** A repeat gets the first allowed decision and is not charged. */
  idempotencyKey?: string;
}

export interface ReserveRequest extends CheckRequest {
  /** The hold lapses after this long, unless it is extended. */
  ttlMs: number;
  /** With `charge`, a hold that lapses is settled at its last known cost. Default `release`. */
  onExpiry?: 'release' | 'charge';
}

export interface ChargeRequest extends Subject {
  cost: Cost;
  labels?: LabelsInput;
  idempotencyKey?: string;
}

export interface Decision {
  allowed: boolean;
  code: DecisionCode;
  keyId?: string;
  tenantId?: string;
  /** 0 when allowed, null when waiting cannot help. */
  retryAfterMs: number | null;
  limits: LimitStatus[];
  /** What the tenant's price list added to the cost. */
  priced?: { meter: string; amount: number };
  /** With `budget_exhausted`, if the cost is above the whole quota of the budget's chain. */
  aboveQuota?: { meter: string; asked: number; quota: number; remaining: number };
  /** With `maxWaitMs`: how long to sleep before proceeding. */
  waitMs?: number;
  reservationId?: string;
  /** When the hold lapses. */
  expiresAt?: string;
  scopes?: string[];
  metadata?: Record<string, unknown>;
  /** Decided from one process's memory, Redis being away. */
  degraded?: boolean;
}

export interface SimulateRequest {
  limits: LimitInput[];
  priceList?: { meter: string; prices: PriceInput[] };
  /** `atMs` counts from `startAt`. */
  calls: { atMs: number; cost?: Cost; labels?: LabelsInput; maxWaitMs?: number }[];
  startAt?: string;
  timeZone?: string;
  billingDay?: number;
}
