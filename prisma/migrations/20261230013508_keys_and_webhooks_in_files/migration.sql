-- AlterTable
ALTER TABLE "keys" ADD COLUMN     "applied_move" TEXT,
ADD COLUMN     "created_by_file" TEXT,
ADD COLUMN     "managed_by" TEXT;

-- AlterTable
ALTER TABLE "webhooks" ADD COLUMN     "created_by_file" TEXT,
ADD COLUMN     "external_id" TEXT,
ADD COLUMN     "format" TEXT,
ADD COLUMN     "managed_by" TEXT,
ADD COLUMN     "when_labels" JSONB;
