ALTER TABLE "tenants" ADD COLUMN "applied_move" TEXT;

-- Any move of a tenant that a file can name may have come from one: the move that is scheduled, or
-- else the one that brought it to its plan.
UPDATE tenants SET applied_move = CASE
  WHEN next_plan_id IS NOT NULL THEN concat(plan_id, '>', next_plan_id)
  ELSE (
    SELECT CASE WHEN actor_type = 'system' THEN concat(before ->> 'planId', '>', after ->> 'planId') END
    FROM audit_events
    WHERE resource_id = tenants.id AND action = 'tenant.updated'
      AND before ->> 'planId' IS DISTINCT FROM after ->> 'planId'
    ORDER BY position DESC LIMIT 1
  ) END
WHERE external_id IS NOT NULL;
