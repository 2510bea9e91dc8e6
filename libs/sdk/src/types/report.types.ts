import type { DecisionCode } from './decision.types';
import type { Labels } from './label.types';
import type { LimitBalance, OwnerKind, Period } from './limit.types';
import type { Page, PageQuery, TenantPageQuery } from './page.types';

export interface UsageFilter {
  tenantId?: string;
  keyId?: string;
  /** The plan as it was at the call. */
  planId?: string;
  /** As `planId`, and also every call of the tenants that are on the plan now. */
  underPlanId?: string;
  /** Only the calls that have all of these. */
  labels?: Record<string, string | number>;
  /** The range is `[from, to)`. Default: the last 24 hours. */
  from?: string;
  to?: string;
  /** Each tenant's own billing month, instead of a range: `current`, `previous` or `2027-01`. */
  period?: string;
  code?: DecisionCode;
  /** The refusing limit: `rate`, or only one owner's, as `key.rate` or `tenant.rate`. */
  limit?: string;
  /** Only what shadow limits would have refused, or none of that. */
  shadow?: boolean;
  /** The plan of the refusing limit's owner. */
  limitPlanId?: string;
  /** With `limitPlanId`: only from this version of that plan on. */
  fromPlanVersion?: number;
}

export type Dimension = 'tenant' | 'key' | 'plan' | 'limit' | 'code' | `label.${string}`;

export interface UsageQuery extends UsageFilter {
  interval?: Usage['interval'];
  groupBy?: Dimension | `${Dimension},${Dimension}` | `${Dimension},${Dimension},${Dimension}`;
  /** Orders groups, largest first. Default `calls`. */
  sort?: 'calls' | 'rejected' | 'shadowRejected' | `cost.${string}`;
  /** Keeps only the first groups. */
  top?: number;
  timeZone?: string;
}

export interface CsvOptions {
  /** Shows `microUsd` as dollars, with six decimals. */
  dollars?: boolean;
}

export interface UsageTotals {
  allowed: number;
  rejected: number;
  rejectedBy: Record<string, number>;
  /** By meter, without holds and refusals. */
  cost: Record<string, number>;
  shadowRejected?: number;
  degraded?: number;
  /** Reservations that expired unsettled. */
  expired?: number;
  /** Charges and settlements that lacked a price. */
  unpriced?: number;
}

export interface UsageSlot extends UsageTotals {
  start: string;
}

export interface UsageGroup extends UsageTotals {
  id: string | null;
  name: string | null;
  /** With several dimensions. `id` and `name` are the first's. */
  ids?: (string | null)[];
  names?: (string | null)[];
  /** The sets of labels that a tenant's day had no room for. */
  overflow?: boolean;
  externalId?: string;
  tenantId?: string;
  tenantName?: string;
  tenantExternalId?: string;
}

export interface Usage {
  from: string;
  to: string;
  /** Every call before this time is counted. */
  completeThrough: string;
  interval: 'minute' | 'hour' | 'day' | 'month';
  timeZone: string;
  /** Calls that match the label filter may be missing. */
  incomplete?: boolean;
  /** The labels in the query that reports leave out. */
  unreportedLabels?: string[];
  /** Meters past a tenant's 256 are summed as `_other`. */
  otherMeters?: boolean;
  totals: UsageTotals;
  series: UsageSlot[];
  groups?: UsageGroup[];
}

export interface Refusal {
  code: string;
  limitName: string | null;
  owner: OwnerKind | null;
  planId: string | null;
  planName: string | null;
  planVersion: number | null;
  /** A shadow limit would have refused these calls. */
  shadow: boolean;
  count: number;
  firstAt: string;
  lastAt: string;
}

export interface Refusals {
  items: Refusal[];
  /** Calls that match the label filter may be missing. */
  incomplete?: boolean;
}

export interface LabelNameUse {
  name: string;
  /** False if only limits and the refusal log follow it. */
  reported: boolean;
}

/** Without a range, all 7 days that are kept. */
export interface RefusalLogQuery extends UsageFilter, Omit<PageQuery, 'q'> {}

export interface RefusedCall {
  at: string;
  code: string;
  /** The calls passed, and a shadow limit would have refused them. */
  shadow: boolean;
  /** Like refusals in one second are one item. */
  count: number;
  tenantId: string | null;
  tenantName: string | null;
  keyId: string | null;
  keyName: string | null;
  labels: Labels;
  cost: Record<string, number>;
  retryAfterMs: number | null;
  /** The plan of the limit's owner. */
  planId: string | null;
  planName: string | null;
  planVersion: number | null;
  /** The refusing limit, as the first of these calls met it. */
  limit: LimitBalance | null;
  degraded?: boolean;
}

/** Without a range, all that is kept. */
export type CallLogFilter = Pick<
  UsageFilter,
  'tenantId' | 'keyId' | 'planId' | 'underPlanId' | 'labels' | 'from' | 'to' | 'period'
>;
export interface CallLogQuery extends CallLogFilter, Omit<PageQuery, 'q'> {}

export interface LoggedCall {
  /** A reservation's is that of its settlement, once it has one. */
  at: string;
  tenantId: string;
  tenantName: string | null;
  keyId: string | null;
  keyName: string | null;
  labels: Labels;
  /** Negative where it corrects a charge at expiry. */
  cost: Record<string, number>;
  /** The tenant's budgets, as on its statement. */
  paidBy: { name: string; meter: string; amount: number }[];
  idempotencyKey?: string;
}

export interface RefusalLog extends Page<RefusedCall> {
  /** If the log has dropped items of this range for room: the time of the last. */
  droppedThrough?: string;
}

export interface BudgetQuery {
  tenantId?: string;
  /** 1 to 100. Default 10. */
  top?: number;
}

export interface BudgetOutlook {
  owner: OwnerKind;
  ownerId: string;
  ownerName: string;
  tenantId: string;
  tenantName: string;
  limitName: string;
  /** With `per`: whose balance it is. */
  labels?: Record<string, string>;
  meter: string;
  period: Period;
  quota: number;
  used: number;
  overflowTo?: string;
  /** What its whole chain can still pay, if it is in one. Null if that has no ceiling. */
  chainRemaining?: number | null;
  resetsAt: string | null;
  /** At the pace so far; null if it is spent or will last until it resets. */
  runsOutAt: string | null;
}

export interface AuditQuery extends TenantPageQuery {
  resourceId?: string;
  from?: string;
  to?: string;
}

export interface AuditEvent {
  id: string;
  /** Such as `plan.updated`. */
  action: string;
  actor: { type: 'operator' | 'access_token' | 'portal' | 'system'; id: string; name: string };
  resourceId: string;
  resourceName: string;
  tenantId: string | null;
  tenantName?: string;
  before: Record<string, unknown> | null;
  after: Record<string, unknown> | null;
  createdAt: string;
}
