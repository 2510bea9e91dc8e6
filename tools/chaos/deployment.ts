import { createDatabase, startPostgres } from '../testing/postgres-server';
import { startRedis } from '../testing/redis-server';
import { startProxy } from '../testing/tcp-proxy';
import { startWeirProcess, type WeirProcess } from '../testing/weir-process';

export const REDIS_CONFIG = ['repl-diskless-sync-delay 0'];

export type Deployment = Awaited<ReturnType<typeof deploy>>;

/** Postgres, Redis and two Weir processes, which reach each store through a proxy. */
export async function deploy(bin: string | undefined) {
  const [postgres, redis] = await Promise.all([startPostgres(), startRedis(() => REDIS_CONFIG)]);
  const [postgresProxy, redisProxy] = await Promise.all([
    startProxy(postgres.port),
    startProxy(redis.port),
  ]);
  const stores = {
    DATABASE_URL: postgresProxy.urlFor(await createDatabase(postgres.url)),
    REDIS_URL: redisProxy.urlFor(redis.url),
  };
  // Empty, for the defaults that users run with.
  const env = { WEIR_REDIS_TIMEOUT_MS: '', WEIR_DRAIN_MS: '' };
  const startProcess = () => startWeirProcess({ stores, env, bin });

  const deployment = {
    postgres,
    redis,
    postgresProxy,
    redisProxy,
    startProcess,
    /** The processes that a load balancer would send calls to. */
    serving: (await Promise.all([startProcess(), startProcess()])) as WeirProcess[],
    async destroy() {
      await Promise.all(deployment.serving.map((weir) => weir.stop('SIGKILL')));
      postgresProxy.close();
      redisProxy.close();
      await Promise.all([postgres.destroy(), deployment.redis.destroy()]);
    },
  };
  return deployment;
}
