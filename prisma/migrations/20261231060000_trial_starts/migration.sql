ALTER TABLE "plans" ADD COLUMN "trial_starts" JSONB NOT NULL DEFAULT '{}';

UPDATE plans SET trial_starts = (
  SELECT jsonb_object_agg(trial ->> 'name', (
    SELECT coalesce(max(version), 0) + 1 FROM plan_versions past
    WHERE plan_id = plans.id AND trial NOT IN (SELECT jsonb_array_elements(past.limits))))
  FROM jsonb_array_elements(limits) trial WHERE trial ? 'trialOf')
WHERE limits @? '$[*].trialOf';
