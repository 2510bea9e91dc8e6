import type { Pool } from 'pg';
import { LOCK_REVISION, readChangesSince } from '../catalog/changes/change-log';
import { inTransaction } from '../platform/postgres/transaction';
import { isSound } from './progress';
import type { Stores } from './stores';

/** One process's right to recover a shard. It lapses unless it is renewed. */
export interface Claim {
  shard: string;
  /** The new epoch, which also names the claim. */
  epoch: number;
  previousEpoch: number;
  /** Changes up to here are in the buckets, and in the budgets that Postgres will give. */
  revision: number;
}

export const CLAIM_MS = 4000;

interface ShardRow {
  epoch: number;
  nextEpoch: number;
  isClaimed: boolean;
}

/** Seals a shard that is not sound, or is still in `brokenEpoch`, unless another process has. */
export async function claimShard(
  { engine, pool }: Stores,
  shard: string,
  brokenEpoch: number | undefined,
): Promise<Claim | 'sound' | 'taken'> {
  // First without locks, which the process that has the claim needs at every step.
  const claimed = 'SELECT FROM shards WHERE name = $1 AND recovery_until > clock_timestamp()';
  if (engine.isShared && (await pool.query(claimed, [shard])).rowCount) return 'taken';

  return inTransaction(pool, async (client) => {
    const { revision } = (await client.query<{ revision: number }>(LOCK_REVISION)).rows[0]!;
    // Epochs follow Postgres's clock, so that none is used again after it is restored from a backup.
    const { rows } = await client.query<ShardRow>(
      `INSERT INTO shards (name, epoch) VALUES ($1, 0)
       ON CONFLICT (name) DO UPDATE SET epoch = shards.epoch
       RETURNING epoch::float8, coalesce(recovery_until > clock_timestamp(), false) AS "isClaimed",
         greatest(epoch + 1, recovery_epoch + 1,
           floor(extract(epoch FROM clock_timestamp()) * 1000))::float8 AS "nextEpoch"`,
      [shard],
    );
    const row = rows[0]!;
    const status = await engine.status(shard);
    if (isSound(status, row.epoch, revision) && status.epoch !== brokenEpoch) return 'sound';
    if (row.isClaimed && engine.isShared) return 'taken';

    // Buckets survive a recovery, so they take in the resets that they missed.
    if (status.fence !== undefined) {
      const { changes } = await readChangesSince(client, status.fence);
      if (changes) await engine.raiseFence(shard, changes);
    }
    const epoch = Math.max(row.nextEpoch, status.epoch + 1);
    await engine.seal(shard, epoch);
    await client.query(
      `UPDATE shards SET recovery_epoch = $2,
         recovery_until = clock_timestamp() + ${CLAIM_MS} * interval '1 ms'
       WHERE name = $1`,
      [shard, epoch],
    );
    return { shard, epoch, previousEpoch: row.epoch, revision };
  });
}

/** Keeps claims for `ms` more; 0 gives them up. */
export async function extendClaims(pool: Pool, claims: Claim[], ms: number): Promise<void> {
  if (claims.length === 0) return;
  await pool.query(
    `UPDATE shards SET recovery_until = CASE WHEN $3 > 0 THEN clock_timestamp() + $3 * interval '1 ms' END
     WHERE (name, recovery_epoch) IN (SELECT * FROM unnest($1::text[], $2::bigint[]))
       AND recovery_until IS NOT NULL`,
    [claims.map(({ shard }) => shard), claims.map(({ epoch }) => epoch), ms],
  );
}

/** From here on, an entry of an earlier epoch that turns up reaches the balances as a change. */
export async function beginEpoch({ engine, pool }: Stores, claim: Claim): Promise<void> {
  const { shard, epoch, previousEpoch } = claim;
  await inTransaction(pool, async (client) => {
    await client.query(LOCK_REVISION);
    const { rowCount } = await client.query(
      'UPDATE shards SET epoch = $2 WHERE name = $1 AND recovery_epoch = $2 AND epoch = $3',
      [shard, epoch, previousEpoch],
    );
    if (!rowCount) throw new Error('Another recovery has taken over');
    // Shards of another Redis mode are out of date from here on, should it ever be used again.
    await client.query('UPDATE shards SET epoch = 0 WHERE name <> ALL($1)', [engine.shards]);
  });
}
