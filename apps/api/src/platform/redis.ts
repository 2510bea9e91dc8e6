import { checkServer, EvictingServer, type RedisAddress, UnfitServer } from '@weir/engine';
import { setTimeout } from 'node:timers/promises';
import type { Log } from './log';
import { reasonOf } from './reason';
import { type Settings, StartupError } from './settings';

const RECHECK_MS = 1000;

export function redisAddressOf({ env }: Settings): RedisAddress {
  return {
    mode: env.WEIR_REDIS_MODE,
    urls: env.REDIS_URL!,
    sentinelName: env.WEIR_REDIS_SENTINEL_NAME,
    sentinelPassword: env.WEIR_REDIS_SENTINEL_PASSWORD,
  };
}

/** Answers why Redis is away, if it is. Rejects if Weir can never work on it. */
export async function whyRedisIsAway(
  settings: Settings,
  namespace: string,
): Promise<string | undefined> {
  try {
    await checkServer(redisAddressOf(settings), namespace);
    return undefined;
  } catch (error) {
    if (!(error instanceof UnfitServer)) return reasonOf(error);
    throw new StartupError(`The Redis at REDIS_URL cannot be used: ${error.message}.`, {
      cause: error,
    });
  }
}

/**
 * Rejects if Weir can never work on its Redis. One that is away is checked when it comes. By then
 * the process is serving `local` tenants, so only a fault that would make counts wrong calls `stop`.
 */
export async function checkRedis(
  settings: Settings,
  namespace: string,
  log: Log,
  stop: (reason: StartupError) => void,
): Promise<void> {
  const reason = await whyRedisIsAway(settings, namespace);
  if (reason === undefined) return;
  log.warn('Waiting for Redis at REDIS_URL', { reason });
  const checkOnceBack = async (): Promise<void> => {
    do await setTimeout(RECHECK_MS);
    while ((await whyRedisIsAway(settings, namespace)) !== undefined);
  };
  checkOnceBack().catch((error: StartupError) =>
    error.cause instanceof EvictingServer ? stop(error) : log.error(error.message),
  );
}
