import {
  type Engine,
  type EngineCaps,
  type Journal,
  MemoryEngine,
  type OnFill,
  RedisEngine,
  StoreClock,
} from '@weir/engine';
import type { Log } from './log';
import type { Metrics } from './metrics';
import type { Database } from './postgres/database';
import { redisAddressOf } from './redis';
import type { Settings } from './settings';
import type { Clock } from './time/clock';

export const ENGINE = Symbol('Engine');
/** The ledger provides it. */
export const JOURNAL = Symbol('Journal');

export function capsOf({ env }: Settings): EngineCaps {
  return {
    maxHolds: env.WEIR_MAX_HOLDS,
    maxRecords: env.WEIR_MAX_RECORDS,
    maxBalances: env.WEIR_MAX_BALANCES,
    maxBacklogBytes: env.WEIR_MAX_BACKLOG_MB * 2 ** 20,
  };
}

export async function openEngine(
  settings: Settings,
  database: Database,
  clock: Clock,
  log: Log,
  metrics: Metrics,
  journal: Journal,
): Promise<Engine> {
  const { env } = settings;
  const nowMs = (): number => clock.nowMs();
  const onFill: OnFill = (cap, count) => metrics.fullest[cap].note(count);
  if (!env.REDIS_URL) return new MemoryEngine({ caps: capsOf(settings), nowMs, journal, onFill });

  const storeClock = new StoreClock(clock.overridesRedis ? nowMs : undefined);
  clock.follow(storeClock);
  // Postgres tells the time until Redis does, which may be away.
  const sentAt = performance.now();
  const { rows } = await database.pools.management.query<{ now: Date }>('SELECT now()');
  storeClock.observe(rows[0]!.now.getTime(), sentAt);

  const engine = new RedisEngine({
    address: redisAddressOf(settings),
    namespace: database.installation.namespace,
    caps: capsOf(settings),
    timeoutMs: env.WEIR_REDIS_TIMEOUT_MS,
    clock: storeClock,
    journal,
    onFill,
    onBatch: (operations) => metrics.batchSize.observe(operations),
    onTrouble: (error) => (error ? log.failed('Redis', error) : log.working('Redis')),
  });
  await engine.connect();
  return engine;
}
