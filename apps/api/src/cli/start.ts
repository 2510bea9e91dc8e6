import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { setTimeout } from 'node:timers/promises';
import { createApp } from '../app';
import { Log } from '../platform/log';
import { reasonOf } from '../platform/reason';
import { openPool } from '../platform/postgres/pool';
import { checkRedis } from '../platform/redis';
import { type Settings, StartupError } from '../platform/settings';
import { install } from '../upgrade/install';
import { StoreAway } from '../upgrade/store-away';
import type { WaitingServer } from './waiting-server';

const RETRY_MS = 500;

export function cannotListen({ env }: Settings, error: unknown): StartupError {
  return new StartupError(
    `Cannot listen on HOST ${env.HOST} and PORT ${env.PORT}: ${reasonOf(error)}`,
  );
}

async function announce(waiting: WaitingServer, settings: Settings): Promise<void> {
  await waiting.listen(settings).catch((error: unknown) => {
    throw cannotListen(settings, error);
  });
  const { address, family, port } = waiting.address!;
  const host = family === 'IPv6' ? `[${address}]` : address.replace('0.0.0.0', '127.0.0.1');
  console.log(`Weir is listening on http://${host}:${port} and waiting for ${waiting.store}`);
}

/** Creates the app. For as long as a store that it needs is away, `waiting` answers in its place. */
export async function createAppPatiently(
  settings: Settings,
  waiting: WaitingServer,
  stop: (reason: StartupError) => void,
): Promise<NestFastifyApplication> {
  const log = new Log(settings);
  let lastReason: string | undefined;
  for (;;) {
    try {
      if (!settings.embedded) {
        const pool = openPool(settings, log, 'migrations');
        const { namespace } = await install(pool, settings, log).finally(() => pool.end());
        await checkRedis(settings, namespace, log, stop);
      }
      return await createApp(settings);
    } catch (error) {
      if (!(error instanceof StoreAway)) throw error;
      waiting.store = error.store;
      if (!lastReason) await announce(waiting, settings);
      if (error.message !== lastReason)
        log.warn(`Waiting for ${error.store}`, { reason: error.message });
      lastReason = error.message;
      await setTimeout(RETRY_MS);
    }
  }
}
