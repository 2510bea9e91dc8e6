import type { Pool } from 'pg';
import { Cursor } from './cursor';

/** How much of a shard's journal Postgres has. */
export interface Progress {
  revision: number;
  epoch: number;
  completeThroughMs: number;
  cursors: Map<number, Cursor>;
}

interface Row extends Omit<Progress, 'cursors'> {
  cursors: [epoch: number, seq: number, beyond: number[]][];
}

/** With the cursors of the current epoch and of `keptEpochs`. */
export async function readProgress(
  pool: Pool,
  shard: string,
  keptEpochs: number[],
): Promise<Progress> {
  const { rows } = await pool.query<Row>(
    `SELECT revision::float8, coalesce(shards.epoch, 0)::float8 AS epoch,
       coalesce(extract(epoch FROM complete_through) * 1000, 0)::float8 AS "completeThroughMs",
       ARRAY(
         SELECT json_build_array(cursor.epoch, seq, beyond) FROM journal_cursors AS cursor
         WHERE shard = $1 AND cursor.epoch = ANY(shards.epoch || $2::bigint[])
       ) AS cursors
     FROM installation LEFT JOIN shards ON name = $1`,
    [shard, keptEpochs],
  );
  const row = rows[0]!;
  const cursors = row.cursors.map(
    ([epoch, seq, beyond]) => [epoch, new Cursor(seq, beyond)] as const,
  );
  return { ...row, cursors: new Map(cursors) };
}
