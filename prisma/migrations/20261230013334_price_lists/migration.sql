-- AlterTable
ALTER TABLE "plans" ADD COLUMN     "price_list_id" TEXT;

-- AlterTable
ALTER TABLE "tenants" ADD COLUMN     "price_list_id" TEXT;

-- CreateTable
CREATE TABLE "price_lists" (
    "id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "external_id" TEXT,
    "managed_by" TEXT,
    "created_by_file" TEXT,
    "meter" TEXT NOT NULL,
    "price_count" INTEGER NOT NULL,
    "version" INTEGER NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL,
    "updated_at" TIMESTAMPTZ(3) NOT NULL,
    "deleted_at" TIMESTAMPTZ(3),

    CONSTRAINT "price_lists_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "price_list_versions" (
    "price_list_id" TEXT NOT NULL,
    "version" INTEGER NOT NULL,
    "name" TEXT NOT NULL,
    "meter" TEXT NOT NULL,
    "price_count" INTEGER NOT NULL,
    "prices" JSON NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "price_list_versions_pkey" PRIMARY KEY ("price_list_id","version")
);

-- CreateTable
CREATE TABLE "unpriced_calls" (
    "tenant_id" TEXT NOT NULL,
    "day" TIMESTAMPTZ(3) NOT NULL,
    "is_refused" BOOLEAN NOT NULL,
    "digest" TEXT NOT NULL,
    "price_list_id" TEXT NOT NULL,
    "labels" JSONB NOT NULL,
    "meters" JSONB NOT NULL,
    "calls" BIGINT NOT NULL,
    "last_at" TIMESTAMPTZ(3) NOT NULL,
    "is_news" BOOLEAN NOT NULL,

    CONSTRAINT "unpriced_calls_pkey" PRIMARY KEY ("tenant_id","day","is_refused","digest")
);

-- CreateIndex
CREATE UNIQUE INDEX "price_lists_external_id_key" ON "price_lists"("external_id");

-- CreateIndex
CREATE INDEX "unpriced_calls_price_list_id_day_idx" ON "unpriced_calls"("price_list_id", "day");

-- CreateIndex
CREATE INDEX "unpriced_calls_day_idx" ON "unpriced_calls"("day") WHERE ("is_news" = true);

-- AddForeignKey
ALTER TABLE "tenants" ADD CONSTRAINT "tenants_price_list_id_fkey" FOREIGN KEY ("price_list_id") REFERENCES "price_lists"("id") ON DELETE SET NULL ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "plans" ADD CONSTRAINT "plans_price_list_id_fkey" FOREIGN KEY ("price_list_id") REFERENCES "price_lists"("id") ON DELETE SET NULL ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "price_list_versions" ADD CONSTRAINT "price_list_versions_price_list_id_fkey" FOREIGN KEY ("price_list_id") REFERENCES "price_lists"("id") ON DELETE RESTRICT ON UPDATE CASCADE;
