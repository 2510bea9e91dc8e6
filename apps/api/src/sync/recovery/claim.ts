import type { Pool } from 'pg';
import { LOCK_REVISION, readChangesSince } from '../../catalog/changes/change-log';
import { inTransaction } from '../../platform/postgres/transaction';
import { LOCK_SHARD } from '../fold/fold';
import { diagnose, readProgress } from '../progress';
import type { Stores } from '../stores';

/** One process's right to recover a shard. It lapses unless it is renewed. */
export interface Claim {
  shard: string;
  /** The new epoch, which also names the claim. */
  epoch: number;
  previousEpoch: number;
  /** Changes up to here are in the buckets, and in the budgets that Postgres will give. */
  revision: number;
  /** Set if it is Postgres that went back: from when it lacks usage. The shard's state is then kept. */
  lackingFromMs?: number;
}

export const CLAIM_MS = 4000;

/** Past any revision that a process has seen, so that every cache starts afresh. */
const REVISION_LEAP = 1000;

/** Seals a shard that is not sound, or is still in `brokenEpoch`, unless another process has. */
export async function claimShard(
  { engine, pool, nowMs }: Stores,
  shard: string,
  brokenEpoch: number | undefined,
): Promise<Claim | 'sound' | 'taken'> {
  // First without locks, which the process that has the claim needs at every step.
  const claimed = 'SELECT FROM shards WHERE name = $1 AND recovery_until > clock_timestamp()';
  if (engine.isShared && (await pool.query(claimed, [shard])).rowCount) return 'taken';

  return inTransaction(pool, async (client) => {
    await client.query(LOCK_SHARD, [shard]);
    await client.query(LOCK_REVISION);
    const progress = (await readProgress(client, [shard], nowMs()))[0]!;
    const status = await engine.status(shard);
    const diagnosis = diagnose(progress, status);
    if (diagnosis === 'sound' && status.epoch !== brokenEpoch) return 'sound';
    if (engine.isShared && (await client.query(claimed, [shard])).rowCount) return 'taken';

    let { revision } = progress;
    if ((status.fence ?? 0) > revision) {
      revision = status.fence! + REVISION_LEAP;
      await client.query('UPDATE installation SET revision = $1', [revision]);
    } else if (status.fence !== undefined) {
      // Buckets survive a recovery, so they take in the resets that they missed.
      const { changes } = await readChangesSince(client, status.fence);
      if (changes) await engine.raiseFence(shard, changes);
    }
    // Epochs follow Postgres's clock, so that none is used again after it is restored from a backup.
    const { rows } = await client.query<{ now: Date }>('SELECT clock_timestamp() AS now');
    const known = Math.max(progress.epoch, progress.recoveryEpoch, status.epoch);
    const epoch = Math.max(known + 1, rows[0]!.now.getTime());
    await engine.seal(shard, epoch, diagnosis === 'ahead');
    await client.query(
      `UPDATE shards SET recovery_epoch = $2,
         recovery_until = clock_timestamp() + ${CLAIM_MS} * interval '1 ms'
       WHERE name = $1`,
      [shard, epoch],
    );
    const lackingFromMs = diagnosis === 'ahead' ? progress.completeThroughMs : undefined;
    return { shard, epoch, previousEpoch: progress.epoch, revision, lackingFromMs };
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
    const { rowCount } = await client.query(
      'UPDATE shards SET epoch = $2 WHERE name = $1 AND recovery_epoch = $2 AND epoch = $3',
      [shard, epoch, previousEpoch],
    );
    if (!rowCount) throw new Error('Another recovery has taken over');
    await client.query('DELETE FROM sealed_epochs WHERE shard = $1', [shard]);
    // Shards of another Redis mode are out of date from here on, should it ever be used again.
    await client.query('UPDATE shards SET epoch = 0 WHERE name <> ALL($1)', [engine.shards]);
  });
}
