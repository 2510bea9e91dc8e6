import type { Condition, ConditionInput, Labels, LabelsInput } from './label.types';
import type { PageQuery } from './page.types';

export type Period = 'hour' | 'day' | 'week' | 'month' | 'year' | 'lifetime';
export type LimitMode = 'enforce' | 'shadow';
export type OwnerKind = 'key' | 'tenant';

/** A whole number of permits, or whole numbers by meter: `{ tokens: 1200 }`. */
export type Cost = number | Record<string, number>;

interface DefaultedFields {
  /** What the limit counts. Default `permits`. */
  meter?: string;
  /** A `shadow` limit reports and never refuses. Default `enforce`. */
  mode?: LimitMode;
  /** Whether a call that does not name the meter needs 1 left. Default `require`. */
  whenUnnamed?: 'require' | 'skip';
}

interface LimitFields<When, Figures> extends DefaultedFields {
  /** A lower-case slug. */
  name: string;
  /** Keeps a balance for each combination of these labels. */
  per?: string[];
  /** Applies only if every named label matches. */
  when?: When;
  /** Does not apply if every named label matches. */
  unless?: When;
  /** With `per`: the first whose `when` matches replaces the figures that it names, up to any `until`. */
  overrides?: (Figures & { when: When; until?: string })[];
  /** The limit that this shadow is a new version of. */
  trialOf?: string;
}

interface BucketFigures {
  capacity: number;
  /** Gained continuously over each `intervalMs`. */
  refill: number;
  intervalMs: number;
}

export interface BucketLimit<When = ConditionInput>
  extends LimitFields<When, Partial<BucketFigures>>, BucketFigures {
  kind: 'bucket';
}

export interface BudgetLimit<When = ConditionInput> extends LimitFields<When, { amount: number }> {
  kind: 'budget';
  /** Null for no ceiling, which can only end a chain. */
  amount: number | null;
  period: Period;
  /** What is left when a month or year ends, up to `max`, counts in the next. Not with `per`. */
  rollover?: { max: number };
  /** The budget that pays once this one is spent. Null drops the link of the plan's budget. */
  overflowTo?: string | null;
  /** Percentages at which `budget.warning` is sent, in place of 80. */
  alertAt?: number[];
}

export interface ConcurrencyLimit<When = ConditionInput> extends LimitFields<
  When,
  { max: number }
> {
  kind: 'concurrency';
  /** Open reservations at once. */
  max: number;
}

export type LimitInput<When = ConditionInput> =
  BucketLimit<When> | BudgetLimit<When> | ConcurrencyLimit<When>;
/** A limit as Weir answers it, with its defaults filled in. */
export type Limit = LimitInput<Condition> & Required<DefaultedFields>;

export interface LimitStatus {
  name: string;
  owner: OwnerKind;
  kind: Limit['kind'];
  /** Null for a budget with no ceiling, as is `remaining`. */
  quota: number | null;
  remaining: number | null;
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
  /** Present when the call asked nothing of this limit. */
  skipped?: boolean;
  per?: string[];
  /** With `per`: the values that chose the balance. */
  labels?: Labels;
  overflowTo?: string;
  trialOf?: string;
}

export interface LimitBalance extends LimitStatus {
  debt: number;
  meter: string;
  mode: LimitMode;
  period?: Period;
  used?: number;
  held?: number;
  granted?: number;
  /** With `rollover`: the part of `quota` that the last period left. */
  rolledOver?: number;
  /** What a next plan does to a budget by the end of its period. `amount` is the budget's from then on. */
  scheduled?: { at: string; change: 'renews' | 'resizes' | 'ends'; amount?: number | null };
}

/** Unspent credit of a budget that is out of force. */
export interface DormantCredit {
  name: string;
  owner: OwnerKind;
  meter: string;
  period: Period;
  labels?: Labels;
  remaining: number;
}

export interface Balance {
  limits: LimitBalance[];
  dormant?: DormantCredit[];
}

export interface GrantedBalance extends Balance {
  grantId: string;
}

export interface OwnBalance {
  limits: LimitBalance[];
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
  /** For a limit with `per`: each of its labels, or `''` for the calls that lack one. */
  labels?: LabelsInput;
  /** When what is unspent of it goes. For a `lifetime` budget without `per`. */
  expiresAt?: string | null;
  /** For people. The tenant's own operators can read it. */
  reason?: string | null;
  /** The same grant is applied once, for good. */
  idempotencyKey: string;
}

export interface GrantQuery extends PageQuery {
  limitName?: string;
  /** Whether it has an `expiresAt` that is still to come, and is not voided. */
  live?: boolean;
}

export interface Grant {
  id: string;
  limitName: string;
  amount: number;
  labels?: Labels;
  expiresAt?: string;
  /** With `expiresAt`: what is unspent, and 0 once it has passed. */
  remaining?: number;
  reason?: string;
  meter?: string;
  voidedAt?: string;
  /** What its void took back. */
  voided?: number;
  idempotencyKey: string;
  createdAt: string;
}

export interface Holds {
  /** The 100 that expire first. */
  items: {
    /** The reservation's id. Only the platform's admins see it. */
    id?: string;
    keyId: string | null;
    cost: Record<string, number>;
    labels?: Record<string, string>;
    expiresAt: string;
  }[];
  total: number;
}
