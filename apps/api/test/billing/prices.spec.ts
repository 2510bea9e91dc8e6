import { budget } from '@weir/testing/limits';
import { embeddedStores, freshStores } from '@weir/testing/stores';
import supertest from 'supertest';
import { ExpiryCharges } from '../../src/decisions/expiry-charges.job';
import { Directory } from '../../src/catalog/directory/directory.service';
import { Database } from '../../src/platform/postgres/database';
import { Ledger } from '../../src/sync/ledger.service';
import { startWeir, type Weir } from '../harness';
import { report } from '../usage/deltas';

const MODELS = [
  { when: { model: 'small-1' }, rates: { inputTokens: '0.15', outputTokens: '0.6' } },
  {
    when: { model: 'small-1' },
    from: '2027-03-01T00:00:00Z',
    rates: { inputTokens: '0.1', outputTokens: '0.4' },
  },
  {
    when: { model: 'large-*' },
    rates: { inputTokens: '3', cachedTokens: '0.3', outputTokens: '15' },
    above: {
      meters: ['inputTokens', 'cachedTokens'],
      count: 200_000,
      rates: { inputTokens: '6', cachedTokens: '0.6', outputTokens: '22.5' },
    },
  },
];
const flat = (inputTokens: number) => [{ rates: { inputTokens } }];

describe.each([
  ['servers', freshStores],
  ['embedded', embeddedStores],
])('price lists, %s', (kind, stores) => {
  let weir: Weir;
  let listId: string;
  let tenantId: string;
  beforeAll(async () => (weir = await startWeir({ stores: await stores() })));
  afterAll(() => weir.stop());
  beforeEach(() => start(MODELS));

  const newList = async (prices: object[], meter = 'microUsd') =>
    (await weir.api.create('/v1/price-lists', { name: 'Models', meter, prices })).id;
  async function start(prices: object[], meter = 'microUsd', amount = 10_000_000) {
    listId = await newList(prices, meter);
    const limits = [{ ...budget(amount), meter, whenUnnamed: 'skip' }];
    tenantId = (await weir.api.create('/v1/tenants', { name: 'T', priceListId: listId, limits }))
      .id;
  }
  const edit = (fields: object) => weir.api.patch(`/v1/price-lists/${listId}`, fields);
  const send = (route: string, model: string, cost: object, more = {}) =>
    weir.api.post(`/v1/${route}`, { tenantId, labels: { model }, cost, ...more });
  const priced = async (...call: Parameters<typeof send>) =>
    (await send(...call).expect(200)).body.priced?.amount;
  const balance = async () =>
    (await weir.api.get(`/v1/tenants/${tenantId}/balance`)).body.limits[0];
  async function usage(query = {}) {
    weir.clock.advance(1000);
    await weir.app.get(Ledger).sync();
    return report(weir, { tenantId, ...query });
  }

  it.each([
    ['small-1', { inputTokens: 1000, outputTokens: 500 }, 450],
    ['small-1', { inputTokens: 3 }, 1],
    ['small-1', { inputTokens: 1000, cachedTokens: 0 }, 150],
    ['small-1', { INPUTTOKENS: 1000 }, 150],
    ['large-2', { inputTokens: 150_000, cachedTokens: 50_000, outputTokens: 100 }, 466_500],
    ['large-2', { inputTokens: 150_001, cachedTokens: 50_000, outputTokens: 100 }, 932_256],
  ])('prices %s with %j at %d', async (model, cost, amount) => {
    const { body } = await send('check', model, cost).expect(200);
    expect(body.priced).toEqual({ meter: 'microUsd', amount });
    expect(await priced('charges', model, cost)).toBe(amount);
    expect((await balance()).used).toBe(2 * amount);
    expect((await usage()).totals.cost.microUsd).toBe(2 * amount);
  });

  it('leaves alone a call that names no priced meter, or names the price itself', async () => {
    expect(await priced('check', 'other', { images: 2 })).toBeUndefined();
    expect(await priced('check', 'other', { inputTokens: 10, microUsd: 7 })).toBeUndefined();
    expect(await priced('charges', 'small-1', { inputTokens: 1000, microUsd: 0 })).toBeUndefined();
    expect((await balance()).used).toBe(7);
  });

  it('refuses an unpriced check, and records, counts and announces an unpriced charge', async () => {
    const hook = { url: 'http://127.0.0.1:9/', events: ['price.missing'], tenantId };
    const { id: hookId } = await weir.api.create('/v1/webhooks', hook);
    const announced = async () => {
      await usage();
      await weir.app.get(Ledger).runBookJob('recentAlerts');
      const { items } = (await weir.api.get(`/v1/webhooks/${hookId}/deliveries`)).body;
      return items.map(({ payload }) => payload.data.labels.model).sort();
    };
    for (const [route, more] of [['check'], ['reservations', { ttlMs: 1000 }]] as const) {
      const { body } = await send(route, 'other', { inputTokens: 10 }, more).expect(403);
      expect(body).toMatchObject({ allowed: false, code: 'unpriced', retryAfterMs: null });
    }
    await send('check', 'small-1', { cachedTokens: 10 }).expect(403);
    expect(await announced()).toEqual([]);

    for (const user of ['a', 'b']) {
      await send('charges', '', { inputTokens: 10 }, { labels: { model: 'other', user } }).expect(
        200,
      );
    }
    expect(await priced('charges', 'small-1', { inputTokens: 1000, cachedTokens: 10 })).toBe(150);
    expect(await announced()).toEqual(['other', 'small-1']);
    await send('charges', 'other', { outputTokens: 1 }).expect(200);
    expect(await announced()).toEqual(['other', 'small-1']);

    const { totals, groups } = await usage({ groupBy: 'label.model' });
    expect(totals).toMatchObject({
      allowed: 0,
      rejectedBy: { unpriced: 3 },
      rejected: 3,
      unpriced: 4,
    });
    expect(totals.cost).toEqual({
      inputTokens: 1020,
      cachedTokens: 10,
      outputTokens: 1,
      microUsd: 150,
    });
    expect(groups.map(({ id, unpriced }) => [id, unpriced])).toEqual([
      ['other', 3],
      ['small-1', 1],
    ]);
    const statements = `/v1/statements?tenantId=${tenantId}`;
    expect((await weir.api.get(statements)).body.items).toMatchObject([
      { rejected: 3, unpriced: 4, budgets: [{ charged: 150 }] },
    ]);
    expect((await weir.api.get(`${statements}&format=csv`)).text).toMatch(
      /,unpriced\r?\n.*,4\r?\n/,
    );
    expect((await weir.api.get(`/v1/price-lists/${listId}/unpriced`)).body.items).toMatchObject([
      { labels: { model: 'other' }, meters: ['inputTokens'], refused: 2, recorded: 2 },
      { labels: { model: 'small-1' }, meters: ['cachedTokens'], refused: 1, recorded: 1 },
      { labels: { model: 'other' }, meters: ['outputTokens'], refused: 0, recorded: 1 },
    ]);

    weir.clock.advance(86_400_000);
    await send('charges', 'other', { inputTokens: 10 }).expect(200);
    expect(await announced()).toEqual(['other', 'other', 'small-1']);
  });

  it('keeps a flood of unpriced checks from hiding a charge', async () => {
    const cost = { inputTokens: 1 };
    const checks = Array.from({ length: 300 }, (_, model) => ({
      tenantId,
      cost,
      labels: { model },
    }));
    await weir.api.post('/v1/check/batch', { checks }).expect(200);
    await send('charges', 'other', cost).expect(200);
    expect((await usage()).totals.rejected).toBe(300);
    const { items } = (await weir.api.get(`/v1/price-lists/${listId}/unpriced`)).body;
    expect([items.length, items[0].labels]).toEqual([201, { model: 'other' }]);
  });

  it('obeys an edit at once, in every process, and answers a repeat as it did the first', async () => {
    const other = kind === 'servers' ? await startWeir(weir) : weir;
    const charge = async (idempotencyKey: string) => {
      const call = {
        tenantId,
        labels: { model: 'small-1' },
        cost: { inputTokens: 1000 },
        idempotencyKey,
      };
      return (await other.api.post('/v1/charges', call).expect(200)).body.priced?.amount;
    };
    expect(await charge('first')).toBe(150);
    await edit({ prices: flat(2) }).expect(200);
    expect([await charge('first'), await charge('second')]).toEqual([150, 2000]);
    await weir.api.patch(`/v1/tenants/${tenantId}`, { priceListId: null }).expect(200);
    expect([await charge('second'), await charge('third')]).toEqual([2000, undefined]);
    expect((await balance()).used).toBe(2150);
    if (other !== weir) await other.stop();
  });

  it("takes a tenant's own list, else that of the plan in force, and asks Postgres once", async () => {
    const planWith = async (rate: number) =>
      (await weir.api.create('/v1/plans', { name: 'P', priceListId: await newList(flat(rate)) }))
        .id;
    const at = new Date(weir.clock.nowMs() + 60_000).toISOString();
    const plans = { planId: await planWith(2), nextPlan: { planId: await planWith(3), at } };
    const check = () => priced('check', 'small-1', { inputTokens: 100 });
    await weir.api.patch(`/v1/tenants/${tenantId}`, plans).expect(200);
    expect(await check()).toBe(15);
    await weir.api.patch(`/v1/tenants/${tenantId}`, { priceListId: null }).expect(200);
    expect(await check()).toBe(200);

    const queries = jest.spyOn(weir.app.get(Database).pools.lookups, 'query');
    expect(await check()).toBe(200);
    expect(JSON.stringify(queries.mock.calls)).not.toContain('price_list');
    queries.mockRestore();
    weir.clock.advance(60_000);
    expect(await check()).toBe(300);
  });

  it.each(['credits', 'permits'])(
    'weighs routes in %s, at the gate and in a batch',
    async (meter) => {
      const routes = [
        { when: { path: '/render/*' }, rates: { permits: 10 } },
        { when: { path: '/search' }, rates: { permits: 1 } },
      ];
      await start(routes, meter, 35);
      const { secret } = await weir.api.create('/v1/keys', { tenantId, name: 'K' });
      const gate = { labels: { path: 'X-Path' } };
      const token = await weir.api.create('/v1/access-tokens', {
        name: 'G',
        role: 'enforce',
        gate,
      });
      const get = (path: string) =>
        supertest(weir.url)
          .get('/v1/gate')
          .set({ 'x-weir-token': token.secret, 'x-api-key': secret, 'x-path': path });
      await get('/render/7').expect(200);
      await get('/search?q=1').expect(200);
      await get(`/${'new'.repeat(200)}`)
        .expect(403)
        .expect('x-weir-code', 'unpriced');
      expect((await balance()).used).toBe(11);

      const checks = ['/render/1', '/new'].map((path) => ({ tenantId, labels: { path } }));
      const { decisions } = (await weir.api.post('/v1/check/batch', { checks, counts: [3, 2] }))
        .body;
      expect(decisions.map(({ code, priced }) => `${code} ${priced?.amount}`)).toEqual([
        ...['ok 10', 'ok 10', 'budget_exhausted 10'],
        ...['unpriced undefined', 'unpriced undefined'],
      ]);
      expect((await balance()).used).toBe(31);
    },
  );

  it('refuses a cost whose price no balance could count', async () => {
    const { body } = await send('charges', 'large-2', { outputTokens: 1e14 }).expect(400);
    expect(body.errors).toEqual([{ path: 'cost', message: expect.stringContaining('microUsd') }]);
  });

  describe('a reservation', () => {
    async function reserve(model: string, cost: object, more = {}) {
      const { body } = await send('reservations', model, cost, { ttlMs: 60_000, ...more }).expect(
        200,
      );
      return async (verb: string, fields = {}, server = weir) => {
        const path = `/v1/reservations/${body.reservationId}/${verb}`;
        return (await server.api.post(path, fields).expect(200)).body.priced?.amount;
      };
    }

    it.each([
      [{ inputTokens: 1000, outputTokens: 4000 }, { cost: { outputTokens: 500 } }, 450, 0],
      [{ inputTokens: 1000 }, {}, 150, 0],
      [{ inputTokens: 1000 }, { cost: { microUsd: 7 } }, 7, 0],
      [{ inputTokens: 1000 }, { labels: { model: 'large-2' } }, 3000, 0],
      [{ inputTokens: 1000 }, { labels: { model: 'other' } }, 150, 0],
      [{ inputTokens: 1000 }, { cost: { cachedTokens: 10 } }, 150, 1],
      [{}, { cost: { inputTokens: 1000 } }, 150, 0],
      [{ microUsd: 4000, inputTokens: 9 }, { cost: { images: 1 } }, 4000, 0],
      [{ microUsd: 4000 }, { cost: { inputTokens: 1000 } }, 150, 0],
    ])('of %j, settled twice with %j, costs %d', async (cost, settlement, amount, unpriced) => {
      const then = await reserve('small-1', cost);
      expect(await then('settle', settlement)).toBe(await then('settle', settlement));
      expect(await balance()).toMatchObject({ used: amount, held: 0 });
      const { totals } = await usage();
      expect([totals.cost.microUsd, totals.unpriced ?? 0]).toEqual([amount, unpriced]);
    });

    it('is weighed once in permits', async () => {
      await start([{ rates: { permits: 10 } }], 'permits');
      const then = await reserve('any', { images: 1 });
      expect((await balance()).held).toBe(10);
      expect(await then('settle', { cost: { images: 2 } })).toBe(10);
    });

    it('keeps its prices when the list is edited or deleted, in a process that never saw them', async () => {
      const [first, second] = [
        await reserve('small-1', { inputTokens: 1 }),
        await reserve('small-1', { inputTokens: 1 }),
      ];
      await edit({ prices: flat(2), meter: 'credits' }).expect(200);
      const other = kind === 'servers' ? await startWeir(weir) : weir;
      const cost = { inputTokens: 1000 };
      expect(await first('settle', { cost }, other)).toBe(150);
      await weir.api.patch(`/v1/tenants/${tenantId}`, { priceListId: null }).expect(200);
      await weir.api.delete(`/v1/price-lists/${listId}`).expect(204);
      other.app.get(Directory).cache.clear();
      expect(await second('settle', { cost }, other)).toBe(150);
      expect((await balance()).used).toBe(300);
      if (other !== weir) await other.stop();
    });

    it('is charged at its expiry for what it had used, and corrected later', async () => {
      const then = await reserve('small-1', { outputTokens: 4000 }, { onExpiry: 'charge' });
      await edit({ prices: flat(2) }).expect(200);
      await then('extend', { ttlMs: 1000, cost: { outputTokens: 700, cachedTokens: 1 } });
      expect((await balance()).held).toBe(2400);
      weir.clock.advance(60_000);
      await usage();
      await weir.app.get(ExpiryCharges).run();
      expect(await balance()).toMatchObject({ used: 420, held: 0 });
      expect((await usage()).totals.unpriced).toBe(1);
      expect(await then('settle', { cost: { outputTokens: 650, cachedTokens: 1 } })).toBe(390);
      expect((await balance()).used).toBe(390);
      expect((await usage()).totals).toMatchObject({ cost: { microUsd: 390 }, unpriced: 1 });
    });

    it('that is made on the eve of a new price is settled at the old one', async () => {
      const from = new Date(weir.clock.nowMs() + 1000).toISOString();
      await edit({ prices: MODELS.with(1, { ...MODELS[1], from }) }).expect(200);
      const cost = { inputTokens: 1000 };
      const then = await reserve('small-1', cost);
      weir.clock.advance(1000);
      expect([await then('settle', { cost }), await priced('check', 'small-1', cost)]).toEqual([
        150, 100,
      ]);
    });
  });

  it('simulates calls under a list', async () => {
    const call = { labels: { model: 'small-1' }, cost: { inputTokens: 1000 } };
    const { body } = await weir.api.post('/v1/simulate', {
      limits: [],
      priceList: { meter: 'microUsd', prices: MODELS },
      startAt: '2027-02-28T23:59:59Z',
      calls: [0, 1000].map((atMs) => ({ ...call, atMs })),
    });
    expect(body.decisions.map(({ priced }) => priced.amount)).toEqual([150, 100]);
  });

  it('is versioned and audited, and names the row at fault', async () => {
    const path = `/v1/price-lists/${listId}`;
    const faultOf = async (fields: object) => (await edit(fields).expect(400)).body.errors[0].path;
    expect(await faultOf({ prices: [...MODELS, ...flat(-1)] })).toBe('prices.3.rates.inputTokens');
    expect(await faultOf({ prices: [...flat(1), MODELS[0]] })).toBe('prices.1');
    expect(await faultOf({ meter: 'cachedTokens' })).toBe('prices.2.rates.cachedTokens');
    expect((await edit({ prices: MODELS }).expect(200)).body.version).toBe(1);
    await edit({ prices: flat(2), version: 1, externalId: listId }).expect(200);
    expect((await edit({ name: 'Late', version: 1 })).body.code).toBe('version_conflict');
    const twin = { name: 'Twin', meter: 'credits', externalId: listId };
    await weir.api.post('/v1/price-lists', twin).expect(409);

    const { items } = (await weir.api.get(`${path}/versions`)).body;
    expect(items.map(({ version, prices }) => [version, prices.length])).toEqual([
      [2, 1],
      [1, 3],
    ]);
    const events = (await weir.api.get(`/v1/audit-events?resourceId=${listId}`)).body.items;
    expect(events).toMatchObject([
      { action: 'price_list.updated', after: { prices: [{ rates: { inputTokens: '2' } }] } },
      { action: 'price_list.created' },
    ]);

    const { secret } = await weir.api.create('/v1/access-tokens', {
      name: 'T',
      role: 'admin',
      tenantId,
    });
    await weir.api.as(secret).post('/v1/plans', { name: 'Mine', priceListId: listId }).expect(403);
    expect((await weir.api.delete(path)).body.code).toBe('price_list_in_use');
    await weir.api.patch(`/v1/tenants/${tenantId}`, { priceListId: null }).expect(200);
    await weir.api.delete(path).expect(204);
    await weir.api.patch(`/v1/tenants/${tenantId}`, { priceListId: listId }).expect(400);
    await weir.api.post('/v1/price-lists', twin).expect(201);
  });

  it('is kept by a file', async () => {
    const list = { externalId: 'models', name: 'Models', meter: 'microUsd', prices: MODELS };
    const plans = [{ externalId: 'teams', name: 'Teams', priceList: 'models' }];
    const tenants = [{ externalId: 'search', name: 'Search', plan: 'teams' }];
    const apply = (file: object, query = '') =>
      weir.api.post(`/v1/apply?${query}`, { name: 'ai', ...file });
    const applied = async (file: object, query = '') =>
      (await apply(file, query).expect(200)).body.changes.map((one) => `${one.action} ${one.type}`);
    const faultOf = async (file: object) => (await apply(file).expect(400)).body.errors[0].path;
    const withPrices = (prices: object[]) => ({
      priceLists: [{ ...list, prices }],
      plans,
      tenants,
    });

    expect(await faultOf({ plans })).toBe('plans.0.priceList');
    expect(await faultOf(withPrices([MODELS[0], MODELS[0]]))).toBe('priceLists.0.prices.1');
    expect(await faultOf(withPrices(flat(-1)))).toBe('priceLists.0.prices.0.rates.inputTokens');
    expect(await applied(withPrices(MODELS))).toEqual([
      'create priceList',
      'create plan',
      'create tenant',
    ]);
    expect(await applied(withPrices(MODELS))).toEqual([]);
    tenantId = (await weir.api.get('/v1/tenants?externalId=search')).body.items[0].id;
    const check = () => priced('check', 'large-2', { inputTokens: 10 });
    expect(await applied(withPrices(flat(9)), 'dryRun=true')).toEqual(['update priceList']);
    expect(await check()).toBe(30);
    await applied(withPrices(flat(2)));
    expect(await check()).toBe(20);

    expect((await apply({ plans, tenants }, 'prune=true')).body.code).toBe('price_list_in_use');
    const without = { plans: [{ ...plans[0], priceList: undefined }], tenants };
    expect(await applied(without, 'prune=true')).toEqual(['update plan', 'delete priceList']);
    expect(await check()).toBeUndefined();
  });

  it('takes 10,000 prices, and audits only those that changed', async () => {
    const prices = Array.from({ length: 10_000 }, (_, row) => ({
      ...MODELS[2],
      when: { model: `m-${row}` },
    }));
    await edit({ prices: [...prices, MODELS[0]] }).expect(400);
    await edit({ prices }).expect(200);
    await edit({ prices: [...prices.slice(1), MODELS[0]] }).expect(200);
    expect(await priced('check', 'm-9999', { inputTokens: 2 })).toBe(6);
    const [{ before, after }] = (await weir.api.get(`/v1/audit-events?resourceId=${listId}`)).body
      .items;
    expect([before.changedPrices, after.changedPrices]).toMatchObject([
      [{ when: { model: ['m-0'] } }],
      [{ when: { model: ['small-1'] } }],
    ]);
    const { items, nextCursor } = (await weir.api.get(`/v1/price-lists/${listId}/versions`)).body;
    expect([items.length, nextCursor]).toEqual([1, '3']);
  });
});
