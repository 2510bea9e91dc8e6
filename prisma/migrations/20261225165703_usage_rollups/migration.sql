-- CreateTable
CREATE TABLE "usage_compaction" (
    "id" INTEGER NOT NULL DEFAULT 1,
    "moved_through" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "usage_compaction_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "usage_rollups" (
    "start" TIMESTAMPTZ(3) NOT NULL,
    "first_at" TIMESTAMPTZ(3),
    "last_at" TIMESTAMPTZ(3),
    "calls" BIGINT NOT NULL,
    "plan_version" INTEGER NOT NULL,
    "minutes" SMALLINT NOT NULL,
    "degraded" BOOLEAN NOT NULL,
    "level" TEXT NOT NULL,
    "tenant_id" TEXT NOT NULL,
    "key_id" TEXT NOT NULL,
    "plan_id" TEXT NOT NULL,
    "code" TEXT NOT NULL,
    "limit_name" TEXT NOT NULL,
    "limit_plan_id" TEXT NOT NULL,
    "meter" TEXT NOT NULL,
    "cost" DECIMAL(38,0) NOT NULL
);

-- CreateTable
CREATE TABLE "usage_days" (
    "start" TIMESTAMPTZ(3) NOT NULL,
    "finish" TIMESTAMPTZ(3) NOT NULL,
    "first_at" TIMESTAMPTZ(3),
    "last_at" TIMESTAMPTZ(3),
    "calls" BIGINT NOT NULL,
    "plan_version" INTEGER NOT NULL,
    "degraded" BOOLEAN NOT NULL,
    "level" TEXT NOT NULL,
    "tenant_id" TEXT NOT NULL,
    "key_id" TEXT NOT NULL,
    "plan_id" TEXT NOT NULL,
    "code" TEXT NOT NULL,
    "limit_name" TEXT NOT NULL,
    "limit_plan_id" TEXT NOT NULL,
    "meter" TEXT NOT NULL,
    "cost" DECIMAL(38,0) NOT NULL,

    CONSTRAINT "usage_days_pkey" PRIMARY KEY ("level","start","tenant_id","key_id","plan_id","code","limit_name","limit_plan_id","plan_version","degraded","meter")
);

-- CreateTable
CREATE TABLE "usage_demand" (
    "start" TIMESTAMPTZ(3) NOT NULL,
    "tenant_id" TEXT NOT NULL,
    "key_id" TEXT NOT NULL,
    "meter" TEXT NOT NULL,
    "cells" BYTEA NOT NULL
);

-- CreateIndex
CREATE INDEX "usage_rollups_minutes_level_start_tenant_id_key_id_idx" ON "usage_rollups"("minutes", "level", "start", "tenant_id", "key_id");

-- CreateIndex
CREATE INDEX "usage_days_level_tenant_id_key_id_start_idx" ON "usage_days"("level", "tenant_id", "key_id", "start");

-- CreateIndex
CREATE INDEX "usage_demand_start_tenant_id_key_id_idx" ON "usage_demand"("start", "tenant_id", "key_id");

-- Today's rows are updated every quarter-hour: room on the page keeps that out of the indexes.
ALTER TABLE "usage_days" SET (fillfactor = 80);
