import { describeWith } from '@weir/testing/describe-with';
import { bucket, budget } from '@weir/testing/limits';
import { type RedisServer, startRedis } from '@weir/testing/redis-server';
import { freshStores } from '@weir/testing/stores';
import { until } from '@weir/testing/until';
import { Database } from '../../src/platform/postgres/database';
import { balanceOf, decided, settlesAt } from '../accounts';
import { startWeir, type Weir } from '../harness';

/** Writes the next journal entry as a process would that has since died, with the fields given. */
const APPEND_ENTRY = `
  local marker = cmsgpack.unpack(redis.call('HGET', KEYS[1], '#'))
  marker.seq = marker.seq + 1
  redis.call('HSET', KEYS[1], '#', cmsgpack.pack(marker))
  return redis.call('XADD', KEYS[2], string.format('%.0f-%.0f', marker.epoch, marker.seq), unpack(ARGV))`;

describeWith('postgres', 'redis')('when something in Redis is damaged or lost', () => {
  let redis: RedisServer;
  let weir: Weir;
  const keyOf = async (name: string) => (await redis.send('keys', `weir:v1:*:${name}`))[0];
  const metric = async (name: string) =>
    Number((await weir.api.get('/metrics')).text.match(`\nweir_${name} (.*)`)[1]);
  const check = (key, fields = {}) => weir.api.post('/v1/check', { key: key.secret, ...fields });

  beforeAll(async () => {
    redis = await startRedis();
    const stores = { ...(await freshStores()), REDIS_URL: redis.url };
    weir = await startWeir({ stores, env: { WEIR_MAX_RECORDS: '50' } });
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

  it('sets an unreadable journal entry aside whole, and goes on', async () => {
    const key = await weir.api.createKey({ limits: [budget(100)] });
    await check(key, { cost: 2 }).expect(200);
    const fields = ['version', '2', 'header', 'short', 'operations', '{"cut'];
    const keys = [await keyOf('state'), await keyOf('journal')];
    await redis.send('eval', APPEND_ENTRY, 2, ...keys, ...fields);
    await check(key, { cost: 3 }).expect(200);

    await settlesAt(weir.api, key, 5);
    const [entry, ...others] = await weir.app.get(Database).prisma.unreadableEntry.findMany();
    expect([entry.fields.map((field) => Buffer.from(field).toString()), others]).toEqual([
      fields,
      [],
    ]);
    expect(await metric('unreadable_entries_total')).toBe(1);
  });

  it('records every charge past the cap of records, and tells how far back they go', async () => {
    const key = await weir.api.createKey({ limits: [budget(1e6)] });
    expect(await metric('record_window_seconds')).toBe(86_400);
    for (let count = 0; count < 60; count++) {
      weir.clock.advance(1000);
      const charge = { key: key.secret, cost: 10, idempotencyKey: `charge ${count}` };
      await weir.api.post('/v1/charges', charge).expect(200);
    }
    weir.clock.advance(1000);
    await settlesAt(weir.api, key, 600);
    expect(await metric('record_window_seconds')).toBe(50);
  });

  it('never skips an entry of a later release, nor resets a budget by half', async () => {
    const key = await weir.api.createKey({ limits: [budget(100)] });
    await check(key).expect(200);
    const keys = [await keyOf('state'), await keyOf('journal')];
    const id = await redis.send('eval', APPEND_ENTRY, 2, ...keys, 'version', '3');
    await check(key, { cost: 99 }).expect(200);

    await weir.api.post(`/v1/keys/${key.id}/reset`, { limitName: 'allowance' }).expect(503);
    expect((await balanceOf(weir.api, key)).used).toBe(100);
    expect(await redis.send('xrange', keys[1], id, id)).toHaveLength(1);

    await redis.send('xdel', keys[1], id);
    await until(() =>
      weir.api.post(`/v1/keys/${key.id}/reset`, { limitName: 'allowance' }).expect(200),
    );
    expect((await balanceOf(weir.api, key)).used).toBe(0);
  });
});
