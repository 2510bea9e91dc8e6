// npm run bench:bytes -- [--count 10000]: what each thing adds to Postgres, indexes included, and to Redis.
import { Weir } from '@weir/sdk';
import { parseArgs } from 'node:util';
import { bucket, budget } from '../testing/limits';
import { createDatabase, runSql, startPostgres } from '../testing/postgres-server';
import { startRedis } from '../testing/redis-server';
import { ADMIN_TOKEN } from '../testing/stores';
import { startWeirProcess } from '../testing/weir-process';

const options = { count: { type: 'string', default: '10000' } } as const;
const count = Number(parseArgs({ options }).values.count);
const AT_ONCE = 500;

const [postgres, redis] = await Promise.all([startPostgres(), startRedis()]);
const stores = { DATABASE_URL: await createDatabase(postgres.url), REDIS_URL: redis.url };
const server = await startWeirProcess({ stores, env: { WEIR_MAX_HOLDS: String(count) } });
const weir = new Weir({ url: server.url, token: ADMIN_TOKEN, timeoutMs: 60_000 });

async function inPostgres(...tables: string[]): Promise<number> {
  const sql = 'SELECT sum(pg_total_relation_size(name)) AS bytes FROM unnest($1::regclass[]) name';
  return Number((await runSql(stores.DATABASE_URL, sql, [tables]))[0].bytes);
}

async function inRedis(): Promise<number> {
  let bytes = 0;
  for (const key of await redis.send('keys', 'weir:*')) {
    if (!key.endsWith(':journal')) bytes += await redis.send('memory', 'usage', key, 'samples', 0);
  }
  return bytes;
}

async function repeat(call: (index: number) => Promise<unknown>): Promise<void> {
  for (let first = 0; first < count; first += AT_ONCE) {
    const length = Math.min(AT_ONCE, count - first);
    await Promise.all(Array.from({ length }, (_, index) => call(first + index)));
  }
}

/** Prints what each gauge gains, for one of the `count` things that `make` makes. */
async function measure(gauges: Record<string, () => Promise<number>>, make: () => Promise<void>) {
  const before = await Promise.all(Object.values(gauges).map((read) => read()));
  await make();
  // A report waits for the fold.
  await weir.usage.get({});
  for (const [index, [name, read]] of Object.entries(gauges).entries()) {
    console.log(`${name}: ${Math.round(((await read()) - before[index]) / count)} bytes`);
  }
}

try {
  const limits = [bucket(1e6, 1e6, 1000), budget(1e9)];
  const plan = await server.api.create('/v1/plans', { name: 'Plan', limits });
  const { id: tenantId } = await server.api.create('/v1/tenants', { name: 'Tenant' });
  const secretOf = (index: number) => `sk_${String(index).padStart(32, '0')}`;
  await measure(
    { 'Postgres, a key': () => inPostgres('keys', 'key_secrets'), 'Redis, a key': inRedis },
    async () => {
      const rows = Array.from({ length: count }, (_, index) => ({
        name: `Key ${index}`,
        key: secretOf(index),
      }));
      await server.api
        .post(`/v1/keys/import?tenantId=${tenantId}&planId=${plan.id}`, rows)
        .expect(200);
      await repeat((index) => weir.check({ key: secretOf(index) }));
    },
  );

  const perUser = await server.api.createKey({ limits: [budget(10, 'month', { per: ['user'] })] });
  await measure({ "Redis, a label's balance": inRedis }, () =>
    repeat((index) => weir.check({ key: perUser.secret, labels: { user: `u_${index}` } })),
  );

  const { secret: key } = await server.api.createKey({ limits }, { callLogDays: 30 });
  await measure(
    {
      'Postgres, a call': () => inPostgres('calls'),
      'Postgres, a line of the call log': () => inPostgres('call_log'),
      'Redis, a record': inRedis,
    },
    () => repeat((index) => weir.charge({ key, cost: 1, labels: { user: `u_${index}` } })),
  );
  await measure({ 'Redis, a hold': inRedis }, () =>
    repeat(() => weir.reserve({ key, ttlMs: 3_600_000 })),
  );
} finally {
  await server.stop('SIGKILL');
  await Promise.all([postgres.destroy(), redis.destroy()]);
}
