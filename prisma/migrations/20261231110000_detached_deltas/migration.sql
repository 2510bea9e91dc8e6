-- CreateIndex
CREATE INDEX "budget_deltas_detached_idx" ON "budget_deltas" USING HASH ("balance_id") WHERE (split_part(balance_id, ':'::text, 4) <> ''::text);
