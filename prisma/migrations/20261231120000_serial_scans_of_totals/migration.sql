-- Jobs scan these every few seconds, and would take several cores from commits each time.
ALTER TABLE "budget_totals" SET (parallel_workers = 0);
ALTER TABLE "budget_deltas" SET (parallel_workers = 0);
