-- AlterTable
ALTER TABLE "plans" ADD COLUMN     "call_log_days" INTEGER;

-- AlterTable
ALTER TABLE "tenants" ADD COLUMN     "call_log_days" INTEGER;

-- CreateTable
CREATE TABLE "call_log" (
    "at" TIMESTAMPTZ(3) NOT NULL,
    "position" BIGSERIAL NOT NULL,
    "keep_until" TIMESTAMPTZ(3) NOT NULL,
    "tenant_id" TEXT NOT NULL,
    "key_id" TEXT NOT NULL,
    "plan_id" TEXT NOT NULL,
    "labels" JSONB NOT NULL,
    "cost" JSONB NOT NULL,
    "paid_by" JSONB NOT NULL,
    "idempotency_key" TEXT,
    "hold_id" TEXT,
    "restart_ms" BIGINT NOT NULL DEFAULT 0,

    CONSTRAINT "call_log_pkey" PRIMARY KEY ("tenant_id","at","position")
);

-- CreateIndex
CREATE INDEX "call_log_keep_until_idx" ON "call_log"("keep_until");

-- CreateIndex
CREATE INDEX "call_log_hold_id_idx" ON "call_log"("hold_id") WHERE (hold_id IS NOT NULL);
