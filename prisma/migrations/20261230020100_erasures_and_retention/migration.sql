ALTER TABLE "usage_expiry" ADD COLUMN "labels_before" TIMESTAMPTZ(3);

CREATE TABLE "erasures" (
    "digest" TEXT NOT NULL,
    "token" TEXT NOT NULL,
    "erased_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "erasures_pkey" PRIMARY KEY ("digest")
);

CREATE INDEX "erasures_erased_at_idx" ON "erasures"("erased_at");
