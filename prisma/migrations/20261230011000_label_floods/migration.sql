ALTER TABLE "label_set_counts" ADD COLUMN "names" JSONB;

ALTER TABLE "label_sets" ADD COLUMN "branches" INTEGER NOT NULL DEFAULT 0;
