import { describeWith } from '@weir/testing/describe-with';
import { bucket, budget } from '@weir/testing/limits';
import { type RedisServer, startRedis } from '@weir/testing/redis-server';
import { freshStores } from '@weir/testing/stores';
import { Database } from '../../src/platform/postgres/database';
import { decided, settlesAt, totalsOf } from '../accounts';
import { startWeir, type Weir } from '../harness';

describeWith('postgres', 'redis')('when something in Redis is damaged or lost', () => {
  let redis: RedisServer;
  let weir: Weir;
  const keyOf = async (name: string) => (await redis.send('keys', `weir:v1:*:${name}`))[0];
  const metric = async (name: string) =>
    Number((await weir.api.get('/metrics')).text.match(`\nweir_${name} (.*)`)[1]);
  const check = (key, fields = {}) => weir.api.post('/v1/check', { key: key.secret, ...fields });

  beforeAll(async () => {
    redis = await startRedis();
    const stores = { ...(await freshStores()), REDIS_URL: redis.hostedUrl };
    weir = await startWeir({ stores });
  });
  afterAll(async () => {
    await weir.stop();
    await redis.destroy();
  });

  it.each(['key', 'tenant'])(
    "restores a %s's account, and serves others meanwhile",
    async (kind) => {
      const limits = [budget(100, 'lifetime'), bucket(100, 1, 1000)];
      const key = await weir.api.createKey({ limits }, { limits });
      const other = await weir.api.createKey({ limits });
      await check(key, { cost: 60 }).expect(200);
      const repairedBefore = await metric('damaged_accounts_total');
      const id = kind === 'key' ? key.id : key.tenantId;
      await redis.send('hset', await keyOf('state'), id, 'not an account at all, but long enough');

      const grant = { limitName: 'allowance', amount: 5, idempotencyKey: 'a' };
      const { body } = await weir.api.post('/v1/check/batch', {
        checks: [{ key: key.secret }, { key: other.secret }],
      });
      expect(body.decisions.map(({ code }) => code)).toEqual(['unavailable', 'ok']);
      await weir.api.post(`/v1/${kind}s/${id}/grants`, grant);
      await weir.api.patch(`/v1/keys/${other.id}`, { name: 'Edited' }).expect(200);

      const { limits: after } = await decided(weir.api, { key: key.secret, cost: 0 });
      expect(after.find((limit) => limit.owner === kind).remaining).toBe(45);
      expect(await metric('damaged_accounts_total')).toBe(repairedBefore + 1);
    },
  );

  it("restores a label's balance, alone or with all the rest", async () => {
    const key = await weir.api.createKey({ limits: [budget(10, 'month', { per: ['user'] })] });
    const labels = { user: 'a "quoted",\nname' };
    const left = async () =>
      (await decided(weir.api, { key: key.secret, labels, cost: 0 })).limits[0].remaining;
    await check(key, { labels, cost: 7 }).expect(200);
    const fields = await redis.send('hkeys', await keyOf('detached'));
    const field = fields.find((name) => name.startsWith(key.tenantId));
    await redis.send('hset', await keyOf('detached'), field, 'damaged');

    await check(key, { labels }).expect(503);
    await check(key, { labels: { user: 'b' } }).expect(200);
    expect(await left()).toBe(3);

    const recoveries = await metric('recoveries_total');
    await redis.send('flushall');
    expect(await left()).toBe(3);
    expect(await metric('recoveries_total')).toBe(recoveries + 1);
  });

  it("keeps a damaged account's holds", async () => {
    const key = await weir.api.createKey({}, { limits: [budget(100, 'lifetime')] });
    await weir.api.post('/v1/reservations', { key: key.secret, cost: 30, ttlMs: 1000 }).expect(200);
    await redis.send(
      'hset',
      await keyOf('state'),
      key.tenantId,
      'not an account at all, but long enough',
    );
    const left = async () =>
      (await decided(weir.api, { key: key.secret, cost: 0 })).limits[0].remaining;
    expect(await left()).toBe(70);
    weir.clock.advance(1000);
    expect(await left()).toBe(100);
    expect((await totalsOf(weir.api, key)).expired).toBe(1);
    expect(await metric('expired_holds_total')).toBe(1);
  });

  it('sets an unreadable journal entry aside whole, and goes on', async () => {
    const key = await weir.api.createKey({ limits: [budget(100)] });
    const { prisma } = weir.app.get(Database);
    await check(key, { cost: 2 }).expect(200);
    const identity = { epoch: 1, seq: 1, stamp: 1, number: 1, ordinal: 1, sender: 'gone' };
    const bytes = Buffer.from('{"cut');
    await prisma.journalEntry.create({
      data: { ...identity, shard: 'main', degraded: false, bytes },
    });
    await check(key, { cost: 3 }).expect(200);

    await settlesAt(weir.api, key, 5);
    const entries = await prisma.unreadableEntry.findMany();
    expect(entries.map(({ fields }) => Buffer.from(fields[0]))).toEqual([bytes]);
    expect(await metric('unreadable_entries_total')).toBe(1);
  });

  it('loses nothing when the journal in Redis is deleted', async () => {
    const key = await weir.api.createKey({ limits: [budget(100)] });
    await check(key, { cost: 2 }).expect(200);
    await redis.send('del', await keyOf('journal'));
    await check(key, { cost: 3 }).expect(200);
    await settlesAt(weir.api, key, 5);
  });
});
