import { describeWith } from '@weir/testing/describe-with';
import { budget } from '@weir/testing/limits';
import { type RedisServer, startRedis } from '@weir/testing/redis-server';
import { embeddedStores, freshStores } from '@weir/testing/stores';
import { until } from '@weir/testing/until';
import { Ledger } from '../../src/sync/ledger.service';
import { startWeir, type Weir } from '../harness';
import { chain } from './plans';

const DAY_MS = 86_400_000;

let weir: Weir;
let redis: RedisServer;

const post = (path: string, body: object) => weir.api.post(`/v1/${path}`, body);
const remove = (path: string) => weir.api.delete(`/v1/${path}`).expect(204);
const leftAfter = ({ body }) => body.limits.map(({ remaining }) => remaining).join('/');
const statementOf = async (tenantId: string) =>
  (await weir.api.get(`/v1/statements?tenantId=${tenantId}`).expect(200)).body.items[0];

async function prune() {
  const ledger = weir.app.get(Ledger);
  await ledger.sync();
  await ledger.compactTotals();
  await ledger.pruneTotals();
  await ledger.raiseFence();
}

function lateCosts(loseBalances: () => Promise<unknown>) {
  const ENDINGS = {
    'a rotation with no grace': ({ id }) => post(`keys/${id}/rotate`, { graceMs: 0 }).expect(200),
    "the key's deletion": ({ id }) => remove(`keys/${id}`),
    async "the tenant's deletion"({ id, tenantId }) {
      await post(`keys/${id}/revoke`, {}).expect(200);
      await remove(`tenants/${tenantId}`);
    },
  };

  it.each(Object.keys(ENDINGS))('bills a charge after %s, and passes no check', async (name) => {
    const key = await weir.api.createKey();
    const call = { key: key.secret };
    await post('check', call).expect(200);
    await ENDINGS[name](key);
    await post('charges', { ...call, cost: { tokens: 5000 } }).expect(200);
    expect((await statementOf(key.tenantId)).cost.tokens).toBe(5000);
    expect((await post('check', call).expect(403)).body.code).toBe('key_unknown');
    await post('reservations', { ...call, ttlMs: 1000 }).expect(403);
    await weir.api.as(key.secret).get('/v1/me').expect(401);
  });

  it("gives a deleted key's secret to an import, and never a revoked one's", async () => {
    const [deleted, revoked] = [await weir.api.createKey(), await weir.api.createKey()];
    await post(`keys/${revoked.id}/revoke`, {}).expect(200);
    const outcomes = [];
    for (const { id, tenantId, secret } of [deleted, revoked]) {
      await remove(`keys/${id}`);
      await post('check', { key: secret }).expect(403);
      const { body } = await post(`keys/import?tenantId=${tenantId}`, [{ key: secret }]);
      outcomes.push([body.imported, (await post('check', { key: secret })).body.code]);
    }
    expect(outcomes).toEqual([
      [1, 'ok'],
      [0, 'key_unknown'],
    ]);
  });

  it('settles for deleted owners from the balances that they had, through a loss', async () => {
    const key = await weir.api.createKey({ limits: chain(10, 50) }, { limits: chain(10, 50) });
    const { tenantId } = key;
    const credit = { limitName: 'credit', amount: 2, idempotencyKey: 'a' };
    await post(`tenants/${tenantId}/grants`, credit).expect(200);
    await post('check', { keyId: key.id, cost: 10 }).expect(200);
    const reserve = async () =>
      (await post('reservations', { keyId: key.id, ttlMs: 60_000 }).expect(200)).body.reservationId;
    const [first, second] = [await reserve(), await reserve()];
    await remove(`keys/${key.id}`);
    await remove(`tenants/${tenantId}`);

    await post(`reservations/${first}/settle`, { cost: 3 }).expect(200);
    await prune();
    await loseBalances();
    const settled = await until(async () => {
      const answer = await post(`reservations/${second}/settle`, { cost: 4 });
      return answer.status === 200 && !answer.body.degraded && answer;
    });
    expect(leftAfter(settled)).toBe('0/0/43/0/0/45');
    expect((await statementOf(tenantId)).budgets).toMatchObject([
      { name: 'included', charged: 10 },
      { name: 'credit', charged: 2 },
      { name: 'overage', charged: 5 },
    ]);
  });

  it('charges a deleted key and extends its holds for 7 days, and settles those after', async () => {
    const key = await weir.api.createKey({ limits: [budget(10, 'lifetime')] });
    const { reservationId } = (await post('reservations', { keyId: key.id, ttlMs: DAY_MS })).body;
    const extend = () => post(`reservations/${reservationId}/extend`, { ttlMs: DAY_MS });
    await remove(`keys/${key.id}`);
    for (let day = 1; day <= 7; day++) {
      weir.clock.advance(DAY_MS - 1);
      await extend().expect(200);
    }
    await post('charges', { keyId: key.id, cost: 3 }).expect(200);
    weir.clock.advance(7);
    await post('charges', { keyId: key.id, cost: 3 }).expect(403);
    await extend().expect(403);

    weir.clock.advance(2 * DAY_MS - 8);
    await prune();
    expect(leftAfter(await post(`reservations/${reservationId}/settle`, { cost: 2 }))).toBe('5');
  });
}

describe('costs that come late, embedded', () => {
  beforeAll(async () => (weir = await startWeir({ stores: await embeddedStores() })));
  afterAll(() => weir.stop());

  lateCosts(async () => {
    await weir.stop();
    weir = await startWeir({ stores: weir.stores, clock: weir.clock });
  });
});

describeWith('postgres', 'redis')('costs that come late, on servers', () => {
  beforeAll(async () => {
    redis = await startRedis();
    weir = await startWeir({ stores: { ...(await freshStores()), REDIS_URL: redis.url } });
  });
  afterAll(async () => {
    await weir.stop();
    await redis.destroy();
  });

  lateCosts(() => redis.send('flushall'));

  it("then frees all of a deleted key's balances", async () => {
    const limits = [budget(9, 'lifetime'), budget(9, 'lifetime', { name: 'each', per: ['user'] })];
    const key = await weir.api.createKey({ limits });
    async function stored() {
      const keys = await redis.send('keys', 'weir:*');
      const hashes = keys.filter((name) => /:(state|detached)$/.test(name));
      const fields = await Promise.all(hashes.map((hash) => redis.send('hkeys', hash)));
      return fields.flat().filter((id) => id === key.id || id.includes(key.tenantId));
    }
    await post('check', { keyId: key.id, labels: { user: 'a' } }).expect(200);
    await remove(`keys/${key.id}`);
    await prune();
    expect(await stored()).toContain(key.id);
    weir.clock.advance(10 * DAY_MS + 1);
    await prune();
    expect(await stored()).toEqual([]);
  });
});
