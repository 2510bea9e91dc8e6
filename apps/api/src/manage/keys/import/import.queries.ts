import type { Transaction } from '../../../platform/postgres/database';

export interface KnownSecrets {
  count: number;
  /** The rows whose secret is another tenant's. */
  foreignRows: number[];
}

export async function findKnownSecrets(
  tx: Transaction,
  batch: string,
  tenantId: string,
): Promise<KnownSecrets> {
  const [known] = await tx.$queryRaw<KnownSecrets[]>`
    SELECT count(*)::int AS count,
      coalesce(array_agg("row" ORDER BY "row") FILTER (WHERE tenant_id <> ${tenantId}), '{}')
        AS "foreignRows"
    FROM json_to_recordset(${batch}::text::json) AS incoming("row" int, sha256 text)
    JOIN key_secrets USING (sha256)
    JOIN keys ON keys.id = key_id`;
  return known!;
}

/** Adds the keys of a batch whose secrets are new. */
export async function insertKeys(
  tx: Transaction,
  batch: string,
  { tenantId, planId, now }: { tenantId: string; planId: string | null; now: Date },
): Promise<void> {
  await tx.$executeRaw`
    WITH fresh AS (
      SELECT * FROM json_to_recordset(${batch}::text::json) AS incoming(
        id text, name text, sha256 text, hint text, status text,
        "expiresAt" timestamptz, scopes text[], metadata jsonb)
      WHERE NOT EXISTS (SELECT FROM key_secrets WHERE sha256 = incoming.sha256)),
    added AS (
      INSERT INTO keys (id, tenant_id, name, hint, plan_id, limits, limits_edited_at, scopes,
        expires_at, metadata, status, created_at, updated_at)
      SELECT id, ${tenantId}, name, hint, ${planId}, '[]', ${now}, scopes,
        "expiresAt", metadata, status, ${now}, ${now}
      FROM fresh)
    INSERT INTO key_secrets (sha256, key_id) SELECT sha256, id FROM fresh`;
}

/** A foreign-key check planned while `keys` was nearly empty would scan it for every new row. */
export async function forgetQueryPlans(tx: Transaction): Promise<void> {
  await tx.$executeRaw`DISCARD PLANS`;
}

/** Lists and lookups are planned from these statistics, which an import can put far out. */
export async function refreshStatistics(tx: Transaction): Promise<void> {
  await tx.$executeRaw`ANALYZE (SKIP_LOCKED) keys, key_secrets`;
}
