ALTER TABLE "operators" ADD COLUMN "version" INTEGER NOT NULL DEFAULT 1;

ALTER TABLE "webhooks" ADD COLUMN "version" INTEGER NOT NULL DEFAULT 1;

CREATE TABLE "kept_answers" (
    "id" TEXT NOT NULL,
    "sealed" BYTEA NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "kept_answers_pkey" PRIMARY KEY ("id")
);

CREATE INDEX "kept_answers_expires_at_idx" ON "kept_answers"("expires_at");
