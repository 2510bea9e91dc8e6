-- AlterTable
ALTER TABLE "webhooks" ADD COLUMN     "earlier_secrets" JSONB NOT NULL DEFAULT '[]';
