-- AlterTable
ALTER TABLE "grants" ADD COLUMN     "awaits_expiry" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "budget_amount" BIGINT NOT NULL DEFAULT 0,
ADD COLUMN     "id" TEXT,
ADD COLUMN     "is_withdrawing" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "reason" TEXT,
ADD COLUMN     "voided_at" TIMESTAMPTZ(3),
ADD COLUMN     "withdrawn" BIGINT;

-- AlterTable
ALTER TABLE "keys" ADD COLUMN     "replaced_links" TEXT[] DEFAULT ARRAY[]::TEXT[];

-- AlterTable
ALTER TABLE "tenants" ADD COLUMN     "replaced_links" TEXT[] DEFAULT ARRAY[]::TEXT[];

UPDATE grants SET id = 'grant_' || left(md5(owner_id || ' ' || idempotency_key), 20),
  awaits_expiry = coalesce(expires_at > now(), false);
ALTER TABLE "grants" ALTER COLUMN "id" SET NOT NULL;

-- A grant that lasts did not say which balance it went to. Mostly only one of its name has had any.
UPDATE grants SET balance_id = credited.balance_id FROM (
  SELECT owner_id, split_part(balance_id, ':', 1) AS name, min(balance_id) AS balance_id
  FROM (
    SELECT owner_id, balance_id, labels FROM budget_totals WHERE granted <> 0
    UNION ALL SELECT owner_id, balance_id, labels FROM budget_deltas WHERE granted <> 0
  ) AS totals
  WHERE labels IS NOT NULL OR split_part(balance_id, ':', 4) = ''
  GROUP BY 1, 2 HAVING count(DISTINCT balance_id) = 1 AND bool_and(labels IS NULL)
) AS credited
WHERE grants.owner_id = credited.owner_id AND limit_name = credited.name AND grants.balance_id IS NULL;

UPDATE tenants SET replaced_links = ARRAY(
  SELECT own ->> 'name' FROM jsonb_array_elements(tenants.limits) AS own
  WHERE own ->> 'kind' = 'budget'
    AND plans.limits @> jsonb_build_array(jsonb_build_object('overflowTo', own ->> 'name')))
FROM plans WHERE plans.id = plan_id AND tenants.limits <> '[]';

UPDATE keys SET replaced_links = ARRAY(
  SELECT own ->> 'name' FROM jsonb_array_elements(keys.limits) AS own
  WHERE own ->> 'kind' = 'budget'
    AND plans.limits @> jsonb_build_array(jsonb_build_object('overflowTo', own ->> 'name')))
FROM plans WHERE plans.id = plan_id AND keys.limits <> '[]';

-- Every alert's id now ends in its budget's last grant or reset. Those that were sent stay sent.
INSERT INTO alerts (id, expires_at)
SELECT DISTINCT sent.stem || '/' || corrected.position || ' ' || sent.webhook_id, sent.expires_at
FROM (
  SELECT split_part(id, '/', 2) AS owner_id, split_part(id, '/', 3) AS balance_id, expires_at,
    split_part(id, ' ', 2) AS webhook_id,
    split_part(id, ' ', 1) AS stem
  FROM alerts WHERE id LIKE 'budget.%' AND id NOT LIKE '%\%%'
) AS sent
LEFT JOIN (SELECT DISTINCT owner_id, balance_id, labels FROM budget_totals) AS total
  USING (owner_id, balance_id)
JOIN (
  SELECT resource_id, after -> 'labels' AS labels, max(position) AS position
  FROM audit_events WHERE action IN ('key.granted', 'key.reset', 'tenant.granted', 'tenant.reset')
  GROUP BY 1, 2, after ->> 'limitName'
) AS corrected ON resource_id = owner_id AND coalesce(corrected.labels, '{}') = coalesce(total.labels, '{}')
ON CONFLICT DO NOTHING;

-- CreateIndex
CREATE INDEX "budget_totals_with_credit_idx" ON "budget_totals"("owner_id") WHERE (granted > (0)::numeric);

-- CreateIndex
CREATE UNIQUE INDEX "grants_id_key" ON "grants"("id");

-- CreateIndex
CREATE INDEX "grants_withdrawing_idx" ON "grants"("position") WHERE (is_withdrawing);

-- CreateIndex
CREATE INDEX "grants_awaiting_expiry_idx" ON "grants"("expires_at") WHERE (awaits_expiry);
