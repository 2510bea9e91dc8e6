import { StoreClock } from '@weir/engine';
import type { ClientBase, Pool } from 'pg';
import { booksOf } from '../books';
import { readChangesSince } from '../catalog/changes/change-log';
import type { Log } from '../platform/log';
import { Metrics } from '../platform/metrics';
import { redisAddressOf } from '../platform/redis';
import type { Settings } from '../platform/settings';
import { Fold } from '../sync/fold/fold';
import { JournalTable } from '../sync/journal/journal-table';
import { ledgerHost } from '../sync/ledger-host';
import type { Stores } from '../sync/stores';
import { type EarlierEntry, earlierRecordsIn } from './earlier-journal';
import { storeClosures, storeRecords } from './earlier-records';
import { EarlierRedis } from './earlier-redis';
import { olderProcessIsRunning } from './older-processes';

/** Nothing waits for a decision yet, so Redis gets longer than a call would give it. */
const REDIS_TIMEOUT_MS = 1000;

async function foldAll(
  stores: Stores,
  client: ClientBase,
  shard: string,
  pages: AsyncIterable<EarlierEntry[]>,
): Promise<void> {
  let fold = await Fold.begin(stores, client, shard);
  for await (const page of pages) {
    await fold.add(page, earlierRecordsIn);
    if (!fold.isFull) continue;
    await fold.write();
    fold = await Fold.begin(stores, client, shard);
  }
  await fold.write();
}

/**
 * Takes into `client`'s transaction all that only Redis has of an earlier format: unfolded calls, holds
 * and idempotency keys. The first recovery then restores them in today's form, and keeps the buckets.
 */
export async function convertRedis(
  client: ClientBase,
  pool: Pool,
  namespace: string,
  settings: Settings,
  log: Log,
): Promise<void> {
  const address = redisAddressOf(settings);
  const redis = new EarlierRedis({
    address,
    namespace,
    timeoutMs: REDIS_TIMEOUT_MS,
    clock: new StoreClock(),
  });
  const stores: Stores = {
    engine: redis,
    pool,
    journal: new JournalTable(pool),
    nowMs: Date.now,
    books: booksOf(settings, pool, Date.now),
    events: ledgerHost(log, new Metrics(), false),
  };
  try {
    await redis.connect();
    const heads = new Map<string, string>();
    for (const shard of redis.shards) {
      heads.set(shard, await redis.headOf(shard));
      await foldAll(stores, client, shard, redis.journalPages(shard));
      for await (const page of redis.recordPages(shard)) await storeRecords(client, page);
    }
    await storeClosures(client);
    // A shard with no epoch is restored without an alarm, into a later epoch than any that it had.
    await client.query(
      'UPDATE shards SET recovery_epoch = greatest(recovery_epoch, epoch), epoch = 0, recovery_until = NULL',
    );

    // Last, so that until here the older release can start again on all that it left.
    for (const [shard, head] of heads) {
      const isHandedOver = await redis.handOver(
        shard,
        head,
        async (fence) => (await readChangesSince(client, fence)).changes,
      );
      if (!isHandedOver) throw olderProcessIsRunning('it has just decided a call in Redis');
    }
  } finally {
    await redis.close();
  }
}
