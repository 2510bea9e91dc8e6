-- AlterTable
ALTER TABLE "budget_deltas" ADD COLUMN     "carry" JSONB;

-- AlterTable
ALTER TABLE "budget_totals" ADD COLUMN     "carry" JSONB,
ADD COLUMN     "rolled" BIGINT;

-- AlterTable
ALTER TABLE "tenants" ADD COLUMN     "restart_due_at" TIMESTAMPTZ(3);

-- CreateTable
CREATE TABLE "former_limits" (
    "owner_id" TEXT NOT NULL,
    "since" TIMESTAMPTZ(3) NOT NULL,
    "until" TIMESTAMPTZ(3) NOT NULL,
    "plan_id" TEXT,
    "limits" JSONB NOT NULL,
    "replaced_links" TEXT[]
);

-- CreateTable
CREATE TABLE "month_calls" (
    "tenant_id" TEXT NOT NULL,
    "month_start" TIMESTAMPTZ(3) NOT NULL,
    "allowed" BIGINT NOT NULL,
    "rejected" BIGINT NOT NULL,
    "unpriced" BIGINT NOT NULL,

    CONSTRAINT "month_calls_pkey" PRIMARY KEY ("tenant_id","month_start")
);

-- CreateIndex
CREATE INDEX "former_limits_owner_id_until_idx" ON "former_limits"("owner_id", "until");

-- CreateIndex
CREATE INDEX "tenants_restart_due_at_idx" ON "tenants"("restart_due_at");

CREATE FUNCTION keep_former_limits() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO former_limits (owner_id, since, until, plan_id, limits, replaced_links)
  VALUES (OLD.id, OLD.limits_edited_at, NEW.limits_edited_at, OLD.plan_id, OLD.limits,
    OLD.replaced_links);
  RETURN NULL;
END $$;

CREATE TRIGGER keep_former_limits AFTER UPDATE OF limits_edited_at ON tenants FOR EACH ROW
WHEN (NEW.limits_edited_at > OLD.limits_edited_at) EXECUTE FUNCTION keep_former_limits();

CREATE TRIGGER keep_former_limits AFTER UPDATE OF limits_edited_at ON keys FOR EACH ROW
WHEN (NEW.limits_edited_at > OLD.limits_edited_at) EXECUTE FUNCTION keep_former_limits();

-- For the statements that are still open, the audit log tells what tenants had before.
INSERT INTO former_limits (owner_id, since, until, plan_id, limits, replaced_links)
SELECT id, coalesce(lag(until) OVER (PARTITION BY id ORDER BY until, position), created_at), until,
  before ->> 'planId', coalesce(before -> 'limits', '[]'), '{}'
FROM (
  SELECT tenants.id, tenants.created_at, event.created_at AS until, position, before
  FROM tenants JOIN audit_events event ON resource_id = tenants.id
  WHERE action = 'tenant.updated' AND before ? 'planId' AND event.created_at <= limits_edited_at
) AS edits;

-- Earlier releases did not audit a scheduled change of plan.
INSERT INTO former_limits (owner_id, since, until, plan_id, limits, replaced_links)
SELECT DISTINCT ON (tenants.id) tenants.id, event.created_at, limits_edited_at, after ->> 'planId',
  limits, '{}'
FROM tenants JOIN audit_events event ON resource_id = tenants.id
WHERE action IN ('tenant.created', 'tenant.updated') AND after ? 'planId'
  AND event.created_at <= limits_edited_at
ORDER BY tenants.id, position DESC;
