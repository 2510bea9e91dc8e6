import { setTimeout as sleep } from 'node:timers/promises';
import { startRedis } from '../../testing/redis-server';
import { until } from '../../testing/until';
import { faultsOf } from './fault';

export function inSync(replica) {
  return until(async () => /link_status:up/.test(await replica.send('info', 'replication')));
}

/** For a lone server or a cluster's primary alike. */
export const REDIS_FAULTS = faultsOf('redis', [
  { name: 'Redis restarts empty', losesState: true, inject: ({ redis }) => redis.restartEmpty() },
  {
    name: 'Redis restarts from an old snapshot',
    losesState: true,
    async inject({ redis }, ms) {
      await until(() => redis.send('save'));
      await sleep(ms / 2);
      await redis.kill();
      await sleep(ms / 2);
      await redis.start();
    },
  },
  { name: 'Redis is flushed', losesState: true, inject: ({ redis }) => redis.send('flushall') },
  {
    name: 'Redis stalls',
    async inject({ redis }, ms) {
      redis.signal('SIGSTOP');
      await sleep(ms);
      redis.signal('SIGCONT');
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
]);

/** Makes one of Redis's databases a copy of another, in one step. */
const COPY_DATABASE = `
  redis.call('SELECT', ARGV[2]); redis.call('FLUSHDB'); redis.call('SELECT', ARGV[1])
  for _, key in ipairs(redis.call('KEYS', '*')) do redis.call('COPY', key, key, 'DB', ARGV[2]) end`;

export const STANDALONE_FAULTS = faultsOf('redis', [
  {
    name: 'Redis goes back behind a proxy that keeps connections open',
    losesState: true,
    async inject({ redis }, ms) {
      await redis.send('eval', COPY_DATABASE, 0, 0, 1);
      await sleep(ms / 2);
      await redis.send('eval', COPY_DATABASE, 0, 1, 0);
    },
  },
  {
    name: 'Redis fails over to a lagging replica',
    losesState: true,
    async inject(deployment, ms) {
      const primary = deployment.redis;
      const replica = await startRedis();
      await replica.send('replicaof', '127.0.0.1', primary.port);
      await inSync(replica);
      await replica.send('replicaof', 'no', 'one');
      await sleep(ms);
      await primary.destroy();
      deployment.redis = replica;
      deployment.redisProxy.targetPort = replica.port;
    },
  },
  {
    name: 'A reply and its connection are dropped',
    async inject({ redisProxy }) {
      let dropped = false;
      redisProxy.onReply = (bytes) => {
        if (dropped || !bytes.includes('decided')) return 'pass';
        dropped = true;
        return 'cut';
      };
      await until(() => dropped);
    },
  },
  {
    name: "Redis's replies are lost for a while",
    async inject({ redisProxy }, ms) {
      redisProxy.onReply = () => 'drop';
      await sleep(ms);
      redisProxy.heal();
    },
  },
]);
