import { describeWith } from '@weir/testing/describe-with';
import { budget } from '@weir/testing/limits';
import { startRedis } from '@weir/testing/redis-server';
import { embeddedStores, freshStores } from '@weir/testing/stores';
import { until } from '@weir/testing/until';
import { ExpiryCharges } from '../../src/decisions/expiry-charges.job';
import { TakeoverJob } from '../../src/manage/plans/takeover.job';
import { Restarts } from '../../src/manage/tenants/restarts.job';
import { Ledger } from '../../src/sync/ledger.service';
import { startWeir, type Weir } from '../harness';
import { compact, query, report } from '../usage/deltas';
import { type Customer, customerOf } from './customer';
import { chain } from './plans';

const included = (amount: number, fields = {}) =>
  budget(amount, 'month', { name: 'included', ...fields });
const rolling = (max = 150, amount = 100) => [included(amount, { rollover: { max } })];

let weir: Weir;
let year = 2027;
let free: string;
let pro: string;

const at = (time: string, later = 0) => `${year + later}-${time}:00.000Z`;
const goTo = (time: string, later = 0) => weir.clock.set(at(time, later));
const planOf = async (name: string, limits: object[]): Promise<string> =>
  (await weir.api.create('/v1/plans', { name, limits })).id;
const first = async ({ path }: Customer) =>
  (await weir.api.get(`${path}/balance`).expect(200)).body.limits[0];
const quotaOf = async (customer: Customer) => (await first(customer)).quota;
const topUp = async (customer: Customer, amount: number): Promise<string> =>
  (await customer.grant(amount, { limitName: 'included' }).expect(200)).body.grantId;
const statementsOf = async ({ tenant }: Customer) =>
  (await report(weir, { tenantId: tenant.id }, '/v1/statements')).items.reverse();

async function start(stores: Weir['stores']) {
  weir = await startWeir({ stores });
  free = await planOf('Free', [included(1000)]);
  pro = await planOf('Pro', chain(100_000, 50_000));
}

function nextYear() {
  year += 3;
  goTo('01-15T12:00');
}

/** Answers what was queued. The address is refused as private, so nothing is sent. */
async function subscribe({ tenant }: Customer, event: string) {
  const hook = { url: 'http://127.0.0.1:9/', events: [event], tenantId: tenant.id };
  const { id } = await weir.api.create('/v1/webhooks', hook);
  return async () =>
    (await weir.api.get(`/v1/webhooks/${id}/deliveries`)).body.items.map((d) => d.payload.data);
}

async function prune() {
  const ledger = weir.app.get(Ledger);
  await ledger.sync();
  await ledger.compactTotals();
  await ledger.pruneTotals();
}

/** Rolls over and restarts, and loses the engine's state in the middle of a month and at its end. */
async function liveThrough(lose: () => Promise<unknown>, loseAgain = lose) {
  const [busy, away, gifted] = [
    await customerOf(weir, { limits: rolling() }),
    await customerOf(weir, { limits: rolling(1000) }),
    await customerOf(weir, { limits: rolling(1000) }),
  ];
  const subscriber = await customerOf(weir, { planId: free });
  for (const customer of [busy, away, gifted]) await customer.check(30);
  goTo('02-10T00:00');
  await topUp(gifted, 5);
  goTo('03-10T00:00');
  await topUp(gifted, 7);
  await busy.check(200);
  await subscriber.check(900);
  await subscriber.edit({ planId: pro, restartMonth: true });
  await subscriber.check(40);
  await prune();
  await lose();

  expect(await until(() => first(busy))).toMatchObject({ quota: 250, used: 200, rolledOver: 150 });
  expect([await quotaOf(away), await quotaOf(gifted)]).toEqual([270, 282]);
  expect(await first(subscriber)).toMatchObject({ quota: 100_000, used: 40 });
  goTo('04-01T00:00');
  await loseAgain();
  expect(await until(() => quotaOf(busy))).toBe(150);
  expect([await quotaOf(away), await quotaOf(gifted)]).toEqual([370, 382]);
  const totals = `SELECT FROM budget_totals WHERE owner_id = '${gifted.tenant.id}'`;
  expect((await query(weir, totals)).rows).toHaveLength(2);
}

/** Corrects January's usage in February, with the engine's state lost before and after. */
async function correctLate(lose: () => Promise<unknown>) {
  const customer = await customerOf(weir, { limits: rolling(50) });
  const tenantId = customer.tenant.id;
  goTo('01-31T23:00');
  const holds = [];
  for (const cost of [50, 40]) {
    const hold = { tenantId, cost, ttlMs: 1000, onExpiry: 'charge' };
    const { reservationId } = (await weir.api.post('/v1/reservations', hold).expect(200)).body;
    holds.push(`/v1/reservations/${reservationId}`);
    await weir.api.post(`${holds.at(-1)}/extend`, { ttlMs: 1000, cost }).expect(200);
  }
  await customer.charge(30);
  goTo('01-31T23:30');
  await weir.app.get(Ledger).sync();
  await weir.app.get(ExpiryCharges).run();
  goTo('02-01T01:00');
  await customer.check(90);
  const limits = [budget(10, 'month', { meter: 'tokens' })];
  const key = await weir.api.create('/v1/keys', { tenantId, name: 'K', limits });
  await weir.api.post('/v1/charges', { keyId: key.id, cost: { tokens: 7 } }).expect(200);
  const fullest = async () => (await report(weir, { tenantId, top: 1 }, '/v1/budgets')).items;
  expect(await first(customer)).toMatchObject({ rolledOver: 0 });

  await weir.api.post(`${holds[0]}/settle`, { cost: 25 }).expect(200);
  expect(await first(customer)).toMatchObject({ rolledOver: 5, used: 90 });
  await lose();
  expect(await until(() => first(customer))).toMatchObject({ rolledOver: 5, used: 90 });
  expect(await fullest()).toMatchObject([{ used: 90, quota: 105 }]);
  await weir.api.post(`${holds[1]}/release`, {}).expect(200);
  expect(await first(customer)).toMatchObject({ rolledOver: 45, used: 90 });
  expect(await fullest()).toMatchObject([{ used: 7, quota: 10 }]);
  await lose();
  expect(await until(() => first(customer))).toMatchObject({ rolledOver: 45, used: 90 });
}

async function restartWeir() {
  await weir.stop();
  weir = await startWeir({ stores: weir.stores, clock: weir.clock });
}

describe.each([
  ['servers', freshStores],
  ['embedded', embeddedStores],
])('periods, %s', (_, stores) => {
  beforeAll(async () => start(await stores()));
  afterAll(() => weir.stop());
  beforeEach(nextYear);

  it('restart at a subscription, where statements split exactly', async () => {
    const customer = await customerOf(weir, { planId: free, billingDay: 15, callLogDays: 90 });
    const tenantId = customer.tenant.id;
    const key = await weir.api.create('/v1/keys', { tenantId, name: 'K', limits: [included(900)] });
    const byKey = (cost: number) => weir.api.post('/v1/check', { key: key.secret, cost });
    await byKey(800).expect(200);
    goTo('01-25T16:46');
    await byKey(100).expect(200);
    await customer.check(500);
    goTo('01-25T16:47');
    const subscription = { planId: pro, restartMonth: true };
    const { version } = await customer.edit(subscription);
    expect(await first(customer)).toMatchObject({
      remaining: 100_000,
      resetMs: Date.parse(at('02-25T00:00')) - weir.clock.nowMs(),
    });
    await byKey(700).expect(200);
    goTo('01-25T16:50');
    expect(await customer.edit(subscription)).toMatchObject({ version, billingDay: 25 });
    expect(await customer.paid()).toBe('700/0/0');

    const spans = [
      { from: at('01-15T00:00'), to: at('01-25T16:47') },
      { from: at('01-25T16:47'), to: at('02-25T00:00') },
    ];
    const months = [
      {
        ...spans[0],
        ...{ allowed: 2, rejected: 1, cost: { permits: 900 } },
        plans: [{ planId: free, name: 'Free', from: at('01-15T12:00'), to: at('01-25T16:47') }],
        budgets: [{ name: 'included', charged: 900 }],
      },
      {
        ...spans[1],
        ...{ allowed: 1, rejected: 0, cost: { permits: 700 } },
        plans: [{ planId: pro, ...spans[1] }],
        budgets: [{ charged: 700 }, { charged: 0 }, { name: 'overage' }],
      },
    ];
    expect(await statementsOf(customer)).toMatchObject(months);
    for (const [period, costs] of [
      ['previous', [100, 800]],
      ['current', [700]],
    ]) {
      const { items } = await report(weir, { tenantId, period }, '/v1/call-log');
      expect(items.map(({ cost }) => cost.permits).sort()).toEqual(costs);
    }
    goTo('01-25T17:47');
    await compact(weir);
    expect(await statementsOf(customer)).toMatchObject([{ ...months[0], final: true }, months[1]]);
    const usage = await report(weir, { tenantId, period: 'current' });
    expect(usage.totals.cost.permits).toBeGreaterThanOrEqual(700);

    goTo('02-25T01:00');
    await customer.check(3);
    expect(await statementsOf(customer)).toMatchObject([
      months[0],
      { ...months[1], final: true },
      { from: at('02-25T00:00'), to: at('03-25T00:00'), cost: { permits: 3 } },
    ]);
  });

  it('restart on the billing day itself, and carry unspent grants each time', async () => {
    const customer = await customerOf(weir, { planId: free, billingDay: 15 });
    const grantId = await topUp(customer, 300);
    await customer.check(1100);
    goTo('01-15T13:00');
    await customer.edit({ planId: pro, restartMonth: true });
    expect(await first(customer)).toMatchObject({ remaining: 100_200, used: 0 });
    expect(await statementsOf(customer)).toMatchObject([{ allowed: 1 }, { allowed: 0 }]);
    goTo('01-16T13:00');
    await customer.edit({ planId: free, restartMonth: true });
    expect((await weir.api.get(`${customer.path}/balance`)).body).not.toHaveProperty('dormant');
    expect(await quotaOf(customer)).toBe(1200);
    const { body } = await weir.api.post(`${customer.path}/grants/${grantId}/void`, {});
    expect([body.voided, await quotaOf(customer)]).toEqual([200, 1000]);
  });

  it.each([
    ['in the middle of a month', '01-20T12:00', 0],
    ["in a month's first millisecond", '02-01T00:00', 1],
  ])('restart %s, and keep its calls on its statement and in its log', async (_, time, laterMs) => {
    const customer = await customerOf(weir, { planId: free, callLogDays: 90 });
    const announced = await subscribe(customer, 'tenant.plan_changed');
    const subscription = { planId: pro, restartMonth: true };
    goTo(time);
    await customer.check(7);
    await weir.app.get(Ledger).sync();
    await customer.check(20);
    await customer.edit(subscription);
    weir.clock.advance(laterMs);
    await customer.edit(subscription);
    await customer.check(300);
    await weir.app.get(Restarts).finish();

    expect((await statementsOf(customer)).slice(-2)).toMatchObject([
      { allowed: 2, cost: { permits: 27 }, budgets: expect.any(Array) },
      { allowed: 1, cost: { permits: 300 }, from: weir.clock.now().toISOString() },
    ]);
    const logOf = async (period: string) =>
      (await report(weir, { tenantId: customer.tenant.id, period }, '/v1/call-log')).items.map(
        ({ cost }) => cost.permits,
      );
    expect([await logOf('previous'), await logOf('current')]).toEqual([[20, 7], [300]]);
    await weir.app.get(TakeoverJob).run();
    await until(async () => (await announced()).length > 0);
    expect(await announced()).toMatchObject([{ restartMonth: true }]);
  });

  it('restart budgets by label too, and count the holds that are open', async () => {
    const limits = [budget(100, 'month', { name: 'each', per: ['user'] })];
    const customer = await customerOf(weir, { planId: pro, limits });
    const call = { tenantId: customer.tenant.id, labels: { user: 'a' } };
    const post = async (path: string, body: object) => (await weir.api.post(path, body)).body;
    const remaining = async () => {
      const { limits } = await post('/v1/check', { ...call, cost: 0 });
      return ['included', 'each'].map((name) => limits.find((one) => one.name === name).remaining);
    };
    await post('/v1/check', { ...call, cost: 30 });
    const { reservationId } = await post('/v1/reservations', { ...call, cost: 60, ttlMs: 600_000 });
    goTo('01-15T12:01');
    await customer.edit({ planId: free, restartMonth: true });
    expect(await remaining()).toEqual([940, 40]);
    await post(`/v1/reservations/${reservationId}/settle`, { cost: 25 });
    expect(await remaining()).toEqual([975, 75]);
  });

  it('restart only with a change of plan', async () => {
    const customer = await customerOf(weir, { planId: free });
    for (const edit of [{}, { planId: free }, { planId: pro, billingDay: 3 }]) {
      await weir.api.patch(customer.path, { ...edit, restartMonth: true }).expect(400);
    }
    await customer.edit({ nextPlan: { planId: pro, at: at('01-20T00:00'), restartMonth: true } });
    await customer.edit({ nextPlan: null });
    await customer.check(10);
    goTo('01-21T00:00');
    expect(await first(customer)).toMatchObject({ used: 10 });
    expect(await statementsOf(customer)).toHaveLength(1);
  });

  it('restart at the end of a free trial, which is audited and announced once', async () => {
    const nextPlan = { planId: free, at: at('01-29T12:00'), restartMonth: true };
    const customer = await customerOf(weir, { planId: pro, nextPlan });
    const announced = await subscribe(customer, 'tenant.plan_changed');
    expect(customer.tenant).toMatchObject({ nextPlan, billingDay: 1 });
    await customer.check(5000);
    await topUp(customer, 20);
    goTo('01-29T12:00');
    expect(await customer.check(1020)).toMatchObject({ allowed: true });
    expect(await customer.get()).toMatchObject({ planId: free, billingDay: 29 });
    await Promise.all([1, 2].map(() => weir.app.get(TakeoverJob).run()));
    await Promise.all([1, 2].map(() => weir.app.get(Restarts).finish()));

    expect(await quotaOf(customer)).toBe(1020);
    expect(await announced()).toMatchObject([{ ...nextPlan, previousPlanId: pro }]);
    const audit = await weir.api.get(`/v1/audit-events?resourceId=${customer.tenant.id}`);
    expect(audit.body.items[0]).toMatchObject({
      actor: { type: 'system' },
      after: { planId: free },
    });
    expect(await statementsOf(customer)).toMatchObject([
      { to: nextPlan.at, plans: [{ name: 'Pro' }], cost: { permits: 5000 } },
      { plans: [{ name: 'Free' }], budgets: [{ name: 'included', charged: 1020 }] },
    ]);
  });

  it('restart from a file, once', async () => {
    const plans = [100, 200].map((size) => ({
      ...{ externalId: `p${size}`, name: `P${size}` },
      limits: [included(size)],
    }));
    const apply = async (fields: object) => {
      const tenants = [{ externalId: 'filed', name: 'Filed', billingDay: 1, ...fields }];
      return (await weir.api.post('/v1/apply', { plans, tenants }).expect(200)).body.changes;
    };
    await apply({ plan: 'p200' });
    const [{ id: tenantId }] = (await weir.api.get('/v1/tenants?externalId=filed')).body.items;
    await weir.api.post('/v1/check', { tenantId, cost: 150 }).expect(200);
    const grant = { limitName: 'included', amount: 7, idempotencyKey: 'filed' };
    await weir.api.post(`/v1/tenants/${tenantId}/grants`, grant).expect(200);
    goTo('01-20T12:00');
    const entry = { plan: 'p100', restartMonth: true };
    expect(await apply(entry)).toMatchObject([
      { after: { billingDay: 20 }, warnings: [expect.stringMatching(/^Ends its billing month/)] },
    ]);
    await weir.api.post('/v1/check', { tenantId, cost: 107 }).expect(200);
    goTo('01-21T12:00');
    expect(await apply(entry)).toEqual([]);
    plans[0].limits = [included(80)];
    expect((await apply(entry))[0].warnings).toEqual([expect.stringMatching(/debt .* by 20\./)]);
  });

  it('list on a statement the plans of the month and their budgets, not the next', async () => {
    const customer = await customerOf(weir, { planId: pro });
    goTo('01-20T00:00');
    const next = await planOf('Next', [budget(5, 'month', { name: 'other' })]);
    await customer.edit({ planId: free, nextPlan: { planId: next } });
    goTo('02-01T01:00');
    const [january, february] = await statementsOf(customer);
    expect(january.plans).toMatchObject([
      { name: 'Pro', to: at('01-20T00:00') },
      { name: 'Free', from: at('01-20T00:00'), to: at('02-01T00:00') },
    ]);
    expect(january.budgets.map(({ name }) => name)).toEqual(['included', 'credit', 'overage']);
    expect(february).toMatchObject({ plans: [{ name: 'Next' }], budgets: [{ name: 'other' }] });
  });

  it('last a year from the first month, or from the last restart', async () => {
    goTo('03-10T09:00');
    const limits = [budget(1200, 'year', { rollover: { max: 500 } })];
    const fields = { billingDay: 10, limits };
    const [steady, moved] = [await customerOf(weir, fields), await customerOf(weir, fields)];
    await steady.check(1000);
    await moved.check(1000);
    goTo('06-02T09:00');
    await moved.edit({ planId: await planOf('None', []), restartMonth: true });
    expect(await first(moved)).toMatchObject({ remaining: 1200, rolledOver: 0 });
    await moved.check(1200);
    goTo('03-09T23:59', 1);
    expect(await first(steady)).toMatchObject({ remaining: 200, resetMs: 60_000 });
    goTo('03-10T00:00', 1);
    expect(await first(steady)).toMatchObject({ remaining: 1400, rolledOver: 200 });
    goTo('06-01T23:59', 1);
    expect(await moved.check()).toMatchObject({ allowed: false, retryAfterMs: 60_000 });
  });

  it('roll over from the first millisecond, also for an owner that made no call', async () => {
    const planId = await planOf('Rolling', rolling());
    const [customer, idle] = [
      await customerOf(weir, { planId }),
      await customerOf(weir, { planId }),
    ];
    const quotas = [];
    for (const [month, cost] of [
      ['02', 30],
      ['03', 0],
      ['04', 200],
    ] as const) {
      quotas.push(await quotaOf(customer));
      if (cost > 0) expect(await customer.check(cost)).toMatchObject({ allowed: true });
      goTo(`${month}-01T00:00`);
    }
    expect([...quotas, await quotaOf(customer)]).toEqual([100, 170, 250, 150]);
    const late = await customerOf(weir, { planId });
    expect([await quotaOf(idle), await quotaOf(late)]).toEqual([250, 100]);
    expect(await customer.check(151)).toMatchObject({ allowed: false });
    await customer.check(120);
    const { items } = await report(weir, { tenantId: customer.tenant.id }, '/v1/budgets');
    expect(items).toMatchObject([{ quota: 150, used: 120 }]);
  });

  it('roll over by the budget that each period ended with, under the smaller max', async () => {
    const [plain, small, large] = [
      await planOf('Plain', [included(100)]),
      await planOf('Small', rolling(20)),
      await planOf('Large', rolling(900, 500)),
    ];
    const edited = await planOf('Edited', [included(100)]);
    const moves = [
      [plain, large],
      [large, plain],
      [small, large],
      [large, small],
      [edited, edited],
    ];
    const customers = [];
    for (const [planId, next] of moves) {
      customers.push(await customerOf(weir, { planId, nextPlan: { planId: next } }));
      await customers.at(-1).check(30);
    }
    goTo('01-20T00:00');
    await weir.api.patch(`/v1/plans/${edited}`, { limits: rolling() }).expect(200);
    goTo('02-05T00:00');
    await weir.app.get(TakeoverJob).run();
    await weir.api.patch(`/v1/plans/${edited}`, { limits: rolling(150, 1000) }).expect(200);
    await prune();
    expect(await Promise.all(customers.map(quotaOf))).toEqual([500, 100, 520, 120, 1070]);
  });

  it('may have no ceiling at the end of a chain', async () => {
    const customer = await customerOf(weir, { limits: chain(10, null) });
    const tenantId = customer.tenant.id;
    const { body, headers } = await weir.api
      .post('/v1/check', { tenantId, cost: 1e12 })
      .expect(200);
    expect(body.limits[2]).toMatchObject({ quota: null, remaining: null });
    expect(headers).not.toHaveProperty('ratelimit');
    expect(await customer.paid()).toBe(`10/0/${1e12 - 10}`);
    const { items } = await report(weir, { tenantId }, '/v1/budgets');
    expect(items).toMatchObject([{ limitName: 'included', chainRemaining: null }]);
    await customer.grant(5, { limitName: 'overage' }).expect(400);
  });

  it('are kept through a restart of Weir', () => liveThrough(restartWeir, async () => {}));

  it('roll over more at once when a charge of the last month is corrected', () =>
    correctLate(async () => {}));

  it('roll over in a preview from its first hour, also after an idle month', async () => {
    const planId = await planOf('Previewed', rolling(1000));
    const [busy, idle] = [await customerOf(weir, { planId }), await customerOf(weir, { planId })];
    await busy.check(30);
    goTo('02-02T01:00');
    for (const cost of [170, 1]) await busy.check(cost).then(() => weir.clock.advance(1000));
    await idle.check(201);
    weir.clock.advance(1000);
    await idle.check(200);
    goTo('02-02T02:00');
    const { body } = await weir.api.post(`/v1/plans/${planId}/preview`, { limits: rolling(80) });
    expect(body).toMatchObject({
      current: { allowed: 2, rejected: 2 },
      proposed: { allowed: 1, rejected: 3 },
    });
  });

  it.each([
    ['amount', chain(null)],
    ['rollover', [budget(1, 'day', { rollover: { max: 1 } })]],
    ['rollover', [included(1, { rollover: { max: 1 }, per: ['user'] })]],
    ['rollover', [included(null, { rollover: { max: 1 } })]],
  ])('refuse limits whose %s cannot work', async (field, limits) => {
    const { body } = await weir.api.post('/v1/plans', { name: 'Bad', limits }).expect(400);
    expect(JSON.stringify(body.errors)).toMatch(field === 'amount' ? 'no ceiling' : field);
  });
});

describeWith('postgres', 'redis')('periods, when Redis comes back', () => {
  let redis: Awaited<ReturnType<typeof startRedis>>;
  beforeAll(async () => {
    redis = await startRedis();
    await start({ ...(await freshStores()), REDIS_URL: redis.url });
  });
  afterAll(async () => {
    await weir.stop();
    await redis.destroy();
  });
  beforeEach(nextYear);

  it.each([
    ['empty', () => redis.restartEmpty()],
    ['older', () => redis.kill().then(redis.start)],
  ])('%s, are kept', async (_, lose) => {
    await redis.send('save');
    await liveThrough(lose);
  });

  it('empty, take a correction of the last month', () => correctLate(() => redis.restartEmpty()));
});
