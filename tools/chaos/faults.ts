import { setTimeout as sleep } from 'node:timers/promises';
import { startRedis } from '../testing/redis-server';
import { until } from '../testing/until';
import { type Deployment, REDIS_CONFIG } from './deployment';

export interface Fault {
  name: string;
  /** Resolves once what was broken is back. `ms` is how long to keep it broken. */
  inject(deployment: Deployment, ms: number): Promise<unknown>;
  /** Redis loses state, so Weir must recover. */
  losesState?: boolean;
  /** Calls in flight get no answer, so callers must retry them with idempotency keys. */
  dropsCalls?: boolean;
}

export const FAULTS: Fault[] = [
  { name: 'Redis restarts empty', losesState: true, inject: ({ redis }) => redis.restartEmpty() },
  {
    name: 'Redis restarts from an old snapshot',
    losesState: true,
    async inject({ redis }, ms) {
      await redis.send('save');
      await sleep(ms);
      await redis.kill();
      await sleep(ms);
      await redis.start();
    },
  },
  { name: 'Redis is flushed', losesState: true, inject: ({ redis }) => redis.send('flushall') },
  {
    name: 'Redis fails over to a lagging replica',
    losesState: true,
    async inject(deployment, ms) {
      const primary = deployment.redis;
      const replica = await startRedis(() => REDIS_CONFIG);
      await replica.send('replicaof', '127.0.0.1', primary.port);
      await until(async () => /link_status:up/.test(await replica.send('info', 'replication')));
      await replica.send('replicaof', 'no', 'one');
      await sleep(ms);
      await primary.destroy();
      deployment.redis = replica;
      deployment.redisProxy.targetPort = replica.port;
    },
  },
  {
    name: 'Redis stalls',
    async inject({ redis }, ms) {
      redis.signal('SIGSTOP');
      await sleep(ms);
      redis.signal('SIGCONT');
    },
  },
  {
    name: 'A reply and its connection are dropped',
    inject: ({ redisProxy }) =>
      new Promise((resolve) => {
        let done = false;
        redisProxy.onReply = (bytes) => {
          if (done || !bytes.includes('decided')) return 'pass';
          resolve((done = true));
          return 'cut';
        };
      }),
  },
  {
    name: "Redis's replies are lost for a while",
    async inject({ redisProxy }, ms) {
      redisProxy.onReply = () => 'drop';
      await sleep(ms);
      redisProxy.heal();
    },
  },
  {
    name: 'Redis runs out of memory',
    async inject({ redis }, ms) {
      await redis.send('config', 'set', 'maxmemory', 1);
      await sleep(ms);
      await redis.send('config', 'set', 'maxmemory', 0);
    },
  },
  { name: 'Redis forgets its scripts', inject: ({ redis }) => redis.send('script', 'flush') },
  {
    name: 'Postgres crashes',
    async inject({ postgres }, ms) {
      await postgres.stop('SIGQUIT');
      await sleep(ms);
      await postgres.start();
    },
  },
  {
    name: 'Postgres is cut off',
    async inject({ postgresProxy }, ms) {
      postgresProxy.onRequest = postgresProxy.onReply = () => 'drop';
      await sleep(ms);
      postgresProxy.heal();
    },
  },
  {
    name: 'A process is killed',
    dropsCalls: true,
    async inject({ serving, startProcess }) {
      await serving.shift()!.stop('SIGKILL');
      serving.push(await startProcess());
    },
  },
  {
    name: 'A process is restarted',
    async inject({ serving, startProcess }) {
      const [leaving] = serving;
      leaving.signal('SIGTERM');
      await until(async () => (await leaving.api.get('/healthz')).status === 503);
      serving.shift();
      await leaving.exited;
      serving.push(await startProcess());
    },
  },
];
