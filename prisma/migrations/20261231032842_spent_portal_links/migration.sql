-- AlterTable
ALTER TABLE "portal_sessions" ADD COLUMN     "spent_sha256" TEXT;

-- CreateIndex
CREATE UNIQUE INDEX "portal_sessions_spent_sha256_key" ON "portal_sessions"("spent_sha256");
