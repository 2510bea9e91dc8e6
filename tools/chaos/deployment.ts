import fs from 'node:fs';
import path from 'node:path';
import { createDatabase, startPostgres } from '../testing/postgres-server';
import { startRedis } from '../testing/redis-server';
import { embeddedStores, type Env } from '../testing/stores';
import { startProxy } from '../testing/tcp-proxy';
import { startWeirProcess } from '../testing/weir-process';
import { startChangingCluster } from './cluster';
import type { Member } from './members';

export const SET_UPS = ['standalone', 'cluster', 'embedded'] as const;
export type SetUp = (typeof SET_UPS)[number];

/** Starting processes is most of a run's work. */
const NODE_COMPILE_CACHE = path.resolve('node_modules/.cache/weir/compiled');

export type Deployment = Awaited<ReturnType<typeof deploy>>;

/** Postgres and a lone Redis are reached through proxies. Weir's user in Redis may not run INFO. */
async function startServers(setUp: SetUp) {
  const postgres = await startPostgres();
  const postgresProxy = await startProxy(postgres.port);
  const cluster = setUp === 'cluster' ? await startChangingCluster() : undefined;
  const redis = cluster ? undefined : await startRedis();
  const redisProxy = redis && (await startProxy(redis.port));
  const stores: Env = {
    DATABASE_URL: postgresProxy.urlFor(await createDatabase(postgres.url)),
    ...(cluster?.settings ?? { REDIS_URL: redisProxy.urlFor(redis.hostedUrl) }),
  };
  /** `redis` is the server that a fault strikes: in a cluster, the primary of the targeted tenant. */
  return { postgres, postgresProxy, cluster, redis, redisProxy, stores };
}

/** Two Weir processes and their servers, or one that is embedded. */
export async function deploy(setUp: SetUp, settings: Env) {
  const servers = setUp === 'embedded' ? undefined : await startServers(setUp);
  const stores = servers?.stores ?? embeddedStores();
  // Empty, for the default that users run with.
  const env = { WEIR_REDIS_TIMEOUT_MS: '', NODE_COMPILE_CACHE, ...settings };
  /** Every process that there has been, and those that a load balancer would send calls to. */
  const members: Member[] = [];
  const serving: Member[] = [];

  const deployment = {
    ...servers,
    members,
    serving,
    async addProcess() {
      const member = await startWeirProcess({ stores, env });
      members.push(member);
      // While Postgres is away it listens, but only to say so.
      await member.printed(/Weir is listening on \S+\n/);
      serving.push(member);
    },
    remove: (member: Member) => serving.splice(serving.indexOf(member), 1),
    kill(member: Member) {
      deployment.remove(member);
      member.killedAt = Date.now();
      return member.stop('SIGKILL');
    },
    async target(tenantId: string) {
      if (servers?.cluster) deployment.redis = await servers.cluster.target(tenantId);
    },
    async destroy() {
      await Promise.all(members.map((member) => member.stop('SIGKILL')));
      if (!servers) return fs.rmSync(stores.WEIR_DATA_DIR, { recursive: true });
      const { postgres, postgresProxy, cluster, redisProxy } = servers;
      postgresProxy.close();
      redisProxy?.close();
      await Promise.all([postgres.destroy(), (cluster ?? deployment.redis).destroy()]);
    },
  };
  await Promise.all([deployment.addProcess(), servers && deployment.addProcess()]);
  return deployment;
}
