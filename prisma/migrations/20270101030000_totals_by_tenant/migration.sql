-- One tenant's report and alerts need not read the totals of all.
CREATE INDEX "budget_totals_tenant_id_idx" ON "budget_totals"("tenant_id");
CREATE INDEX "budget_totals_marked_in_idx" ON "budget_totals"("marked_in") WHERE (marked_in IS NOT NULL);
