import type { Labels, LabelsInput } from './label.types';
import type { Limit, LimitInput } from './limit.types';
import type { TenantPageQuery } from './page.types';
import type { NextPlan, NextPlanInput } from './plan.types';

interface KeyFields {
  name: string;
  /** Your own id for the key. Unique in its tenant. */
  externalId?: string | null;
  planId?: string | null;
  /** A plan that takes over later. `null`, or a new `planId`, cancels it. */
  nextPlan?: NextPlanInput | null;
  /** These replace the plan's limits of the same name, and add the others. */
  limits?: LimitInput[] | null;
  /** One that ends in `*` takes any ending. */
  scopes?: string[] | null;
  /** These win over a call's. Only the platform's admins set them. */
  labels?: LabelsInput | null;
  expiresAt?: string | null;
  metadata?: Record<string, unknown> | null;
}

export interface CreateKey extends KeyFields {
  /** Defaults to the access token's tenant. */
  tenantId?: string;
  status?: 'active' | 'disabled';
}

export interface UpdateKey extends Partial<KeyFields> {
  status?: Key['status'];
  /** The version that was read. A stale one is `version_conflict`. */
  version?: number;
  /** Lets the edit take a budget that has unspent credit out of force. */
  allowDormantCredit?: boolean;
}

export interface KeyQuery extends TenantPageQuery {
  externalId?: string;
  planId?: string;
  status?: Key['status'];
  /** Whether `expiresAt` has passed, whatever the status. */
  expired?: boolean;
}

export interface Key {
  id: string;
  tenantId: string;
  tenantName: string;
  name: string;
  externalId?: string;
  /** The name of the applied file that has it. */
  managedBy?: string;
  /** Enough of the secret to recognise it. */
  hint: string;
  planId: string | null;
  planName: string | null;
  /** The plan that is to take over, if any. */
  nextPlan?: NextPlan;
  nextPlanName?: string;
  limits: Limit[];
  /** Its own limits that are out of force, as its plan lacks the link that they replaced. */
  dormantLimits?: string[];
  scopes: string[];
  labels?: Labels;
  expiresAt: string | null;
  metadata: Record<string, unknown>;
  status: 'active' | 'disabled' | 'revoked';
  /** The end of a rotation's grace period. */
  previousSecretExpiresAt: string | null;
  /** The end of each secret that is still in its grace period, oldest first; if any. */
  earlierSecretsExpireAt?: string[];
  version: number;
  createdAt: string;
  updatedAt: string;
}

export interface IssuedKey extends Key {
  /** Shown only now. */
  secret: string;
}

/** An existing key: its secret, or the SHA-256 of that in hex or base64. */
export type ImportRow = { name: string; key: string } | { name: string; sha256: string };

export interface ImportQuery {
  tenantId?: string;
  planId?: string;
  dryRun?: boolean;
}

export interface ImportResult {
  imported: number;
  skipped: number;
  dryRun: boolean;
  /** Columns that Weir does not read, if any. */
  ignoredColumns?: string[];
  /** What the file may be missing, if anything. */
  warnings?: string[];
}

export interface SearchHit {
  type: 'tenant' | 'key' | 'plan';
  id: string;
  name: string;
  tenantName: string | null;
  hint: string | null;
  /** Why its calls are refused, if they are. `replaced` is of a secret, not its key. */
  inactive?: 'suspended' | 'disabled' | 'revoked' | 'expired' | 'replaced';
}
