import { type BatchId, entryOf, type JournalEntry } from '@weir/engine';
import type { Pool } from 'pg';
import { succeedsWithin } from '../../platform/jobs/waiting';

/** Its callers have waited for Redis already. */
const PATIENCE_MS = 25;

export function forgetAbandoned(pool: Pool, { sender, number }: BatchId): Promise<unknown> {
  const forget = 'DELETE FROM abandoned_batches WHERE sender = $1 AND number = $2';
  return pool.query(forget, [sender, number]);
}

/** Notes a batch until this process has seen to it. The fold adds its entry, if it has one. */
export async function noteAbandoned(
  pool: Pool,
  batch: BatchId,
  isSettled: Promise<boolean>,
): Promise<void> {
  const note = 'INSERT INTO abandoned_batches (sender, number) VALUES ($1, $2)';
  const noting = pool.query(note, [batch.sender, batch.number]);
  // A note that is left does no harm, as a batch is rolled back only once.
  noting.then(async () => (await isSettled) && forgetAbandoned(pool, batch)).catch(() => {});
  await succeedsWithin(PATIENCE_MS, noting);
}

/** Those that have been counted. After a day, a batch that has no entry never will. */
export async function readAbandoned(pool: Pool): Promise<JournalEntry[]> {
  const { rows } = await pool.query<{ shard: string; bytes: Buffer }>(
    `WITH over AS (
       DELETE FROM abandoned_batches WHERE bytes IS NULL AND created_at < now() - interval '1 day'
     )
     SELECT shard, bytes FROM abandoned_batches WHERE bytes IS NOT NULL`,
  );
  return rows.map(({ shard, bytes }) => entryOf(shard, bytes));
}
