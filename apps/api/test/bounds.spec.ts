import { type Engine, LimitSet, MAX_SCRIPT_WORK, workOf } from '@weir/engine';
import { COMPACT_TYPE, expand } from '@weir/http';
import { describeWith } from '@weir/testing/describe-with';
import { budget } from '@weir/testing/limits';
import { startRedis } from '@weir/testing/redis-server';
import { ADMIN_TOKEN, embeddedStores, freshStores } from '@weir/testing/stores';
import { once } from 'node:events';
import net from 'node:net';
import { setImmediate } from 'node:timers/promises';
import { ENGINE } from '../src/platform/engine';
import { Lines } from '../src/platform/jobs/lines';
import { startWeir, type Weir } from './harness';

const range = (length: number) => Array.from({ length }, (_, at) => at);
const perUser = (at: number, fields = {}) =>
  budget(150, 'month', { name: `l${at}`, per: ['user'], ...fields });

describe.each([
  ['servers', freshStores],
  ['embedded stores', embeddedStores],
])('what one tenant can ask of %s', (_name, stores) => {
  let weir: Weir;
  /** The work of each request that reaches the engine. */
  let works: number[];

  beforeAll(async () => {
    weir = await startWeir({ stores: await stores(), env: { WEIR_MAX_BALANCES: '100' } });
    const engine = weir.app.get<Engine>(ENGINE);
    const run = engine.run.bind(engine);
    engine.run = (shard, request) => {
      works.push(request.operations.reduce((sum, operation) => sum + workOf(operation), 0));
      return run(shard, request);
    };
  });
  beforeEach(() => void (works = []));
  afterAll(() => weir.stop());

  const allowedIn = (decisions) => decisions.map(({ allowed }) => allowed);
  const FIRST_150 = range(200).map((at) => at < 150);

  it('decides a costly batch in order, in parts that each fit a script call', async () => {
    const key = await weir.api.createKey({ limits: range(64).map((at) => perUser(at)) });
    const checks = range(200).map(() => ({ keyId: key.id, labels: { user: 'a' } }));
    const { body } = await weir.api.post('/v1/check/batch', { checks }).expect(200);
    expect(allowedIn(body.decisions)).toEqual(FIRST_150);
    expect(works.length).toBeGreaterThan(10);
    expect(Math.max(...works)).toBeLessThanOrEqual(MAX_SCRIPT_WORK);
  });

  it('cuts a count that cannot be decided in runs, and joins the compact answer', async () => {
    const shadows = range(40).map((at) => perUser(at, { mode: 'shadow' }));
    const key = await weir.api.createKey({ limits: [budget(150), ...shadows] });
    const { text } = await weir.api
      .post('/v1/check/batch', { checks: [{ keyId: key.id }], counts: [200] })
      .accept(COMPACT_TYPE)
      .buffer()
      .expect(200);
    const decisions = expand(JSON.parse(text));
    expect(allowedIn(decisions)).toEqual(FIRST_150);
    expect(decisions.map(({ limits }) => limits[0].remaining)).toEqual(
      range(200).map((at) => Math.max(0, 149 - at)),
    );
    expect(Math.max(...works)).toBeLessThanOrEqual(MAX_SCRIPT_WORK);
  });

  it('charges nothing of a batch whose last part is not valid', async () => {
    const limits = [budget(9, 'month', { meter: 'tokens' }), ...range(63).map((at) => perUser(at))];
    const key = await weir.api.createKey({ limits });
    const checks = [...range(99).map(() => ({})), { cost: { Tokens: 1 } }];
    await weir.api
      .post('/v1/check/batch', { checks: checks.map((check) => ({ keyId: key.id, ...check })) })
      .expect(400);
    expect(works).toEqual([]);
  });

  it('charges nothing of a batch whose last price is too large', async () => {
    const prices = [{ rates: { tokens: '1000' } }];
    const list = await weir.api.create('/v1/price-lists', { name: 'P', meter: 'microUsd', prices });
    const limits = range(64).map((at) => perUser(at));
    const key = await weir.api.createKey({ limits }, { priceListId: list.id });
    const calls = [...range(50), 9e14].map((tokens) => ({
      charge: { keyId: key.id, cost: { tokens } },
    }));
    await weir.api.post('/v1/calls', { calls }).expect(400);
    expect(works).toEqual([]);
  });

  it('frees the line of pipelined requests whose caller leaves', async () => {
    const key = await weir.api.createKey({ limits: [budget(1e6)] });
    const checks = range(900).map(() => ({ keyId: key.id }));
    const body = JSON.stringify({ checks });
    const request = `POST /v1/check/batch HTTP/1.1\r\nHost: weir\r\nAuthorization: Bearer ${ADMIN_TOKEN}\r\nContent-Type: application/json\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
    const socket = net.connect(Number(new URL(weir.url).port), '127.0.0.1');
    socket.write(request.repeat(4));
    await once(socket, 'data');
    socket.destroy();
    await weir.api.post('/v1/check/batch', { checks }).expect(200);
  });

  it('bills charges that found no room by what their users had already spent', async () => {
    const limits = [
      budget(3, 'month', { name: 'included', per: ['user'], overflowTo: 'overage' }),
      budget(1000, 'month', { name: 'overage', per: ['user'] }),
    ];
    const key = await weir.api.createKey({}, { limits });
    const charge = (user: number) => ({ charge: { keyId: key.id, labels: { user }, cost: 2 } });
    for (let round = 0; round < 3; round++) {
      const { body } = await weir.api.post('/v1/calls', { calls: range(150).map(charge) });
      expect(allowedIn(body.decisions)).not.toContain(false);
    }
    const labels = { user: 149 };
    const refused = await weir.api.post('/v1/check', { keyId: key.id, labels });
    expect(refused.body.code).toBe('too_many_balances');
    const grant = { limitName: 'included', amount: 1, labels, idempotencyKey: 'one' };
    await weir.api.post(`/v1/tenants/${key.tenantId}/grants`, grant).expect(200);

    const { body } = await weir.api.post('/v1/check', { tenantId: key.tenantId, labels });
    expect(body).toMatchObject({ code: 'ok', limits: [{ remaining: 0 }, { remaining: 997 }] });
  });

  it('frees any number of holds at the instant of their expiry', async () => {
    const key = await weir.api.createKey({ limits: [budget(1000)] });
    const calls = range(1000).map(() => ({ reserve: { keyId: key.id, ttlMs: 1000 } }));
    await weir.api.post('/v1/calls', { calls }).expect(200);
    weir.clock.advance(1000);
    await weir.api.post('/v1/check', { keyId: key.id, cost: 1000 }).expect(200);
  });

  it('indexes many overrides a limit at a time, before their first call', async () => {
    const overrides = range(256).map((place) => ({ when: { user: `${place}-*` }, amount: place }));
    const key = await weir.api.createKey({
      limits: range(5).map((at) => perUser(at, { overrides })),
    });
    let turns = 0;
    const { index } = LimitSet.prototype;
    const spy = jest.spyOn(LimitSet.prototype, 'index').mockImplementation(async function () {
      const indexing = index.call(this);
      for (; !this.isIndexed; turns++) await setImmediate();
      return indexing;
    });
    const { body } = await weir.api.post('/v1/check', { keyId: key.id, labels: { user: '9-a' } });
    spy.mockRestore();
    expect(body.limits).toMatchObject(range(5).map(() => ({ remaining: 8 })));
    expect(turns).toBeGreaterThanOrEqual(5);
  });

  it('finds the first of many overrides, and refuses more patterns than any plan needs', async () => {
    const overridesOf = (at: number) =>
      range(200).map((place) => ({
        when: { user: range(20).map((one) => `${at}-${place}-${one}-*`) },
        amount: place,
      }));
    const limits = range(3).map((at) => perUser(at, { overrides: overridesOf(at) }));
    const { body } = await weir.api.post('/v1/plans', { name: 'Plan', limits }).expect(400);
    expect(body.detail).toMatch('limits: Must have at most 10,000 patterns in all');

    const key = await weir.api.createKey({ limits: limits.slice(0, 2) });
    const decision = await weir.api.post('/v1/check', {
      keyId: key.id,
      labels: { user: '1-77-19-x' },
    });
    expect(decision.body.limits).toMatchObject([{ quota: 150 }, { quota: 77 }]);
  });
});

describeWith('postgres', 'redis')('a full Redis', () => {
  it('fails /readyz until it has room', async () => {
    const redis = await startRedis();
    const stores = { ...(await freshStores()), REDIS_URL: redis.url };
    const { api, stop } = await startWeir({ stores, env: { WEIR_LOG_LEVEL: 'silent' } });
    try {
      await redis.send('config', 'set', 'maxmemory', '1');
      expect((await api.get('/readyz').expect(503)).text).toMatch('redis');
      await redis.send('config', 'set', 'maxmemory', '0');
      await api.get('/readyz').expect(200);
    } finally {
      await stop();
      await redis.destroy();
    }
  });
});

describe('lines', () => {
  it("hold back only a caller's own excess, in order, and skip one who has left", () => {
    const lines = new Lines(10);
    const started: string[] = [];
    const enter = (name: string, size: number) =>
      lines.enter(name[0], size, () => started.push(name));
    const [first, second] = [enter('a1', 50), enter('a2', 6), enter('a3', 6), enter('a4', 4)];
    enter('a5', 1);
    enter('b1', 50);
    expect(started).toEqual(['a1', 'b1']);
    expect(lines.waitingSize('a')).toBe(17);
    second();
    first();
    expect(started).toEqual(['a1', 'b1', 'a3', 'a4']);
  });
});
