-- No process of release 0.1 writes any more. The times that were rewritten stay.
DROP FUNCTION correct_release_1_times CASCADE;

-- An alert of release 0.1 went to every webhook that there was, which each now has a row for.
INSERT INTO alerts (id, expires_at, told_all_at)
SELECT alerts.id || ' ' || webhooks.id, alerts.expires_at, NULL
FROM alerts CROSS JOIN split_part(alerts.id, '/', 2) AS owner_id
  LEFT JOIN keys ON keys.id = owner_id
  JOIN webhooks ON webhooks.created_at <= told_all_at
    AND (webhooks.tenant_id IS NULL OR webhooks.tenant_id = coalesce(keys.tenant_id, owner_id))
ON CONFLICT DO NOTHING;
DELETE FROM alerts WHERE id NOT LIKE '% %';

-- DropIndex
DROP INDEX "keys_with_own_limits_idx";

-- AlterTable
ALTER TABLE "alerts" DROP COLUMN "told_all_at";

-- AlterTable
ALTER TABLE "budget_totals" ADD COLUMN     "fullness" DOUBLE PRECISION,
ADD COLUMN     "marked_in" BIGINT,
ADD COLUMN     "stamp_until" BIGINT NOT NULL DEFAULT 0;

-- AlterTable
ALTER TABLE "tenants" ADD COLUMN     "former_external_id" TEXT;

-- CreateTable
CREATE TABLE "budget_stamping" (
    "id" INTEGER NOT NULL DEFAULT 1,
    "revision" BIGINT NOT NULL DEFAULT 0,
    "step" BIGINT NOT NULL DEFAULT 0,

    CONSTRAINT "budget_stamping_pkey" PRIMARY KEY ("id")
);

-- Every total starts with a stamp that is stale.
INSERT INTO budget_stamping (revision) SELECT coalesce(max(revision), 0) FROM installation;

UPDATE tenants SET former_external_id = before ->> 'externalId'
FROM audit_events WHERE resource_id = tenants.id AND action = 'tenant.deleted';
