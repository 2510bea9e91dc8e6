import type { Transaction } from '../../../platform/postgres/database';
import { sql } from '../../../platform/postgres/sql';

/** A deleted key gives its secret up to an import. A revoked key and a replaced secret never do. */
const TAKEN_SECRETS = sql`(
  SELECT sha256, tenant_id, status = 'active' AND key_secrets.expires_at IS NULL AS is_active
  FROM key_secrets JOIN keys ON keys.id = key_id
  WHERE deleted_at IS NULL OR status = 'revoked' OR key_secrets.expires_at IS NOT NULL) AS taken`;

export interface KnownSecrets {
  count: number;
  /** The rows whose secret is another tenant's. */
  foreignRows: number[];
  /** The rows that disable or revoke a secret which works. */
  stoppedRows: number[];
}

export async function findKnownSecrets(
  tx: Transaction,
  batch: Uint8Array,
  tenantId: string,
): Promise<KnownSecrets> {
  const [known] = await tx.$queryRaw<KnownSecrets[]>`
    SELECT count(*)::int AS count,
      coalesce(array_agg("row" ORDER BY "row") FILTER (WHERE tenant_id <> ${tenantId}), '{}')
        AS "foreignRows",
      coalesce(array_agg("row" ORDER BY "row") FILTER (WHERE is_active AND status <> 'active'), '{}')
        AS "stoppedRows"
    FROM json_to_recordset(${new TextDecoder().decode(batch)}::text::json) AS incoming("row" int, sha256 text, status text)
    JOIN ${TAKEN_SECRETS} USING (sha256)`;
  return known!;
}

/** Adds the keys of a batch whose secrets are new. */
export async function insertKeys(
  tx: Transaction,
  batch: Uint8Array,
  { tenantId, planId, now }: { tenantId: string; planId: string | null; now: Date },
): Promise<void> {
  await tx.$executeRaw`
    WITH fresh AS (
      SELECT * FROM json_to_recordset(${new TextDecoder().decode(batch)}::text::json) AS incoming(
        id text, name text, sha256 text, hint text, status text,
        "expiresAt" timestamptz, scopes text[], metadata jsonb)
      WHERE NOT EXISTS (SELECT FROM ${TAKEN_SECRETS} WHERE sha256 = incoming.sha256)),
    added AS (
      INSERT INTO keys (id, tenant_id, name, hint, plan_id, limits, limits_edited_at, scopes,
        expires_at, metadata, status, created_at, updated_at)
      SELECT id, ${tenantId}, name, hint, ${planId}, '[]', ${now}, scopes,
        "expiresAt", metadata, status, ${now}, ${now}
      FROM fresh)
    INSERT INTO key_secrets (sha256, key_id) SELECT sha256, id FROM fresh
    ON CONFLICT (sha256) DO UPDATE SET key_id = excluded.key_id`;
}

/** A foreign-key check planned while `keys` was nearly empty would scan it for every new row. */
export async function forgetQueryPlans(tx: Transaction): Promise<void> {
  await tx.$executeRaw`DISCARD PLANS`;
}

/** Lists and lookups are planned from these statistics, which an import can put far out. */
export async function refreshStatistics(tx: Transaction): Promise<void> {
  await tx.$executeRaw`ANALYZE (SKIP_LOCKED) keys, key_secrets`;
}
