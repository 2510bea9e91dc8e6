import type { ShardStatus } from '@weir/engine';
import type { ClientBase, Pool } from 'pg';
import { dueTenantsQuery } from './calls';
import { IS_FOLDABLE } from './journal/journal-table';

/** How much of a shard's journal Postgres has. */
export interface Progress {
  shard: string;
  revision: number;
  epoch: number;
  /** The latest that a recovery has begun. */
  recoveryEpoch: number;
  isSealed: boolean;
  /** Every entry up to this one is folded. */
  seq: number;
  /** The furthest entry that is committed. */
  headSeq: number;
  headStamp: number;
  hasUnfolded: boolean;
  /** Of any shard: those with holds that have expired and are not yet counted so. */
  dueTenantIds: string[];
  completeThroughMs: number;
}

/** A shard is `sound` if it continues from what Postgres has. It is `ahead` if Postgres went back. */
export type Diagnosis = 'sound' | 'lost' | 'ahead';

/** `progress` must be read first. Without its locks, anything but `sound` is only a suspicion. */
export function diagnose(progress: Progress, status: ShardStatus): Diagnosis {
  if (!status.ready) return status.isKept ? 'ahead' : 'lost';
  if (status.epoch > progress.recoveryEpoch) return 'ahead';
  if (status.epoch !== progress.epoch || progress.isSealed) return 'lost';
  const lead = Math.sign(status.seq - progress.headSeq);
  if (lead < 0 || lead !== Math.sign(status.stamp - progress.headStamp)) return 'lost';
  return status.trimmedSeq > progress.seq || status.fence! > progress.revision ? 'ahead' : 'sound';
}

export async function readProgress(
  client: ClientBase | Pool,
  shards: readonly string[],
  nowMs: number,
): Promise<Progress[]> {
  const { rows } = await client.query<Progress>(
    `SELECT wanted AS shard, revision::float8, coalesce(shards.epoch, 0)::float8 AS epoch,
       coalesce(recovery_epoch, 0)::float8 AS "recoveryEpoch",
       EXISTS (SELECT FROM sealed_epochs WHERE shard = wanted AND epoch = shards.epoch) AS "isSealed",
       coalesce(cursor.seq, 0)::float8 AS seq,
       greatest(head_seq, unfolded.seq, 0)::float8 AS "headSeq",
       greatest(head_stamp, unfolded.stamp, 0)::float8 AS "headStamp",
       EXISTS (SELECT FROM journal WHERE shard = wanted AND ${IS_FOLDABLE}) AS "hasUnfolded",
       ARRAY(${dueTenantsQuery('$2')}) AS "dueTenantIds",
       coalesce(extract(epoch FROM complete_through) * 1000, 0)::float8 AS "completeThroughMs"
     FROM installation, unnest($1::text[]) AS wanted
     LEFT JOIN shards ON name = wanted
     LEFT JOIN journal_cursors AS cursor ON source = wanted AND cursor.epoch = shards.epoch
     LEFT JOIN LATERAL (
       SELECT seq, stamp FROM journal WHERE shard = wanted AND epoch = shards.epoch
       ORDER BY seq DESC LIMIT 1
     ) AS unfolded ON true`,
    [shards, nowMs],
  );
  return rows;
}
