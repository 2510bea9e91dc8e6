import type { GateSettings, Key, Labels, Limit, Metadata, Role, Tenant } from '@weir/contracts';
import { type ExpiringGrant, LAPSED_GRANT_MS, type Span } from '@weir/engine';

/** `secret` and `token` go by SHA-256, `key` and `tenant` by id, and `prices` by `pricesName`. */
export interface Reference {
  kind: 'secret' | 'key' | 'tenant' | 'token' | 'prices';
  value: string;
}

/** A plan's limits from a time on, without their conditions and overrides. */
export interface PlanVersion {
  sinceMs: number;
  limits: Limit[];
}

/** What an owner had before an edit. */
interface FormerLimits extends Span {
  own: Limit[];
  replacedLinks: string[];
  planVersions: PlanVersion[] | null;
}

interface OwnerRow {
  id: string;
  name: string;
  /** As stored: from `nextPlanAtMs` on, the next plan is the one in force. */
  planId: string | null;
  nextPlanId: string | null;
  nextPlanAtMs: number | null;
  /** Its own limits, in JSON. */
  limits: string;
  /** Those of them that have replaced a link of a plan's chain, if any has. */
  replacedLinks: string[] | null;
  /** With those that expired lately. Null when it has none. */
  grants: ExpiringGrant[] | null;
  editedAtMs: number;
  /** Those in which something may have rolled over, or null. */
  former: FormerLimits[] | null;
  deleted: boolean;
  deletedAtMs: number | null;
}

export interface KeyRow extends OwnerRow {
  tenantId: string;
  status: Key['status'];
  expiresAtMs: number | null;
  /** Of its secret; null once it is deleted and an import has given that to another key. */
  sha256: string | null;
  /** When secrets that rotations replaced stop working, by SHA-256. One with no grace only if asked for. */
  earlierSecrets: Record<string, number> | null;
  /** Null when empty. */
  labels: Labels | null;
  scopes: string[] | null;
  metadata: Metadata | null;
  /** Roughly, in memory. */
  bytes: number;
}

export interface TenantRow extends OwnerRow, Pick<Tenant, 'status' | 'onOutage'> {
  /** CalendarSetting[], in JSON. */
  calendar: string;
  createdAtMs: number;
  /** The earliest restart of the month, past or to come, that its grants have yet to follow. */
  restartDueAtMs: number | null;
  allowedScopes: string[] | null;
  callLogDays: number | null;
  priceListId: string | null;
}

export interface PlanRow {
  id: string;
  version: number;
  limits: Limit[];
  /** For each trial, the version since which it has been as it is. */
  trialStarts: Record<string, number>;
  /** Oldest first. Null if none of them rolls over. */
  versions: PlanVersion[] | null;
  allowedScopes: string[] | null;
  callLogDays: number | null;
  priceListId: string | null;
  editedAtMs: number;
}

/** Names one version of a price list. Its prices are read apart, and only once, as they may be many. */
export interface PriceListRow {
  id: string;
  version: number;
}

export const pricesName = ({ id, version }: PriceListRow): string => `${id} ${version}`;

export interface TokenRow {
  sha256: string;
  id: string;
  name: string;
  role: Role;
  tenantId: string | null;
  gate: GateSettings | null;
}

/** Everything that some references lead to, as it was at one revision. */
export interface Found {
  revision: number;
  keys: KeyRow[];
  tenants: TenantRow[];
  plans: PlanRow[];
  priceLists: PriceListRow[];
  tokens: TokenRow[];
}

const ms = (column: string): string => `(extract(epoch FROM ${column}) * 1000)::bigint`;
const list = (rows: string): string => `(SELECT coalesce(json_agg(row), '[]') FROM ${rows} AS row)`;
const ROLLS_OVER = `limits @? '$[*].rollover'`;

// Rolling over asks only what a budget's amount was as a period ended. So neither many edits nor
// long lists of patterns make an owner's past large.
const WITHOUT_PATTERNS = `(SELECT coalesce(jsonb_agg(one - '{when,unless,overrides}'::text[]), '[]')
  FROM jsonb_array_elements(limits) one)`;
const versionsWhere = (condition: string, isNeeded: string = 'false'): string => `(
  SELECT CASE WHEN bool_or(${ROLLS_OVER}) OR ${isNeeded} THEN json_agg(json_build_object(
    'sinceMs', ${ms('created_at')}, 'limits', ${WITHOUT_PATTERNS}) ORDER BY version) END
  FROM plan_versions WHERE may_end_period AND ${condition})`;
const ownerColumns = (table: string): string => `id, name, plan_id AS "planId", limits::text,
  nullif(replaced_links, '{}') AS "replacedLinks",
  next_plan_id AS "nextPlanId", ${ms('next_plan_at')} AS "nextPlanAtMs",
  (SELECT json_agg(json_build_object('balanceId', balance_id, 'amount', amount,
      'expiresAtMs', ${ms('grants.expires_at')}, 'createdAtMs', ${ms('grants.created_at')}) ORDER BY position)
    FROM grants WHERE owner_id = ${table}.id AND grants.expires_at > $5::text::timestamptz
      AND voided_at IS NULL) AS grants,
  (SELECT json_agg(json_build_object('startMs', ${ms('since')}, 'endMs', ${ms('until')},
      'own', ${WITHOUT_PATTERNS}, 'replacedLinks', replaced_links, 'planVersions', versions))
    FROM former_limits former, LATERAL ${versionsWhere('plan_id = former.plan_id AND created_at < until', `former.${ROLLS_OVER}`)} plan (versions)
    WHERE owner_id = ${table}.id AND may_end_period AND (${ROLLS_OVER} OR versions IS NOT NULL)) AS former,
  ${ms('limits_edited_at')} AS "editedAtMs", deleted_at IS NOT NULL AS deleted,
  ${ms('deleted_at')} AS "deletedAtMs"`;

const LOOKUP = `
  WITH found_keys AS (
    SELECT ${ownerColumns('keys')}, tenant_id AS "tenantId", status,
      ${ms('expires_at')} AS "expiresAtMs",
      (SELECT sha256 FROM key_secrets WHERE key_id = keys.id AND expires_at IS NULL),
      (SELECT json_object_agg(sha256, ${ms('expires_at')}) FROM key_secrets
        WHERE key_id = keys.id AND expires_at IS NOT NULL
          AND (expires_at > 'epoch' OR sha256 = ANY($1))) AS "earlierSecrets",
      labels, nullif(scopes, '{}') AS scopes, nullif(metadata, '{}') AS metadata,
      600 + length(concat(limits, name, scopes, labels)) + 2 * length(metadata::text) AS bytes
    FROM keys
    WHERE id = ANY($2::text[] || ARRAY(SELECT key_id FROM key_secrets WHERE sha256 = ANY($1)))
  ), found_tenants AS (
    SELECT ${ownerColumns('tenants')}, status, on_outage AS "onOutage", calendar::text,
      ${ms('created_at')} AS "createdAtMs", ${ms('restart_due_at')} AS "restartDueAtMs",
      allowed_scopes AS "allowedScopes", call_log_days AS "callLogDays", price_list_id AS "priceListId"
    FROM tenants WHERE id = ANY($3::text[] || ARRAY(SELECT DISTINCT "tenantId" FROM found_keys))
  ), found_plans AS (
    SELECT id, version, limits, allowed_scopes AS "allowedScopes", call_log_days AS "callLogDays",
      price_list_id AS "priceListId", trial_starts AS "trialStarts",
      ${versionsWhere('plan_id = plans.id')} AS versions,
      ${ms('limits_edited_at')} AS "editedAtMs" FROM plans
    WHERE id = ANY(ARRAY(SELECT unnest(ARRAY["planId", "nextPlanId"]) FROM found_keys
      UNION SELECT unnest(ARRAY["planId", "nextPlanId"]) FROM found_tenants))
  ), found_price_lists AS (
    SELECT id, version FROM price_lists WHERE id = ANY(ARRAY(
      SELECT "priceListId" FROM found_tenants UNION SELECT "priceListId" FROM found_plans))
  ), found_tokens AS (
    SELECT sha256, id, name, role, tenant_id AS "tenantId", gate
    FROM access_tokens WHERE sha256 = ANY($4)
  )
  SELECT revision::float8, ${list('found_keys')} AS keys,
    ${list('found_tenants')} AS tenants, ${list('found_plans')} AS plans,
    ${list('found_price_lists')} AS "priceLists", ${list('found_tokens')} AS tokens
  FROM installation`;

/** Another clock, such as Redis's, may be the one that tells whether a grant has expired. */
const CLOCK_MARGIN_MS = 3_600_000;

/** Answers one row, a `Found`. */
export function lookupQuery(
  references: Reference[],
  nowMs: number,
): { text: string; values: unknown[] } {
  const valuesOf = (wanted: string): string[] =>
    references.filter(({ kind }) => kind === wanted).map(({ value }) => value);
  const expiringAfter = new Date(nowMs - LAPSED_GRANT_MS - CLOCK_MARGIN_MS).toISOString();
  return {
    text: LOOKUP,
    values: [...['secret', 'key', 'tenant', 'token'].map(valuesOf), expiringAfter],
  };
}
