-- DropIndex
DROP INDEX "operators_email_key";

-- AlterTable
ALTER TABLE "access_tokens" ADD COLUMN     "created_by" JSONB,
ADD COLUMN     "maker_ids" TEXT[] DEFAULT ARRAY[]::TEXT[];

-- AlterTable
ALTER TABLE "operators" ADD COLUMN     "maker_ids" TEXT[] DEFAULT ARRAY[]::TEXT[];

-- AlterTable
ALTER TABLE "webhooks" ADD COLUMN     "created_by" JSONB,
ADD COLUMN     "maker_ids" TEXT[] DEFAULT ARRAY[]::TEXT[],
ADD COLUMN     "paused_until" TIMESTAMPTZ(3);

-- CreateIndex
CREATE UNIQUE INDEX "operators_email_tenant_id_key" ON "operators"("email", "tenant_id");

-- CreateIndex
CREATE INDEX "portal_sessions_tenant_id_id_idx" ON "portal_sessions"("tenant_id", "id");

-- Who made each token, webhook and operator, and who stood behind that maker.
WITH RECURSIVE making AS (
  SELECT action, resource_id, actor_id,
    jsonb_build_object('type', actor_type, 'id', actor_id, 'name', actor_name) AS actor
  FROM audit_events
  WHERE action IN ('access_token.created', 'webhook.created', 'operator.invited')
    OR (action = 'webhook.updated'
      AND (after -> 'urlChanged' IS NOT NULL OR before ->> 'url' <> after ->> 'url'))
), chain AS (
  SELECT resource_id, actor_id FROM making
  UNION
  SELECT chain.resource_id, token.actor_id FROM chain
  JOIN making AS token ON token.resource_id = chain.actor_id
), makers AS (
  SELECT resource_id, ids, actor
  FROM (SELECT resource_id, array_agg(actor_id) AS ids FROM chain GROUP BY resource_id) AS chains
  LEFT JOIN (SELECT * FROM making WHERE action <> 'webhook.updated') AS creations USING (resource_id)
), tokens AS (
  UPDATE access_tokens SET maker_ids = ids, created_by = actor FROM makers WHERE resource_id = id
), hooks AS (
  UPDATE webhooks SET maker_ids = ids, created_by = actor FROM makers WHERE resource_id = id
)
UPDATE operators SET maker_ids = ids FROM makers WHERE resource_id = id;
