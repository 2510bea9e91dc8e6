import type { ShardStatus } from '@weir/engine';
import type { Pool } from 'pg';
import { Cursor } from './cursor';

/** How much of a shard's journal Postgres has. */
export interface Progress {
  revision: number;
  /** Whether processes of the first release may need to read the shard's records. */
  sharesRecords: boolean;
  epoch: number;
  completeThroughMs: number;
  cursors: Map<number, Cursor>;
}

interface Row extends Omit<Progress, 'cursors'> {
  shard: string;
  cursors: [epoch: number, seq: number, beyond: number[]][];
}

/** Whether a shard's state continues from what Postgres has. */
export function isSound(status: ShardStatus, epoch: number, revision: number): boolean {
  return status.ready && status.epoch === epoch && status.fence! <= revision;
}

/** By shard, with the cursors of its current epoch and of `otherEpochs`. */
export async function readProgress(
  pool: Pool,
  shards: readonly string[],
  otherEpochs: number[],
): Promise<Map<string, Progress>> {
  const { rows } = await pool.query<Row>(
    `SELECT wanted AS shard, revision::float8, format < 2 AS "sharesRecords",
       coalesce(shards.epoch, 0)::float8 AS epoch,
       coalesce(extract(epoch FROM complete_through) * 1000, 0)::float8 AS "completeThroughMs",
       ARRAY(
         SELECT json_build_array(cursor.epoch, seq, beyond) FROM journal_cursors AS cursor
         WHERE shard = wanted AND cursor.epoch = ANY(shards.epoch || $2::bigint[])
       ) AS cursors
     FROM installation, unnest($1::text[]) AS wanted LEFT JOIN shards ON name = wanted`,
    [shards, otherEpochs],
  );
  return new Map(
    rows.map(({ shard, cursors, ...progress }) => {
      const byEpoch = cursors.map(
        ([epoch, seq, beyond]) => [epoch, new Cursor(seq, beyond)] as const,
      );
      return [shard, { ...progress, cursors: new Map(byEpoch) }];
    }),
  );
}
