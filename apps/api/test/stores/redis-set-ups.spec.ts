import { checkServer, type RedisAddress, UnfitServer } from '@weir/engine';
import { freePort } from '@weir/testing/child';
import { describeWith } from '@weir/testing/describe-with';
import { budget } from '@weir/testing/limits';
import { type RedisServer, startRedis } from '@weir/testing/redis-server';
import { freshStores } from '@weir/testing/stores';
import { startProxy } from '@weir/testing/tcp-proxy';
import { until } from '@weir/testing/until';
import { once } from 'node:events';
import fs from 'node:fs';
import type { AddressInfo } from 'node:net';
import tls from 'node:tls';
import { tlsOptions } from '../../../../libs/engine/src/redis/tls-options';
import { decided, settlesAt } from '../accounts';
import { startWeir } from '../harness';

const [, documentedRules] = /ACL SETUSER weir on >PASSWORD ([^`]+)/.exec(
  fs.readFileSync('docs/operations.md', 'utf8'),
)!;
const RULES = documentedRules.trim().split(/\s+/);

async function faultOf(url: string, address: Partial<RedisAddress> = {}) {
  const error = await checkServer(
    { mode: 'standalone', urls: [url], sentinelName: 'quotas', ...address },
    'test',
  ).then(
    () => undefined,
    (error) => error,
  );
  return error instanceof UnfitServer ? error.message : error && `away: ${error.message}`;
}

describeWith('postgres', 'redis')('Redis as people run it', () => {
  const servers: RedisServer[] = [];
  let redis: RedisServer;
  const start = async (...lines: string[]) =>
    servers[servers.push(await startRedis(() => lines)) - 1];
  async function userOn(server: RedisServer, ...more: string[]) {
    await server.send('acl', 'setuser', 'weir', 'reset', 'on', '>secret', ...RULES, ...more);
    return `redis://weir:secret@127.0.0.1:${server.port}`;
  }
  async function oneNodeCluster() {
    const node = await start(
      'cluster-enabled yes',
      `cluster-port ${await freePort()}`,
      'cluster-announce-ip 127.0.0.1',
    );
    await node.send('cluster', 'addslotsrange', 0, 16_383);
    await until(async () => /cluster_state:ok/.test(String(await node.send('cluster', 'info'))));
    return node;
  }

  beforeAll(async () => void (redis = await start()));
  afterAll(() => Promise.all(servers.map((server) => server.destroy())));

  it.each(['standalone', 'cluster'] as const)('runs %s under the documented ACL', async (mode) => {
    const server = mode === 'cluster' ? await oneNodeCluster() : await start();
    const REDIS_URL = (await userOn(server)) + (mode === 'cluster' ? '' : '/3');
    expect(await faultOf(REDIS_URL, { mode })).toBeUndefined();
    const stores = { ...(await freshStores()), REDIS_URL, WEIR_REDIS_MODE: mode };
    const { api, clock, stop } = await startWeir({ stores });
    try {
      const key = await api.createKey({ limits: [budget(10, 'lifetime')] });
      await api.post('/v1/check', { key: key.secret, idempotencyKey: 'once' }).expect(200);
      const { body } = await api.post('/v1/reservations', {
        key: key.secret,
        cost: 5,
        ttlMs: 1000,
      });
      await api.post(`/v1/reservations/${body.reservationId}/settle`, { cost: 2 }).expect(200);
      await settlesAt(api, key, 3);
      // Which is why the `volatile-*` policies are safe.
      expect(String(await server.send('info', 'keyspace')).match(/expires=\d+/g)).toEqual([
        'expires=0',
      ]);
      clock.advance(3_600_000);
      await server.send('flushall');
      await decided(api, { key: key.secret });
      await settlesAt(api, key, 4);
    } finally {
      await stop();
    }
    const refused = (await server.send('acl', 'log')) as string[][];
    expect(refused.map((entry) => entry[entry.indexOf('object') + 1])).toEqual([]);
  });

  it.each([
    [['-xtrim', '-zrem'], 'its user may not run xtrim, zrem'],
    [['-info'], undefined],
    [['-eval'], 'its user may not run eval'],
    [['resetkeys', '~other:*'], 'its user may not use the keys weir:*'],
    [['resetpass', '>other'], 'its user or password is wrong'],
  ])('names what a user with %j lacks', async (rules, fault) => {
    expect(await faultOf(await userOn(redis, ...rules))).toBe(fault);
  });

  it.each(['standalone', 'cluster'] as const)('refuses a %s that evicts its keys', async (mode) => {
    const server = mode === 'cluster' ? await oneNodeCluster() : await start();
    for (const policy of ['allkeys-lru', 'allkeys-lfu', 'allkeys-random']) {
      await server.send('config', 'set', 'maxmemory-policy', policy);
      expect(await faultOf(server.url, { mode })).toMatch(`its maxmemory-policy is ${policy}`);
    }
    await server.send('config', 'set', 'maxmemory-policy', 'volatile-lru');
    expect(await faultOf(server.url, { mode })).toBeUndefined();
  });

  it('tells what can never work from what is away', async () => {
    expect(await faultOf(`${redis.url}/16`)).toBe('it has no database of that number');
    expect(await faultOf(`${redis.url}/weir`)).toBe('its database must be a number');
    expect(await faultOf(`${await userOn(redis, '-select')}/1`)).toBe(
      'its user may not run select',
    );
    expect(await faultOf(redis.url, { mode: 'cluster' })).toMatch('it is not a cluster');
    expect(await faultOf(redis.url, { mode: 'sentinel' })).toMatch('it is not a sentinel');
    const locked = await start('requirepass secret');
    expect(await faultOf(locked.url)).toBe('it needs a password');
    expect(await faultOf(locked.url.replace('//', '//:wrong@'), { mode: 'cluster' })).toMatch(
      'is wrong',
    );
    const timeless = await start('rename-command TIME ""');
    expect(await faultOf(timeless.url)).toBe('it does not let scripts run TIME');
    for (const mode of ['standalone', 'cluster', 'sentinel'] as const) {
      expect(await faultOf(`redis://127.0.0.1:${await freePort()}`, { mode })).toMatch(/^away/);
    }
  });

  it("names a sentinel's setting that is wrong", async () => {
    const lines = ['requirepass secret', `sentinel monitor quotas 127.0.0.1 ${redis.port} 1`];
    servers.push(await startRedis(() => lines, ['--sentinel']));
    const faultWith = (sentinelName: string, sentinelPassword: string) =>
      faultOf(servers.at(-1)!.url, { mode: 'sentinel', sentinelName, sentinelPassword });
    expect(await faultWith('quotas', 'secret')).toBeUndefined();
    expect(await faultWith('quotas', 'wrong')).toMatch('WEIR_REDIS_SENTINEL_PASSWORD');
    expect(await faultWith('wrong', 'secret')).toMatch('WEIR_REDIS_SENTINEL_NAME');
  });

  it('names a service that cannot compile its scripts, whatever it calls that', async () => {
    const proxy = await startProxy(redis.port);
    proxy.onRequest = (bytes) => {
      if (bytes.includes('#!lua')) bytes.write('?', bytes.indexOf('#!lua'));
      return 'pass';
    };
    proxy.onReply = (bytes) => {
      if (bytes.includes('Error compiling'))
        bytes.write('syntax trouble:', bytes.indexOf('Error compiling'));
      return 'pass';
    };
    expect(await faultOf(proxy.urlFor(redis.url))).toMatch(
      /^it rejects Weir's scripts.*syntax trouble/,
    );
    proxy.close();
  });

  it('takes a server that has no INFO', async () => {
    const server = await start('rename-command INFO ""');
    expect(await faultOf(server.url)).toBeUndefined();
  });

  it('never falls back to database 0', async () => {
    const server = await start();
    const REDIS_URL = `${await userOn(server)}/1`;
    const env = { WEIR_REDIS_TIMEOUT_MS: '200', WEIR_LOG_LEVEL: 'silent' };
    const { api, stop } = await startWeir({ stores: { ...(await freshStores()), REDIS_URL }, env });
    try {
      await server.send('acl', 'setuser', 'weir', '-select');
      await server.send('client', 'kill', 'user', 'weir');
      const refusals = async () => ((await server.send('acl', 'log')) as number[][])[0][1];
      await until(async () => (await refusals()) > 20);
      await api.get('/readyz').expect(503);
      expect(await server.send('dbsize')).toBe(0);
    } finally {
      await stop();
    }
  });
});

describe('TLS to Redis', () => {
  it('sends the name of the server', async () => {
    const names = new Set<string>();
    const server = tls.createServer({
      SNICallback(name, done) {
        names.add(name);
        done(new Error('No certificate'));
      },
    });
    await once(server.listen(0, 'localhost'), 'listening');
    await faultOf(`rediss://localhost:${(server.address() as AddressInfo).port}`);
    server.close();
    expect([...names]).toEqual(['localhost']);
  });

  it("takes a node's certificate for the service's name or the node's own, and no other", () => {
    const options = { ...tlsOptions('cache.example'), host: '10.0.0.7' };
    const accepts = (subjectaltname: string) =>
      !options.checkServerIdentity!('cache.example', { subjectaltname } as tls.PeerCertificate);
    expect(accepts('DNS:cache.example')).toBe(true);
    expect(accepts('IP Address:10.0.0.7')).toBe(true);
    expect(accepts('DNS:other.example')).toBe(false);
  });
});
