import type { ApiClient } from '@weir/testing/api-client';
import { describeWith } from '@weir/testing/describe-with';
import { bucket, budget, concurrency } from '@weir/testing/limits';
import { type RedisServer, startRedis } from '@weir/testing/redis-server';
import { embeddedStores, freshStores } from '@weir/testing/stores';
import { until } from '@weir/testing/until';
import { startWeirProcess, type WeirProcess } from '@weir/testing/weir-process';
import { balanceOf, settlesAt, totalsOf } from '../accounts';

const env = { WEIR_MAX_RECORDS: '50' };
const HOUR_MS = 3_600_000;

/** Sends a call until Weir can decide it. */
const send = (api: ApiClient, path: string, body: object = {}) =>
  until(async () => {
    const response = await api.post(`/v1/${path}`, body);
    return response.status !== 503 && response.body;
  });

/** Makes calls of every kind. Answers what must then hold, whatever has happened since. */
async function makeCalls(api: ApiClient) {
  const newKey = (...more) => api.createKey({ limits: [budget(100, 'lifetime'), ...more] });
  const [charged, settled, released, evicted, checked] = await Promise.all(
    Array.from({ length: 5 }, () => newKey()),
  );
  const held = await newKey(concurrency(1));
  const others = await api.createKey();
  const reserve = (api, key, cost) =>
    send(api, 'reservations', { key: key.secret, cost, ttlMs: HOUR_MS, labels: { user: 'u' } });
  const charge = (api, key, cost, idempotencyKey) =>
    send(api, 'charges', { key: key.secret, cost, idempotencyKey });
  const charge40 = (api) =>
    Promise.all(Array.from({ length: 40 }, (_, call) => charge(api, charged, 1, `call ${call}`)));
  const check = (api, cost) =>
    send(api, 'check', { key: checked.secret, cost, idempotencyKey: 'a' });

  await charge(api, evicted, 30, 'first');
  const calls = Array.from({ length: 500 }, (_, call) => ({
    charge: { key: others.secret, cost: 1, idempotencyKey: `other ${call}` },
  }));
  await api.post('/v1/calls', { calls }).expect(200);
  const [first, second, third] = await Promise.all([
    reserve(api, settled, 50),
    reserve(api, released, 50),
    reserve(api, held, 100),
  ]);
  const on = (api, { reservationId }, verb, body?) =>
    send(api, `reservations/${reservationId}/${verb}`, body);
  const firstCheck = await check(api, 7);
  await Promise.all([
    on(api, first, 'settle', { cost: 30 }),
    on(api, second, 'release'),
    charge40(api),
  ]);

  return async (api: ApiClient) => {
    expect((await balanceOf(api, charged)).used).toBe(40);
    await charge40(api);
    await settlesAt(api, charged, 40);

    expect((await on(api, first, 'settle', { cost: 30 })).code).toBe('ok');
    expect((await on(api, first, 'settle', { cost: 31 })).code).toBe('reservation_closed');
    await settlesAt(api, settled, 30);
    expect((await on(api, second, 'settle', { cost: 5 })).code).toBe('reservation_closed');
    await settlesAt(api, released, 0);

    expect((await reserve(api, held, 0)).code).toBe('concurrency_limited');
    expect(await balanceOf(api, held)).toMatchObject({ held: 100, remaining: 0 });
    expect((await on(api, third, 'extend', { ttlMs: HOUR_MS })).code).toBe('ok');
    expect((await api.get(`/v1/keys/${held.id}/holds`)).body.items).toMatchObject([
      { id: third.reservationId, cost: { permits: 100 }, labels: { user: 'u' } },
    ]);

    await charge(api, evicted, 30, 'first');
    await settlesAt(api, evicted, 30);
    expect(await check(api, 7)).toEqual(firstCheck);
    expect((await check(api, 8)).code).toBe('idempotency_conflict');
    expect(await totalsOf(api, checked)).toMatchObject({ allowed: 1, cost: { permits: 7 } });
  };
}

describe('what embedded Weir has answered', () => {
  it('stands, and counts once, after a kill and after a clean restart', async () => {
    const stores = embeddedStores();
    let weir = await startWeirProcess({ stores, env });
    const expectWhole = await makeCalls(weir.api);
    await weir.stop('SIGKILL');
    weir = await startWeirProcess({ stores, env });
    await expectWhole(weir.api);

    const drained = await weir.api.createKey({ limits: [bucket(3, 1, 86_400_000)] });
    await weir.api.post('/v1/check', { key: drained.secret, cost: 3 }).expect(200);
    expect(await weir.stop()).toBe(0);
    weir = await startWeirProcess({ stores, env });
    await expectWhole(weir.api);
    await weir.api.post('/v1/check', { key: drained.secret }).expect(429);
    await weir.stop();
  }, 180_000);
});

describeWith('postgres', 'redis')('what Weir has answered, on a Redis that forbids INFO', () => {
  let redis: RedisServer;
  let weir: WeirProcess;

  beforeAll(async () => {
    redis = await startRedis();
    weir = await startWeirProcess({
      stores: { ...(await freshStores()), REDIS_URL: redis.hostedUrl },
      env,
    });
  });
  afterAll(async () => {
    await weir.stop();
    await redis.destroy();
  });

  it.each([
    ['nothing fails', async () => {}],
    ['Redis comes back empty', () => redis.restartEmpty()],
    ['Redis comes back older', () => redis.kill().then(redis.start)],
    [
      'Redis and the process are killed together',
      async () => {
        await Promise.all([weir.stop('SIGKILL'), redis.kill()]);
        await redis.start();
        weir = await startWeirProcess({ stores: weir.stores, env });
      },
    ],
  ])('stands, and counts once, when %s', async (_name, fail) => {
    await redis.send('save');
    const expectWhole = await makeCalls(weir.api);
    await fail();
    await expectWhole(weir.api);
  });

  it('needs no recovery after a backup of Redis, or its clean restart', async () => {
    const recoveries = async () =>
      (await weir.api.get('/metrics')).text.match(/recoveries_total \d+/)[0];
    const expectWhole = await makeCalls(weir.api);
    const before = await recoveries();
    await redis.backUp();
    await redis.stopCleanly();
    await redis.start();
    await expectWhole(weir.api);
    expect(await recoveries()).toBe(before);
  });
});
