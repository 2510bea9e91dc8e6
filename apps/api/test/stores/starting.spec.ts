import { freePort, startChild } from '@weir/testing/child';
import { describeWith } from '@weir/testing/describe-with';
import { budget } from '@weir/testing/limits';
import { startPgBouncer } from '@weir/testing/pgbouncer';
import { createDatabase, runSql } from '@weir/testing/postgres-server';
import { startRedis } from '@weir/testing/redis-server';
import { type Env, freshStores, TEST_SETTINGS } from '@weir/testing/stores';
import { startProxy } from '@weir/testing/tcp-proxy';
import { until } from '@weir/testing/until';
import { startWeirProcess, WEIR_BIN } from '@weir/testing/weir-process';
import path from 'node:path';
import { Log } from '../../src/platform/log';
import { Database } from '../../src/platform/postgres/database';
import { readSettings, unknownSettings } from '../../src/platform/settings';
import { install } from '../../src/upgrade/install';
import { StoreAway } from '../../src/upgrade/store-away';
import { decided, settlesAt } from '../accounts';
import { startWeir } from '../harness';

const serverUrl = process.env.TEST_POSTGRES_URL!;

async function failureOf(DATABASE_URL: string) {
  const env = { DATABASE_URL, REDIS_URL: 'redis://127.0.0.1', WEIR_LOG_LEVEL: 'silent' };
  const settings = readSettings(env, path.resolve('dist'));
  const error = await Database.open(settings, new Log(settings), install).catch((error) => error);
  return { waits: error instanceof StoreAway, message: error.message };
}

describeWith('postgres', 'redis')('starting', () => {
  it('listens while Postgres is away, says so, and becomes ready by itself', async () => {
    const stores = await freshStores();
    const url = Object.assign(new URL(stores.DATABASE_URL), { password: 'hunter2' });
    const proxy = await startProxy(await freePort());
    const weir = await startWeirProcess({
      stores: { ...stores, DATABASE_URL: proxy.urlFor(url.href) },
      env: { WEIR_LOG_LEVL: 'debug' },
    });
    try {
      await weir.printed(/Waiting for Postgres/);
      expect(weir.output()).toContain("WEIR_LOG_LEVL is not one of Weir's settings");
      await weir.api.get('/healthz').expect(200);
      await weir.api.get('/startedz').expect(503);
      expect((await weir.api.get('/readyz').expect(503)).body.detail).toBe('Failing: postgres.');
      const { body } = await weir.api.post('/v1/check', { key: 'wk_any' }).expect(503);
      expect(body.code).toBe('unavailable');

      proxy.targetPort = Number(url.port);
      await until(() => weir.api.get('/readyz').expect(200));
      await weir.api.post('/v1/check', { key: (await weir.api.createKey()).secret }).expect(200);
      await weir.printed(/Create the first operator/);
      expect(weir.output()).not.toContain('hunter2');
    } finally {
      await weir.stop();
      proxy.close();
    }
  });

  it('stops at once on a signal while it waits', async () => {
    const address = `127.0.0.1:${await freePort()}`;
    const stores = { DATABASE_URL: `postgres://${address}/weir`, REDIS_URL: `redis://${address}` };
    expect(await (await startWeirProcess({ stores })).stop()).toBe(0);
  });

  it('serves `local` tenants while Redis is away, and charges them when it is back', async () => {
    const redis = await startRedis();
    const stores = { ...(await freshStores()), REDIS_URL: redis.url };
    const first = await startWeir({ stores });
    const limits = [budget(10, 'lifetime')];
    const local = await first.api.createKey({ limits }, { onOutage: 'local' });
    const strict = await first.api.createKey({ limits });
    await first.stop();
    await redis.kill();

    const weir = await startWeirProcess({ stores, env: { WEIR_REDIS_TIMEOUT_MS: '1000' } });
    try {
      expect(weir.output()).toContain('Waiting for Redis');
      await weir.api.get('/healthz').expect(200);
      await weir.api.get('/startedz').expect(200);
      expect((await weir.api.get('/readyz').expect(503)).body.detail).toBe('Failing: redis.');
      const { body } = await weir.api.post('/v1/check', { key: local.secret, cost: 3 }).expect(200);
      expect(body.degraded).toBe(true);
      await weir.api.post('/v1/check', { key: strict.secret }).expect(503);

      await redis.start();
      await until(() => weir.api.get('/readyz').expect(200));
      expect((await decided(weir.api, { key: strict.secret })).code).toBe('ok');
      await settlesAt(weir.api, local, 3);
    } finally {
      await weir.stop();
      await redis.destroy();
    }
  });

  it('stops if the Redis that it waited for turns out to evict', async () => {
    const redis = await startRedis(() => ['maxmemory-policy allkeys-lru']);
    await redis.kill();
    const weir = await startWeirProcess({
      stores: { ...(await freshStores()), REDIS_URL: redis.url },
    });
    await redis.start();
    expect(await weir.exited.finally(redis.destroy)).toBe(1);
    expect(weir.output()).toContain('its maxmemory-policy is allkeys-lru');
  });

  it('stops with one sentence on what can never work', async () => {
    const stores = await freshStores();
    const env = { ...TEST_SETTINGS, ...stores, REDIS_URL: `${stores.REDIS_URL}/99` };
    const child = startChild(process.execPath, [WEIR_BIN, 'serve'], { env });
    await child.printed(/\n/);
    expect(await child.exited).toBe(1);
    expect(child.output()).toBe(
      'The Redis at REDIS_URL cannot be used: it has no database of that number.\n',
    );
  });

  it('does not wait for a database, a role or a permission that is missing', async () => {
    const url = new URL(await createDatabase(serverUrl));
    const as = (username: string) => Object.assign(new URL(url), { username }).href;
    const role = url.pathname.slice(1);
    await runSql(serverUrl, `CREATE ROLE ${role} LOGIN`);
    for (const [target, cause] of [
      [new URL('absent', url).href, 'database "absent" does not exist'],
      [as('absent'), 'role "absent" does not exist'],
      [as(role), 'permission denied for schema public'],
    ]) {
      expect(await failureOf(target)).toEqual({
        waits: false,
        message: `The database at DATABASE_URL cannot be used: ${cause}`,
      });
    }
    expect(await failureOf('postgres://weir@/weir?host=/absent')).toMatchObject({ waits: true });
  });
});

describeWith('postgres', 'pgbouncer')('starting behind PgBouncer', () => {
  it('does not wait with a wrong password', async () => {
    const pooler = await startPgBouncer(serverUrl);
    const failure = await failureOf(pooler.urlFor(serverUrl, 'hunter2')).finally(pooler.destroy);
    expect(failure).toEqual({
      waits: false,
      message: expect.stringMatching(/authentication failed$/),
    });
  });
});

it("takes for misspelt only the names that are not its clients' or Kubernetes's", () => {
  const variables: Env = {
    WEIR_DRAIN_MS: '5',
    WEIR_DRAIN: '5',
    WEIR_EMPTY: '',
    WEIR_URL: 'http://weir',
    WEIR_PORT: 'tcp://10.0.0.1:8080',
    WEIR_PORT_8080_TCP_ADDR: '10.0.0.1',
    WEIR_REDIS_SERVICE_HOST: '10.0.0.2',
    WEIRD: 'yes',
  };
  expect(unknownSettings(variables)).toEqual(['WEIR_DRAIN']);
});
