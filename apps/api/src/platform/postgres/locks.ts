/** Postgres's advisory locks, in one place so that no two share a number. */
const LOCKS = {
  /** Taken first by whatever writes to the totals of running periods. */
  totals: 7_270_801,
  /** The function `commit_entries` holds it shared. */
  commits: 7_270_802,
  /** Imports write one at a time, as two may hold the same secret. */
  imports: 7_270_803,
  labelCompaction: 7_270_811,
};

/** The statement that takes a lock until its transaction ends. */
export function lockOf(name: keyof typeof LOCKS): string {
  return `SELECT pg_advisory_xact_lock(${LOCKS[name]})`;
}
