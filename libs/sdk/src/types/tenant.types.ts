import type { Limit, LimitInput } from './limit.types';
import type { TenantPageQuery } from './page.types';
import type { NextPlan, TenantNextPlanInput } from './plan.types';

export interface CreateTenant {
  name: string;
  /** Your own id for the tenant. Unique. */
  externalId?: string | null;
  /** An IANA name. Default `UTC`. */
  timeZone?: string;
  /** The day on which monthly budgets start. Default 1. */
  billingDay?: number;
  status?: Tenant['status'];
  onOutage?: Tenant['onOutage'];
  planId?: string | null;
  /** A plan that takes over later. `null`, or a new `planId`, cancels it. */
  nextPlan?: TenantNextPlanInput | null;
  limits?: LimitInput[] | null;
  metadata?: Record<string, unknown> | null;
  /** A call's scope must also be among these. With `null`, its plan decides. */
  allowedScopes?: string[] | null;
  /** Logs every allowed call for this many days, from 1 to 400. */
  callLogDays?: number | null;
  /** With `null`, its plan's price list counts. */
  priceListId?: string | null;
}

export interface UpdateTenant extends Partial<CreateTenant> {
  /** With a new `planId`: ends the billing month now, and starts a whole new one. */
  restartMonth?: boolean;
  /** The version that was read. A stale one is `version_conflict`. */
  version?: number;
  /** Lets the edit take a budget that has unspent credit out of force. */
  allowDormantCredit?: boolean;
}

export interface TenantQuery extends TenantPageQuery {
  priceListId?: string;
  planId?: string;
  externalId?: string;
  status?: Tenant['status'];
  /** Only deleted tenants, whose statements remain. */
  deleted?: boolean;
}

export interface Tenant {
  id: string;
  name: string;
  externalId: string | null;
  timeZone: string;
  billingDay: number;
  /** While a new `timeZone` or `billingDay` is pending: when billing months start to follow it. */
  calendarFrom?: string;
  status: 'active' | 'suspended';
  onOutage: 'deny' | 'local';
  planId: string | null;
  planName: string | null;
  /** The plan that is to take over, if any. */
  nextPlan?: NextPlan;
  nextPlanName?: string;
  limits: Limit[];
  /** Its own limits that are out of force, as its plan lacks the link that they replaced. */
  dormantLimits?: string[];
  metadata: Record<string, unknown>;
  allowedScopes?: string[];
  callLogDays?: number;
  priceListId?: string;
  /** The name of the applied file that has it, if any. */
  managedBy?: string;
  version: number;
  createdAt: string;
  updatedAt: string;
  deletedAt?: string;
}
