ALTER TABLE "former_limits" ADD COLUMN "may_end_period" BOOLEAN NOT NULL DEFAULT true;
ALTER TABLE "plan_versions" ADD COLUMN "may_end_period" BOOLEAN NOT NULL DEFAULT true;

CREATE INDEX "former_limits_owner_id_may_end_period_idx" ON "former_limits"("owner_id", "may_end_period");
CREATE INDEX "plan_versions_plan_id_may_end_period_idx" ON "plan_versions"("plan_id", "may_end_period");

-- Periods end on a quarter-hour.
UPDATE plan_versions past SET may_end_period = false FROM plan_versions next
WHERE (next.plan_id, next.version) = (past.plan_id, past.version + 1)
  AND past.created_at >= date_bin('15 minutes', next.created_at, 'epoch');
