-- CreateTable
CREATE TABLE "alert_rounds" (
    "position" BIGSERIAL NOT NULL,
    "owner_id" TEXT NOT NULL,
    "limit_name" TEXT NOT NULL,
    "labels" JSONB,
    "is_for_a_while" BOOLEAN NOT NULL DEFAULT false,
    "started_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "alert_rounds_pkey" PRIMARY KEY ("position")
);

-- Alerts that were sent have these positions in their ids.
INSERT INTO alert_rounds (position, owner_id, limit_name, labels, is_for_a_while, started_at)
SELECT position, resource_id, after ->> 'limitName', after -> 'labels',
  after ->> 'expiresAt' IS NOT NULL, created_at
FROM audit_events
WHERE action IN ('key.granted', 'key.reset', 'tenant.granted', 'tenant.reset') AND after ? 'limitName';

SELECT setval(pg_get_serial_sequence('alert_rounds', 'position'), max(position)) FROM alert_rounds;

-- CreateIndex
CREATE INDEX "alert_rounds_owner_id_limit_name_idx" ON "alert_rounds"("owner_id", "limit_name");
