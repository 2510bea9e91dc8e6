import type { Limit, LimitInput } from './limit.types';
import type { TenantPageQuery } from './page.types';

export interface CreatePlan {
  name: string;
  /** Your own id for the plan. Unique, and set only by the platform. */
  externalId?: string | null;
  /** Makes the plan private to this tenant. */
  tenantId?: string | null;
  limits?: LimitInput[] | null;
  /** The ceiling on scopes for tenants on the plan. Set only by the platform. */
  allowedScopes?: string[] | null;
  /** Logs every allowed call for this many days, from 1 to 400. */
  callLogDays?: number | null;
  /** Prices the calls of tenants on the plan. Set only by the platform. */
  priceListId?: string | null;
}

export interface UpdatePlan {
  name?: string;
  externalId?: string | null;
  limits?: LimitInput[] | null;
  allowedScopes?: string[] | null;
  /** Logs every allowed call for this many days, from 1 to 400. */
  callLogDays?: number | null;
  priceListId?: string | null;
  /** The version that was read. A stale one is `version_conflict`. */
  version?: number;
  /** Lets the edit take a budget that has unspent credit out of force. */
  allowDormantCredit?: boolean;
}

export interface PlanQuery extends TenantPageQuery {
  priceListId?: string;
  externalId?: string;
  /** Only shared plans, or only private ones. */
  shared?: boolean;
}

export interface PlanVersion {
  version: number;
  name: string;
  limits: Limit[];
  createdAt: string;
}

export interface Plan extends PlanVersion {
  id: string;
  externalId?: string;
  /** The name of the applied file that has it, if any. */
  managedBy?: string;
  tenantId: string | null;
  allowedScopes?: string[];
  callLogDays?: number;
  priceListId?: string;
  keyCount: number;
  tenantCount: number;
  updatedAt: string;
}

interface Comparison {
  current: { allowed: number; rejected: number };
  proposed: { allowed: number; rejected: number };
}

export interface AffectedKey extends Comparison {
  keyId: string;
  name: string;
  tenantId: string;
  tenantName: string;
}

export interface Preview {
  current: Comparison['current'] | null;
  proposed: Comparison['proposed'] | null;
  /** The changed limits that cannot be replayed, if any. Both counts are then null. */
  notReplayed?: string[];
  from: string;
  to: string;
  keys: AffectedKey[];
  /** What this estimate leaves out, as sentences. */
  caveats: string[];
}

export interface NextPlanInput {
  planId: string;
  /** Defaults to the end of the billing month. A past time means at once. */
  at?: string;
}

export interface TenantNextPlanInput extends NextPlanInput {
  /** Ends the billing month at the change of plan, and starts a whole new one. */
  restartMonth?: boolean;
}

export type NextPlan = TenantNextPlanInput & { at: string };
