import { type Engine, type EngineCaps, MemoryEngine, RedisEngine } from '@weir/engine';
import type { Clock } from './clock';
import type { Database } from './database';
import { type Log, reasonOf } from './log';
import type { Metrics } from './metrics';
import { type Settings, StartupError } from './settings';

export const ENGINE = Symbol('Engine');

export function capsOf({ env }: Settings): EngineCaps {
  return {
    maxHolds: env.WEIR_MAX_HOLDS,
    maxRecords: env.WEIR_MAX_RECORDS,
    maxBacklogBytes: env.WEIR_MAX_BACKLOG_MB * 2 ** 20,
  };
}

export async function openEngine(
  settings: Settings,
  database: Database,
  clock: Clock,
  log: Log,
  metrics: Metrics,
): Promise<Engine> {
  const { env } = settings;
  const nowMs = (): number => clock.nowMs();
  if (!env.REDIS_URL) return new MemoryEngine(capsOf(settings), nowMs);

  const engine = new RedisEngine({
    address: {
      mode: env.WEIR_REDIS_MODE,
      urls: env.REDIS_URL,
      sentinelName: env.WEIR_REDIS_SENTINEL_NAME,
      sentinelPassword: env.WEIR_REDIS_SENTINEL_PASSWORD,
    },
    namespace: database.installation.namespace,
    caps: capsOf(settings),
    timeoutMs: env.WEIR_REDIS_TIMEOUT_MS,
    fixedNowMs: clock.overridesRedis ? nowMs : undefined,
    onBatch: (operations) => metrics.batchSize.observe(operations),
    onTrouble: (error) => (error ? log.failed('Redis', error) : log.working('Redis')),
  });
  try {
    await engine.connect();
    for (const policy of await engine.unsafeEvictionPolicies()) {
      log.warn(
        `Redis's maxmemory-policy is ${policy}, which can drop balances. Set it to noeviction.`,
      );
    }
  } catch (error) {
    await engine.close();
    await database.close();
    throw new StartupError(
      `REDIS_URL cannot be used as Redis 7 or later in ${env.WEIR_REDIS_MODE} mode: ${reasonOf(error)}`,
    );
  }
  return engine;
}
