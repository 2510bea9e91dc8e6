import { describeWith } from '@weir/testing/describe-with';
import { bucket, budget } from '@weir/testing/limits';
import { startRedis } from '@weir/testing/redis-server';
import { embeddedStores, freshStores } from '@weir/testing/stores';
import { until } from '@weir/testing/until';
import { GrantExpiryJob } from '../../src/balances/grant-expiry.job';
import { Withdrawals } from '../../src/balances/withdrawals.service';
import { Metering } from '../../src/decisions/metering/metering.service';
import { TakeoverJob } from '../../src/manage/plans/takeover.job';
import { Ledger } from '../../src/sync/ledger.service';
import { flood } from '../accounts';
import { startWeir, type Weir } from '../harness';
import { query } from '../usage/deltas';
import { type Customer, customerOf } from './customer';
import { chain } from './plans';

const credit = (fields = {}) => budget(0, 'lifetime', { name: 'credit', ...fields });
const FREE = [budget(1000, 'month', { name: 'included' })];
const PRO = chain(100_000, 50_000);

let weir: Weir;
const inSeconds = (seconds: number) => new Date(weir.clock.nowMs() + seconds * 1000).toISOString();
const prepaid = () => customerOf(weir, { limits: [credit()] });
const planOf = async (limits: object[]) =>
  (await weir.api.create('/v1/plans', { name: 'Plan', limits })).id;
const granted = async (customer: Customer, amount: number, more = {}): Promise<string> =>
  (await customer.grant(amount, more).expect(200)).body.grantId;
const voiding = ({ path }: { path: string }, id: string, { api } = weir) =>
  api.post(`${path}/grants/${id}/void`, {});
const voided = async (customer: { path: string }, id: string) =>
  (await voiding(customer, id).expect(200)).body.voided;
const leftAndDebt = async (customer: Customer) => {
  const { remaining, debt } = (await customer.limits()).find(({ name }) => name === 'credit');
  return [remaining, debt];
};
const dormantOf = async ({ path }: { path: string }) =>
  (await weir.api.get(`${path}/balance`).expect(200)).body.dormant;

/** Makes refunds, and a hold whose grant then expires. Answers what must hold afterwards. */
async function refundAndHold() {
  const [refunded, taken] = [await prepaid(), await prepaid()];
  const grantId = await granted(refunded, 300);
  await refunded.check(100);
  expect(await voided(refunded, grantId)).toBe(200);
  await granted(taken, 300, { expiresAt: inSeconds(3600) });
  await granted(taken, -120);

  const limits = [credit({ overflowTo: 'overage' }), budget(50, 'month', { name: 'overage' })];
  const holder = await customerOf(weir, { limits });
  await granted(holder, 100, { expiresAt: inSeconds(10) });
  await holder.check(15);
  const [kept, extended] = [await holder.reserve(80), await holder.reserve(5)];
  const other = await holder.reserve(20);
  weir.clock.advance(10_000);
  await weir.api.post(`${extended}/extend`, { ttlMs: 60_000 }).expect(200);

  return async () => {
    expect(await until(() => leftAndDebt(refunded))).toEqual([0, 0]);
    expect(await voided(refunded, grantId)).toBe(200);
    expect(await leftAndDebt(taken)).toEqual([180, 0]);
    const overage = [];
    for (const [hold, cost] of [
      [kept, 90],
      [extended, 5],
      [other, 20],
    ]) {
      await weir.api.post(`${hold}/settle`, { cost }).expect(200);
      overage.push((await holder.limits())[1].used);
    }
    expect(overage).toEqual([10, 15, 30]);
    const statements = await weir.api.get(`/v1/statements?tenantId=${holder.tenant.id}`);
    expect(statements.body.items[0].budgets.map(({ charged }) => charged)).toEqual([100, 30]);
  };
}

describe.each([
  ['servers', freshStores],
  ['embedded', embeddedStores],
])('credit, %s', (_, stores) => {
  beforeAll(async () => (weir = await startWeir({ stores: await stores() })));
  afterAll(() => weir.stop());
  afterEach(() => jest.restoreAllMocks());

  it('is refunded, and pays the holds that it admitted, through a restart', async () => {
    const expectWhole = await refundAndHold();
    const { api: ofCustomers, stores, clock } = weir;
    await weir.stop();
    weir = await startWeir({ stores, clock });
    Object.assign(ofCustomers, weir.api);
    await expectWhole();
  });

  it('pays nothing of a hold that is released, whose buckets may stay charged', async () => {
    const customer = await customerOf(weir, { limits: [budget(100), bucket(10, 1, 3_600_000)] });
    const [kept, returned] = [await customer.reserve(3), await customer.reserve(4)];
    await weir.api.post(`${kept}/release`, { keepBuckets: true }).expect(200);
    for (const hold of [kept, returned]) await weir.api.post(`${hold}/release`, {}).expect(200);
    expect((await customer.limits()).map(({ remaining }) => remaining)).toEqual([100, 7]);
  });

  it('voids what is left of a grant that expires, once', async () => {
    const customer = await prepaid();
    const id = await granted(customer, 300, { expiresAt: inSeconds(60), reason: 'Order 7' });
    await customer.check(100);
    expect(await Promise.all([voided(customer, id), voided(customer, id)])).toEqual([200, 200]);
    expect(await leftAndDebt(customer)).toEqual([0, 0]);
    await granted(customer, 50);
    expect(await voided(customer, id)).toBe(200);
    expect(await leftAndDebt(customer)).toEqual([50, 0]);
    expect(await customer.grants('q=order')).toMatchObject([
      { id, reason: 'Order 7', remaining: 0, voided: 200, voidedAt: inSeconds(0) },
    ]);
    expect(await customer.grants('live=true')).toEqual([]);
    const audit = await weir.api.get(`/v1/audit-events?resourceId=${customer.tenant.id}`);
    const voids = audit.body.items.filter(({ action }) => action === 'tenant.grant_voided');
    expect(voids).toMatchObject([{ after: { grantId: id } }]);
  });

  it('voids of permanent credit what is neither spent nor held, up to the amount', async () => {
    const customer = await customerOf(weir, { limits: chain(10, 5) });
    const [small, large] = [await granted(customer, 20), await granted(customer, 100)];
    const hold = await customer.reserve(40);
    expect(await voided(customer, small)).toBe(20);
    await customer.check(25);
    expect(await voided(customer, large)).toBe(45);
    await weir.api.post(`${hold}/settle`, {}).expect(200);
    expect(await customer.paid()).toBe('10/55/0');
    expect(await leftAndDebt(customer)).toEqual([0, 0]);
  });

  it("voids a label's grant, and nothing of one that has ended", async () => {
    const limits = [budget(10, 'hour', { per: ['user'] }), credit()];
    const customer = await customerOf(weir, { limits });
    const topUp = { limitName: 'allowance', labels: { user: 'a' } };
    const [first, second] = [await granted(customer, 5, topUp), await granted(customer, 5, topUp)];
    const expired = await granted(customer, 5, { expiresAt: inSeconds(60) });
    expect(await voided(customer, first)).toBe(5);
    const { body } = await weir.api.get(`${customer.path}/balance?label.user=a`);
    expect(body.limits[0].quota).toBe(15);
    weir.clock.advance(3_600_000);
    expect([await voided(customer, second), await voided(customer, expired)]).toEqual([0, 0]);
  });

  it("voids a key's grant, but not a negative one or another owner's", async () => {
    const key = await weir.api.createKey({ limits: [credit()] });
    const [ofKey, ofTenant] = [`/v1/keys/${key.id}`, `/v1/tenants/${key.tenantId}`];
    const grant = async (amount: number) => {
      const body = { limitName: 'credit', amount, idempotencyKey: String(amount) };
      return (await weir.api.post(`${ofKey}/grants`, body).expect(200)).body.grantId;
    };
    const id = await grant(9);
    expect(await grant(9)).toBe(id);
    await voiding({ path: ofKey }, await grant(-2)).expect(400);
    await voiding({ path: ofTenant }, id).expect(404);
    await voiding({ path: ofKey }, '%00').expect(400);
    expect(await voided({ path: ofKey }, id)).toBe(7);
  });

  it('leaves no credit and no debt when a negative grant undoes one that expires', async () => {
    const customer = await prepaid();
    await granted(customer, 300, { expiresAt: inSeconds(60) });
    await granted(customer, -300);
    expect(await leftAndDebt(customer)).toEqual([0, 0]);
    weir.clock.advance(60_000);
    expect(await leftAndDebt(customer)).toEqual([0, 0]);
  });

  it('takes a negative grant from permanent credit, then from what expires last, then as debt', async () => {
    const customer = await prepaid();
    for (const expiresAt of [inSeconds(120), inSeconds(60), null]) {
      await granted(customer, 100, { expiresAt });
    }
    const left = async () => (await customer.grants('live=true')).map(({ remaining }) => remaining);
    for (let sent = 0; sent < 2; sent++) await granted(customer, -130, { idempotencyKey: 'a' });
    expect(await left()).toEqual([100, 70]);
    await granted(customer, -170);
    expect(await leftAndDebt(customer)).toEqual([0, 0]);
    await granted(customer, -5);
    weir.clock.advance(120_000);
    expect(await leftAndDebt(customer)).toEqual([0, 5]);
  });

  it.each(['before', 'after'])(
    'finishes a refund whose process died %s the engine',
    async (when) => {
      const customer = await prepaid();
      const id = await granted(customer, 100);
      await granted(customer, 300, { expiresAt: inSeconds(60) });
      await granted(customer, 100);
      const metering = weir.app.get(Metering);
      const run = metering.run.bind(metering);
      jest.spyOn(metering, 'run').mockImplementation(async (requester, calls) => {
        if (when === 'after') await run(requester, calls);
        return ['unavailable'];
      });
      await voiding(customer, id).expect(503);
      await customer.grant(-150).expect(202);
      jest.restoreAllMocks();
      await weir.app.get(Withdrawals).finishAll();
      expect(await leftAndDebt(customer)).toEqual([250, 0]);
      expect(await voided(customer, id)).toBe(100);
    },
  );

  it('tells once of each grant that expires, with what was unspent', async () => {
    const customer = await prepaid();
    const tenantId = customer.tenant.id;
    const hook = { url: 'http://127.0.0.1:9/', events: ['grant.expired'], tenantId };
    const { id } = await weir.api.create('/v1/webhooks', hook);
    const expiresAt = inSeconds(60);
    const grantId = await granted(customer, 300, { expiresAt, reason: 'Welcome' });
    await voided(customer, await granted(customer, 7, { expiresAt }));
    await customer.check(100);
    const events = async () => {
      await weir.app.get(GrantExpiryJob).run();
      const { items } = (await weir.api.get(`/v1/webhooks/${id}/deliveries`)).body;
      return items.map(({ payload }) => payload.data);
    };
    weir.clock.advance(59_999);
    expect(await events()).toEqual([]);
    weir.clock.advance(1);
    const data = { grantId, tenantId, limitName: 'credit', amount: 300, remaining: 200, expiresAt };
    await until(async () => (await events()).length > 0);
    expect(await events()).toMatchObject([{ ...data, owner: 'tenant', reason: 'Welcome' }]);
  });

  describe('and edits', () => {
    const inUse = async (path: string, limits: object[]) => {
      const { body } = await weir.api.patch(path, { limits }).expect(409);
      expect(body.code).toBe('credit_in_use');
      return body.detail;
    };

    it('refuses to rename, remove or redefine a budget with credit, unless told', async () => {
      const planId = await planOf([credit()]);
      const path = `/v1/plans/${planId}`;
      const customer = await customerOf(weir, { planId });
      await granted(customer, 15_000);
      const expiring = await granted(customer, 6000, { expiresAt: inSeconds(60) });
      await customer.check(1000);
      expect(await inUse(path, [credit({ name: 'prepaid' })])).toContain(
        '"credit" has unspent credit of 20,000, for the tenant "Customer".',
      );
      await inUse(path, []);
      for (const fields of [{ meter: 'tokens' }, { period: 'month' }, { per: ['user'] }]) {
        await inUse(path, [credit(fields)]);
        await inUse(customer.path, [credit(fields)]);
      }
      await weir.api.patch(path, { limits: [credit({ alertAt: [50] })] }).expect(200);
      expect(await dormantOf(customer)).toBeUndefined();

      await weir.api.patch(path, { limits: [], allowDormantCredit: true }).expect(200);
      expect(await dormantOf(customer)).toEqual([
        {
          name: 'credit',
          owner: 'tenant',
          meter: 'permits',
          period: 'lifetime',
          remaining: 20_000,
        },
      ]);
      expect(await voided(customer, expiring)).toBe(5000);
      await weir.api.patch(path, { limits: [credit()] }).expect(200);
      expect(await leftAndDebt(customer)).toEqual([15_000, 0]);
      await customer.check(15_000);
      await weir.api.patch(path, { limits: [] }).expect(200);
      expect(await dormantOf(customer)).toBeUndefined();
    });

    it('lets an owner move, and minds its next plan', async () => {
      const [pro, next, free] = [await planOf(PRO), await planOf(PRO), await planOf(FREE)];
      const customer = await customerOf(weir, { planId: pro, nextPlan: { planId: next } });
      const id = await granted(customer, 500);
      await inUse(`/v1/plans/${next}`, FREE);
      await customer.edit({ planId: free });
      expect(await dormantOf(customer)).toMatchObject([{ name: 'credit', remaining: 500 }]);
      await weir.api.patch(`/v1/plans/${next}`, { limits: FREE }).expect(200);
      expect(await voided(customer, id)).toBe(500);
      expect(await dormantOf(customer)).toBeUndefined();
    });

    it("minds a key's top-up for one user, which is spent after the allowance", async () => {
      const limits = [budget(100, 'month', { per: ['user'] })];
      const key = await weir.api.createKey({ limits });
      const path = `/v1/keys/${key.id}`;
      const labels = { user: 'a' };
      const topUp = { limitName: 'allowance', amount: 30, labels, idempotencyKey: 'a' };
      await weir.api.post(`${path}/grants`, topUp).expect(200);
      await weir.api.post('/v1/check', { keyId: key.id, cost: 110, labels }).expect(200);
      expect(await dormantOf({ path })).toBeUndefined();
      const finer = [budget(100, 'month', { per: ['user', 'model'] })];
      expect(await inUse(path, finer)).toContain('of 20, for the key');
      await weir.api.patch(path, { limits: finer, allowDormantCredit: true }).expect(200);
      expect(await dormantOf({ path })).toMatchObject([{ owner: 'key', labels, remaining: 20 }]);
    });
  });

  describe("an owner's cap on its plan's chain", () => {
    const cap = (amount = 10_000) => [budget(amount, 'month', { name: 'overage' })];
    const quotas = async (customer: Customer) =>
      Object.fromEntries((await customer.limits()).map(({ name, quota }) => [name, quota]));

    it('is out of force under a plan without that link, and applies again on return', async () => {
      const [pro, free] = [await planOf(PRO), await planOf(FREE)];
      const customer = await customerOf(weir, { planId: pro, limits: cap() });
      expect((await customer.edit({ planId: free })).dormantLimits).toEqual(['overage']);
      await customer.check(800);
      await customer.edit({ limits: cap(9000) });
      expect(await customer.limits()).toMatchObject([{ name: 'included', used: 800 }]);
      expect((await customer.edit({ planId: pro })).dormantLimits).toBeUndefined();
      expect(await quotas(customer)).toEqual({ included: 100_000, credit: 0, overage: 9000 });
      expect(await customer.paid()).toBe('800/0/0');
    });

    it('follows scheduled plans and edits of the plan', async () => {
      const [pro, free] = [await planOf(PRO), await planOf(FREE)];
      const customer = await customerOf(weir, { planId: free, limits: cap() });
      expect(await quotas(customer)).toEqual({ included: 1000, overage: 10_000 });
      const moveTo = async (planId: string) => {
        await customer.edit({ nextPlan: { planId, at: inSeconds(1) } });
        weir.clock.advance(1000);
      };
      await moveTo(pro);
      await weir.app.get(TakeoverJob).run();
      await moveTo(free);
      expect(await quotas(customer)).toEqual({ included: 1000 });
      expect((await customer.get()).dormantLimits).toEqual(['overage']);

      const other = await customerOf(weir, { planId: free, limits: cap() });
      await other.check();
      for (const limits of [PRO, FREE]) {
        await weir.api.patch(`/v1/plans/${free}`, { limits }).expect(200);
      }
      expect(await quotas(other)).toEqual({ included: 1000 });
    });

    it('stays in force where its own chain leads to it', async () => {
      const customer = await customerOf(weir, { planId: await planOf(PRO), limits: cap() });
      const own = budget(5, 'month', { name: 'included', overflowTo: 'overage' });
      await customer.edit({ planId: null, limits: [own, ...cap()] });
      expect(await quotas(customer)).toEqual({ included: 5, overage: 10_000 });
    });
  });
});

describeWith('postgres', 'redis')('credit, on two processes', () => {
  let redis: Awaited<ReturnType<typeof startRedis>>;
  let second: Weir;
  beforeAll(async () => {
    redis = await startRedis();
    weir = await startWeir({ stores: { ...(await freshStores()), REDIS_URL: redis.url } });
    second = await startWeir({ stores: weir.stores, clock: weir.clock });
  });
  afterAll(async () => {
    await Promise.all([weir.stop(), second.stop()]);
    await redis.destroy();
  });

  it.each([
    ['empty', () => redis.restartEmpty()],
    ['older', () => redis.kill().then(redis.start)],
  ])(
    'is refunded, and pays the holds that it admitted, when Redis comes back %s',
    async (_, fail) => {
      await redis.send('save');
      const expectWhole = await refundAndHold();
      await fail();
      await expectWhole();
    },
  );

  it.each([
    ['a void of permanent credit', undefined, true],
    ['a void of credit that expires', 3600, true],
    ['a negative grant', 3600, false],
  ])('makes %s exactly while calls spend it', async (_, seconds, isVoid) => {
    const customer = await prepaid();
    const id = await granted(customer, 5000, { expiresAt: seconds && inSeconds(seconds) });
    const call = { tenantId: customer.tenant.id };
    let [spent, isOver] = [0, false];
    const spending = (async () => {
      while (!isOver) spent += (await flood([weir.api, second.api], call, 64)).ok ?? 0;
    })();
    await until(async () => spent > 0);
    const refund = isVoid ? voiding(customer, id, second) : customer.grant(-5000);
    const { body } = await Promise.resolve(refund.expect(200)).finally(() => (isOver = true));
    await spending;

    if (isVoid) expect(body.voided).toBe(5000 - spent);
    weir.clock.advance(3_600_000);
    expect(await leftAndDebt(customer)).toEqual([0, isVoid ? 0 : spent]);
    await weir.app.get(Ledger).sync();
    await weir.app.get(Ledger).compactTotals();
    const { rows } = await query(
      weir,
      `SELECT sum(granted - used)::int AS net FROM budget_totals WHERE owner_id = '${call.tenantId}'`,
    );
    expect(rows[0].net + (seconds ? 5000 : 0)).toBe(isVoid ? 0 : -spent);
  });
});
