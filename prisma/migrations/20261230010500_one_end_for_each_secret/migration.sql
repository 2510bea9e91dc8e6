UPDATE "key_secrets" SET "expires_at" = "grace_ends_at" WHERE "grace_ends_at" IS NOT NULL;

ALTER TABLE "key_secrets" DROP COLUMN "grace_ends_at";
