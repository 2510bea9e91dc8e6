import { describeWith } from '@weir/testing/describe-with';
import { bucket, budget } from '@weir/testing/limits';
import { runSql } from '@weir/testing/postgres-server';
import { type RedisServer, startRedis } from '@weir/testing/redis-server';
import { freshStores } from '@weir/testing/stores';
import { startProxy, type TcpProxy } from '@weir/testing/tcp-proxy';
import { until } from '@weir/testing/until';
import { Committer } from '../../src/sync/journal/committer';
import { balanceOf, decided, settlesAt, totalsOf } from '../accounts';
import { REAL_TIME, startWeir, type Weir } from '../harness';

describeWith('postgres', 'redis')('when Redis fails', () => {
  let redis: RedisServer;
  let proxy: TcpProxy;
  let weir: Weir;
  let other: Weir;

  const env = { WEIR_REDIS_TIMEOUT_MS: '700' };
  const startOther = () => startWeir({ stores: weir.stores, clock: REAL_TIME, env });

  beforeAll(async () => {
    redis = await startRedis();
    proxy = await startProxy(redis.port);
    const stores = { ...(await freshStores()), REDIS_URL: redis.hostedUrl };
    weir = await startWeir({
      stores,
      clock: REAL_TIME,
      env: { ...env, REDIS_URL: proxy.urlFor(redis.hostedUrl) },
    });
    other = await startOther();
  });
  afterAll(async () => {
    await Promise.all([weir.stop(), other.stop()]);
    proxy.close();
    await redis.destroy();
  });

  /** A key with 100 to spend, known to both processes. */
  async function warmKey(tenant = {}) {
    const key = await weir.api.createKey(
      { limits: [budget(100, 'lifetime'), bucket(1000, 10, 86_400_000)] },
      tenant,
    );
    for (const { api } of [weir, other]) await decided(api, { key: key.secret, cost: 0 });
    return key;
  }
  const check = (key, fields = {}) => weir.api.post('/v1/check', { key: key.secret, ...fields });

  /** From the first decision on, loses Redis's replies. */
  function loseReplies(verdict: 'cut' | 'drop', times = Infinity) {
    let losing = false;
    proxy.onReply = (bytes) => {
      losing = (losing && verdict === 'drop') || (bytes.includes('decided') && times-- > 0);
      return losing ? verdict : 'pass';
    };
  }

  it('decides as usual after SCRIPT FLUSH', async () => {
    const key = await warmKey();
    await redis.send('script', 'flush');
    await check(key).expect(200);
  });

  it('charges once when a reply and its connection are lost', async () => {
    const key = await warmKey();
    loseReplies('cut', 1);
    await check(key, { cost: 10, idempotencyKey: 'a' }).expect(200);
    await check(key, { cost: 10, idempotencyKey: 'a' }).expect(200);
    await settlesAt(weir.api, key, 10);
  });

  it('rolls back what it decided for callers who were told unavailable', async () => {
    const key = await warmKey();
    for (const path of ['/v1/check', '/v1/charges', '/v1/reservations']) {
      loseReplies('drop');
      const ttlMs = path === '/v1/reservations' ? 60_000 : undefined;
      await weir.api.post(path, { key: key.secret, cost: 10, ttlMs }).expect(503);
      expect((await balanceOf(other.api, key)).remaining).toBe(90);
      proxy.heal();
      await balanceOf(weir.api, key);
    }
    const { body } = await weir.api.get(`/v1/keys/${key.id}/balance`);
    expect(body.limits.map(({ remaining }) => remaining)).toEqual([100, 1000]);
    expect(await totalsOf(weir.api, key)).toMatchObject({ allowed: 2, rejected: 0 });
    await settlesAt(weir.api, key, 0);
  });

  it('rolls a call back once, however often the reply to that is lost', async () => {
    const key = await warmKey();
    await check(key, { cost: 30 }).expect(200);
    loseReplies('drop');
    await check(key, { cost: 10 }).expect(503);

    let undos = 0;
    proxy.heal();
    proxy.onRequest = (bytes, connection) => {
      connection.noted = bytes.includes('"undo"') && ++undos <= 3;
      return 'pass';
    };
    proxy.onReply = (_bytes, connection) => (connection.noted ? 'cut' : 'pass');
    await settlesAt(weir.api, key, 30);
    await until(() => undos === 4);
    proxy.heal();
    await settlesAt(weir.api, key, 30);
  });

  it('rolls back an unanswered call that was repeated only in its own batch', async () => {
    const key = await warmKey();
    loseReplies('drop');
    const checks = Array(2).fill({ key: key.secret, cost: 10, idempotencyKey: 'a' });
    await weir.api.post('/v1/check/batch', { checks }).expect(200);
    proxy.heal();
    await settlesAt(weir.api, key, 0);
  });

  it('keeps an unanswered charge that a retry elsewhere was given', async () => {
    const key = await warmKey();
    const call = { key: key.secret, cost: 10, idempotencyKey: 'a' };
    loseReplies('drop');
    await weir.api.post('/v1/check', call).expect(503);
    await other.api.post('/v1/check', call).expect(200);
    proxy.heal();
    await settlesAt(weir.api, key, 10);
  });

  it('settles a degraded reservation, though Redis had made it too and that is rolled back', async () => {
    const key = await warmKey({ onOutage: 'local' });
    loseReplies('drop');
    const reservation = { key: key.secret, cost: 10, ttlMs: 60_000, idempotencyKey: 'a' };
    const { body } = await weir.api.post('/v1/reservations', reservation).expect(200);
    expect(body.degraded).toBe(true);
    proxy.heal();
    await until(async () => !(await decided(weir.api, { key: key.secret, cost: 0 })).degraded);
    await weir.api.post(`/v1/reservations/${body.reservationId}/settle`, { cost: 7 }).expect(200);
    await settlesAt(weir.api, key, 7);
    expect((await balanceOf(weir.api, key)).held).toBe(0);
  });

  it('keeps a degraded charge, though Redis had decided it too and that is rolled back', async () => {
    const key = await warmKey({ onOutage: 'local' });
    // Lets the other process take Redis's entry in before the degraded one.
    const committer = weir.app.get(Committer);
    jest.spyOn(committer, 'abandon').mockImplementationOnce(async () => {
      await settlesAt(other.api, key, 10);
    });
    loseReplies('drop');
    const { body } = await check(key, { cost: 10, idempotencyKey: 'a' }).expect(200);
    expect(body.degraded).toBe(true);
    await committer.flush();
    await until(async () => (await runSql(weir.stores.DATABASE_URL, 'TABLE journal')).length === 0);
    proxy.heal();
    await decided(weir.api, { key: key.secret, cost: 0 });
    await settlesAt(weir.api, key, 10);
  });

  it('answers unavailable while Redis is stopped, and charges none of it afterwards', async () => {
    const key = await warmKey();
    redis.signal('SIGSTOP');
    for (let call = 0; call < 5; call++) {
      expect((await check(key, { cost: 10 }).expect(503)).body).toMatchObject({
        allowed: false,
        code: 'unavailable',
      });
    }
    expect((await weir.api.get('/readyz').expect(503)).body.detail).toBe('Failing: redis.');
    redis.signal('SIGCONT');
    await decided(weir.api, { key: key.secret });
    await settlesAt(weir.api, key, 1);
  });

  it.each([
    ['restarts from an old snapshot', () => redis.kill().then(redis.start)],
    ['restarts empty', () => redis.restartEmpty()],
    ['is flushed', () => redis.send('flushall')],
  ])('keeps a spent budget spent when Redis %s', async (_name, fail) => {
    const key = await warmKey();
    await check(key, { cost: 40 }).expect(200);
    await redis.send('save');
    await weir.api
      .post(`/v1/keys/${key.id}/grants`, { limitName: 'allowance', amount: 5, idempotencyKey: 'a' })
      .expect(200);
    await check(key, { cost: 65 }).expect(200);
    await settlesAt(weir.api, key, 105);

    await fail();
    expect((await decided(other.api, { key: key.secret })).code).toBe('budget_exhausted');
    expect(await balanceOf(weir.api, key)).toMatchObject({ used: 105, granted: 5 });
  });

  it('does not bring a settled hold back with an old snapshot', async () => {
    const key = await warmKey();
    const { body } = await weir.api.post('/v1/reservations', {
      key: key.secret,
      cost: 60,
      ttlMs: 86_400_000,
    });
    await redis.send('save');
    await weir.api.post(`/v1/reservations/${body.reservationId}/settle`, {}).expect(200);
    await redis.kill().then(redis.start);
    await settlesAt(weir.api, key, 60);
    expect(await balanceOf(weir.api, key)).toMatchObject({ held: 0, remaining: 40 });
  });

  it('charges a degraded settlement once, though it is repeated after the outage', async () => {
    const key = await warmKey({ onOutage: 'local' });
    redis.signal('SIGSTOP');
    const { body } = await weir.api.post('/v1/reservations', {
      key: key.secret,
      cost: 30,
      ttlMs: 60_000,
    });
    const settle = () =>
      weir.api.post(`/v1/reservations/${body.reservationId}/settle`, { cost: 20 }).expect(200);
    expect((await settle()).body.degraded).toBe(true);
    redis.signal('SIGCONT');
    await decided(weir.api, { key: key.secret, cost: 0 });
    await settle();
    await settlesAt(weir.api, key, 20);
  });

  it('trims a journal whose entries reached Postgres while Redis was out of reach', async () => {
    const key = await warmKey();
    await other.stop();
    await check(key, { cost: 10 }).expect(200);
    proxy.onRequest = () => 'cut';
    await until(async () => (await totalsOf(weir.api, key)).cost.permits === 10);
    proxy.heal();
    const [journal] = await redis.send('keys', 'weir:v1:*:journal');
    await until(async () => (await redis.send('xlen', journal)) === 0);
    other = await startOther();
  });

  it('charges nothing while memory is full, and resumes by itself', async () => {
    const key = await warmKey();
    await redis.send('config', 'set', 'maxmemory', 1);
    await check(key, { cost: 10 }).expect(503);
    await redis.send('config', 'set', 'maxmemory', 0);
    await decided(weir.api, { key: key.secret });
    await settlesAt(weir.api, key, 1);
  });

  it('answers a change with 202 while Redis is away, and obeys it after', async () => {
    const key = await warmKey();
    await redis.send('save');
    await redis.kill();
    await weir.api.post(`/v1/keys/${key.id}/revoke`).expect(202);
    await weir.api
      .post(`/v1/keys/${key.id}/grants`, { limitName: 'allowance', amount: 5, idempotencyKey: 'a' })
      .expect(202);
    await redis.start();
    expect((await decided(other.api, { key: key.secret })).code).toBe('key_revoked');
    expect((await balanceOf(other.api, key)).granted).toBe(5);
  });

  it("enforces a local tenant's limits from memory, and charges that afterwards", async () => {
    const key = await warmKey({ onOutage: 'local' });
    await check(key, { cost: 30 }).expect(200);
    await settlesAt(weir.api, key, 30);

    redis.signal('SIGSTOP');
    expect((await check(key, { cost: 60 }).expect(200)).body.degraded).toBe(true);
    expect((await check(key, { cost: 11 }).expect(429)).body.degraded).toBe(true);
    redis.signal('SIGCONT');

    const after = await decided(weir.api, { key: key.secret, cost: 0 });
    expect(after.limits.map(({ remaining }) => remaining)).toEqual([10, 910]);
    await settlesAt(other.api, key, 90);
    expect((await totalsOf(weir.api, key)).degraded).toBeGreaterThanOrEqual(2);
  });

  it('follows grants and resets from memory, each once, beside its own charges', async () => {
    const limits = [
      budget(10, 'month', { name: 'included', overflowTo: 'credit' }),
      budget(0, 'lifetime', { name: 'credit', overflowTo: 'overage' }),
      budget(50, 'month', { name: 'overage' }),
      bucket(100, 1, 86_400_000),
    ];
    const key = await weir.api.createKey({ limits }, { onOutage: 'local' });
    const correct = (verb, body) => other.api.post(`/v1/keys/${key.id}/${verb}`, body).expect(200);
    const grant = (amount) =>
      correct('grants', { limitName: 'credit', amount, idempotencyKey: String(amount) });
    const leftAfter = async (cost) => {
      const { body } = await check(key, { cost }).expect(200);
      expect(body.degraded).toBe(true);
      return body.limits.map(({ remaining }) => remaining).join('/');
    };
    await grant(1);
    await decided(weir.api, { key: key.secret, cost: 0 });

    proxy.onRequest = () => 'cut';
    expect(await leftAfter(11)).toBe('0/0/50/89');
    await grant(20);
    await until(async () => (await leftAfter(0)) === '0/20/50/89');
    expect(await leftAfter(5)).toBe('0/15/50/84');
    await until(async () => (await totalsOf(other.api, key)).cost.permits === 16);
    await correct('reset', { limitName: 'included' });
    await correct('reset', { limitName: 'rate' });
    await grant(-3);
    await until(async () => (await leftAfter(0)) === '10/12/50/100');

    proxy.heal();
    const after = await decided(weir.api, { key: key.secret, cost: 0 });
    expect(after.limits.map(({ remaining }) => remaining)).toEqual([10, 12, 50, 100]);
  });

  it('enforces labels from memory too, starting from what each had used', async () => {
    const limits = [budget(10, 'lifetime', { per: ['user'] })];
    const key = await weir.api.createKey({ limits }, { onOutage: 'local' });
    const as = (user, cost) => ({ key: key.secret, labels: { user }, cost });
    await decided(weir.api, as('a', 6));
    await until(async () => (await totalsOf(weir.api, key)).cost.permits === 6);

    redis.signal('SIGSTOP');
    const checks = [as('a', 5), as('a', 3), as('b', 5)];
    const { decisions } = (await weir.api.post('/v1/check/batch', { checks })).body;
    redis.signal('SIGCONT');
    expect(decisions.map(({ allowed }) => allowed)).toEqual([false, true, true]);
    for (const [user, left] of Object.entries({ a: 1, b: 5 })) {
      await until(async () => (await decided(other.api, as(user, 0))).limits[0].remaining === left);
    }
  });

  it('counts what happened in its metrics', async () => {
    const metrics = (await weir.api.get('/metrics').expect(200)).text;
    expect(metrics).toMatch(/^weir_decisions_total\{code="unavailable"\} [1-9]/m);
    for (const name of [
      'decision_duration_seconds_count',
      'batch_size_count',
      'degraded_decisions_total',
    ]) {
      expect(metrics).toMatch(new RegExp(`^weir_${name} [1-9]`, 'm'));
    }
  });
});
