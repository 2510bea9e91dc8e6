import { Weir as Client } from '@weir/sdk';
import { describeWith } from '@weir/testing/describe-with';
import { budget } from '@weir/testing/limits';
import { runSql } from '@weir/testing/postgres-server';
import { type RedisServer, startRedis } from '@weir/testing/redis-server';
import { ADMIN_TOKEN, freshStores } from '@weir/testing/stores';
import { startProxy, type TcpProxy } from '@weir/testing/tcp-proxy';
import { until } from '@weir/testing/until';
import { startWeirProcess } from '@weir/testing/weir-process';
import { Redis } from 'ioredis';
import { Jobs } from '../../src/platform/jobs/jobs';
import { Ledger } from '../../src/sync/ledger.service';
import { Rollbacks } from '../../src/sync/rollbacks.service';
import { balanceOf, decided, settlesAt, totalsOf } from '../accounts';
import { REAL_TIME, startWeir, type Weir } from '../harness';

describeWith('postgres', 'redis')('when a store goes back in time', () => {
  let redis: RedisServer;
  let postgres: TcpProxy;
  let weir: Weir;
  let other: Weir;

  beforeAll(async () => {
    redis = await startRedis();
    const stores = { ...(await freshStores()), REDIS_URL: redis.hostedUrl };
    postgres = await startProxy(Number(new URL(stores.DATABASE_URL).port));
    const env = { DATABASE_URL: postgres.urlFor(stores.DATABASE_URL), WEIR_MAX_RECORDS: '1' };
    weir = await startWeir({ stores, env, clock: REAL_TIME });
    other = await startWeir({ stores, env, clock: REAL_TIME });
    // So that only the calls themselves can notice.
    for (const { app } of [weir, other]) await app.get(Jobs).beforeApplicationShutdown();
  });
  afterAll(async () => {
    await Promise.all([weir.stop(), other.stop()]);
    postgres.close();
    await redis.destroy();
  });

  async function warmKey(limits = [budget(100, 'lifetime')]) {
    const key = await weir.api.createKey({ limits });
    for (const { api } of [weir, other]) await decided(api, { key: key.secret, cost: 0 });
    return key;
  }
  const check = ({ api }: Weir, key, cost) => api.post('/v1/check', { key: key.secret, cost });

  /** Answers how to put Redis back as it is now, with every connection left open. */
  async function snapshotOfRedis() {
    const copyAll = (from: number, to: number) => `
      redis.call('SELECT', ${to}); redis.call('FLUSHDB'); redis.call('SELECT', ${from})
      for _, key in ipairs(redis.call('KEYS', '*')) do redis.call('COPY', key, key, 'DB', ${to}) end`;
    await redis.send('eval', copyAll(0, 1), 0);
    return () => redis.send('eval', copyAll(1, 0), 0);
  }

  /** Answers how to put Postgres back as it is now. */
  async function snapshotOfPostgres() {
    const forEachTable = (statement: string) => `
      FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' LOOP
        EXECUTE format('${statement}', name);
      END LOOP;`;
    const run = (body: string) =>
      runSql(weir.stores.DATABASE_URL, `DO $$ DECLARE name text; BEGIN ${body} END $$`);
    await run(`DROP SCHEMA IF EXISTS earlier CASCADE; CREATE SCHEMA earlier;
      ${forEachTable('CREATE TABLE earlier.%1$I AS TABLE public.%1$I')}`);
    return () =>
      run(`SET LOCAL session_replication_role = replica;
        ${forEachTable('DELETE FROM public.%1$I; INSERT INTO public.%1$I TABLE earlier.%1$I')}`);
  }

  it.each([
    ['the process that was answered', () => weir, false],
    ['another process', () => other, false],
    ['another process, once they are folded', () => other, true],
  ])('admits nothing on the calls that Redis lost, at %s', async (_name, asked, isFolded) => {
    const key = await warmKey();
    const rollBack = await snapshotOfRedis();
    for (const cost of [60, 40]) await check(weir, key, cost).expect(200);
    if (isFolded) await settlesAt(weir.api, key, 100);
    await rollBack();
    expect((await check(asked(), key, 1).expect(429)).body.code).toBe('budget_exhausted');
    await settlesAt(weir.api, key, 100);
  });

  it('counts the call after one that Postgres has, Redis has lost and nobody was answered', async () => {
    const key = await warmKey();
    const env = { WEIR_REDIS_TIMEOUT_MS: '500' };
    const hasty = await startWeir({ stores: weir.stores, env, clock: REAL_TIME });
    await hasty.app.get(Jobs).beforeApplicationShutdown();
    await decided(hasty.api, { key: key.secret, cost: 1 });
    const rollBack = await snapshotOfRedis();

    // As a proxy does that has lost its server, and keeps its connections.
    const { callBuffer } = Redis.prototype;
    const failing = jest.spyOn(Redis.prototype, 'callBuffer');
    failing.mockImplementation(async function (...command) {
      const reply = await callBuffer.apply(this, command);
      if (String(reply?.[0]) === 'decided') throw new Error('upstream failure');
      return reply;
    });
    await check(hasty, key, 10).expect(503);
    await until(async () => (await totalsOf(weir.api, key)).cost.permits === 11);
    await rollBack();
    failing.mockRestore();

    await decided(hasty.api, { key: key.secret, cost: 5 });
    await hasty.app.get(Rollbacks).finishAbandoned();
    await settlesAt(hasty.api, key, 6);
    await hasty.stop();
  });

  it('never decides again a batch that another process committed before Redis was lost', async () => {
    const key = await warmKey();
    const { callBuffer } = Redis.prototype;
    const failing = jest.spyOn(Redis.prototype, 'callBuffer');
    failing.mockImplementation(async function (...command) {
      const reply = await callBuffer.apply(this, command);
      if (String(reply?.[0]) !== 'decided') return reply;
      failing.mockRestore();
      await other.api.post('/v1/check', { key: key.secret, cost: 1, idempotencyKey: 'a' });
      await redis.send('flushall');
      throw new Error('upstream failure');
    });
    const checks = [{ cost: 1, idempotencyKey: 'a' }, { cost: 10 }];
    const { body } = await weir.api.post('/v1/check/batch', {
      checks: checks.map((fields) => ({ key: key.secret, ...fields })),
    });
    expect(body.decisions).toMatchObject([{ code: 'unavailable' }, { code: 'unavailable' }]);
    await decided(weir.api, { key: key.secret, cost: 0 });
    await weir.app.get(Rollbacks).finishAbandoned();
    await settlesAt(weir.api, key, 1);
  });

  it('counts every answered call when Redis goes back while Postgres is away', async () => {
    const key = await warmKey();
    const rollBack = await snapshotOfRedis();
    postgres.onRequest = () => 'cut';
    await check(weir, key, 30).expect(200);
    await rollBack();
    await check(other, key, 20).expect(200);
    expect((await other.api.get('/metrics')).text).toMatch(
      /^weir_uncommitted_batches_total [1-9]/m,
    );
    postgres.heal();
    await settlesAt(weir.api, key, 50);
  });

  it('takes a charge while Postgres is away, and gives it back if it was a repeat', async () => {
    const key = await warmKey();
    const charge = (idempotencyKey) =>
      weir.api.post('/v1/charges', { key: key.secret, cost: 10, idempotencyKey }).expect(200);
    const { body } = await weir.api.post('/v1/reservations', {
      key: key.secret,
      cost: 1,
      ttlMs: 60_000,
    });
    const settle = () =>
      weir.api.post(`/v1/reservations/${body.reservationId}/settle`, { cost: 5 });
    await settle().expect(200);
    for (const name of ['a', 'b']) await charge(name);
    await settlesAt(weir.api, key, 25);
    await weir.app.get(Ledger).sweep();

    postgres.onRequest = () => 'cut';
    await settle().expect(503);
    for (const name of ['a', 'c']) await charge(name);
    expect((await balanceOf(weir.api, key)).used).toBe(45);
    postgres.heal();
    await settlesAt(weir.api, key, 35);
    await until(() => settle().expect(200));
    await settlesAt(weir.api, key, 35);
  });

  it('keeps what budgets have used when Postgres fails over to a lagging replica', async () => {
    const [key, unused] = [await warmKey(), await warmKey()];
    await check(weir, key, 10).expect(200);
    await settlesAt(weir.api, key, 10);
    const failOver = await snapshotOfPostgres();
    const grant = { limitName: 'allowance', amount: 5, idempotencyKey: 'payment' };
    const pay = () => weir.api.post(`/v1/keys/${key.id}/grants`, grant).expect(200);
    await pay();
    for (const one of [key, unused]) await check(weir, one, 20).expect(200);
    await settlesAt(weir.api, key, 30);
    await failOver();

    expect((await totalsOf(weir.api, key)).cost).toEqual({ permits: 10 });
    await pay();
    for (const lose of [async () => {}, () => redis.send('flushall')]) {
      await lose();
      expect(await balanceOf(other.api, key)).toMatchObject({ used: 30, granted: 5 });
      expect((await balanceOf(other.api, unused)).used).toBe(20);
    }
  });

  it('charges no call that was answered unavailable, by a process that dies or by the SDK', async () => {
    const key = await warmKey();
    const proxy = await startProxy(redis.port);
    const env = { REDIS_URL: proxy.urlFor(redis.hostedUrl), WEIR_REDIS_TIMEOUT_MS: '500' };
    const doomed = await startWeirProcess({ stores: weir.stores, env });
    await decided(doomed.api, { key: key.secret, cost: 3 });
    proxy.onReply = () => 'drop';
    await doomed.api.post('/v1/check', { key: key.secret, cost: 10 }).expect(503);
    await until(
      async () => (await runSql(weir.stores.DATABASE_URL, 'TABLE abandoned_batches')).length,
    );
    await doomed.stop('SIGKILL');
    proxy.close();

    const heir = await startWeirProcess({ stores: weir.stores });
    await settlesAt(heir.api, key, 3);

    heir.signal('SIGSTOP');
    const client = new Client({ url: heir.url, token: ADMIN_TOKEN, timeoutMs: 200 });
    const checks = Array.from({ length: 10 }, () => client.check({ key: key.secret }));
    expect((await Promise.all(checks)).map(({ code }) => code)).toEqual(
      Array(10).fill('unavailable'),
    );
    heir.signal('SIGCONT');
    await decided(heir.api, { key: key.secret, cost: 1 });
    await heir.stop();
    await settlesAt(weir.api, key, 4);
  });
});
