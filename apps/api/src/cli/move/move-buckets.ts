import { type Adjustment, RedisLedgerEngine, referenceAt, StoreClock } from '@weir/engine';
import type pg from 'pg';
import { capsOf } from '../../platform/engine';
import { redisAddressOf } from '../../platform/redis';
import type { Settings } from '../../platform/settings';
import { readSavedBuckets } from '../../sync/saved-buckets';

const REDIS_TIMEOUT_MS = 30_000;

async function readBuckets(dataDir: string, pool: pg.Pool): Promise<Adjustment[]> {
  const { rows } = await pool.query<{ id: string; tenantId: string }>(
    'SELECT id, tenant_id AS "tenantId" FROM keys UNION ALL SELECT id, id FROM tenants',
  );
  const tenantIds = new Map(rows.map(({ id, tenantId }) => [id, tenantId]));
  return (await readSavedBuckets(dataDir)).flatMap(([address, initial]) => {
    const reference = referenceAt(address, (ownerId) => tenantIds.get(ownerId));
    return reference ? [{ kind: 'bucket' as const, ...reference, permits: 0, initial }] : [];
  });
}

/**
 * Puts a folder's saved buckets in Redis, and leaves each shard sealed. The first start then restores
 * all else from Postgres, as after any loss. A shard that Weir has used is left alone.
 */
export async function moveBuckets(
  dataDir: string,
  pool: pg.Pool,
  settings: Settings,
): Promise<void> {
  const buckets = await readBuckets(dataDir, pool);
  const { rows } = await pool.query<{ namespace: string; usedShards: string[] }>(
    'SELECT namespace, ARRAY(SELECT name FROM shards) AS "usedShards" FROM installation',
  );
  const { namespace, usedShards } = rows[0]!;
  const address = redisAddressOf(settings);
  const engine = new RedisLedgerEngine(
    { address, namespace, timeoutMs: REDIS_TIMEOUT_MS, clock: new StoreClock() },
    capsOf(settings),
  );
  try {
    await engine.connect();
    for (const shard of engine.shards.filter((name) => !usedShards.includes(name))) {
      const epoch = (await engine.status(shard)).epoch + 1;
      await engine.seal(shard, epoch);
      const own = buckets.filter(({ tenantId }) => engine.shardOf(tenantId) === shard);
      await engine.restore(shard, epoch, own);
    }
  } finally {
    await engine.close();
  }
}
