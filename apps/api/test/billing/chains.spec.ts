import { describeWith } from '@weir/testing/describe-with';
import { bucket, budget } from '@weir/testing/limits';
import { type RedisServer, startRedis } from '@weir/testing/redis-server';
import { freshStores } from '@weir/testing/stores';
import { until } from '@weir/testing/until';
import { Ledger } from '../../src/sync/ledger.service';
import { decided } from '../accounts';
import { startWeir, type Weir } from '../harness';
import { type Customer, customerOf } from './customer';
import { chain } from './plans';

const DAY_MS = 86_400_000;

describeWith('postgres', 'redis')('chains', () => {
  let redis: RedisServer;
  let weir: Weir;
  let planId: string;

  beforeAll(async () => {
    redis = await startRedis();
    weir = await startWeir({ stores: { ...(await freshStores()), REDIS_URL: redis.url } });
    planId = (await weir.api.create('/v1/plans', { name: 'Pro', limits: chain() })).id;
  });
  afterAll(async () => {
    await weir.stop();
    await redis.destroy();
  });

  const inDays = (days: number) => new Date(weir.clock.nowMs() + days * DAY_MS).toISOString();

  /** What is granted beforehand, the calls, and what each budget has then paid. */
  const CASES: Record<
    string,
    { prepare?(c: Customer): unknown; run(c: Customer): unknown; paid: string }
  > = {
    'pays in order, and refuses what the whole cannot cover': {
      prepare: (customer) => customer.grant(4).expect(200),
      async run(customer) {
        const seen = [];
        for (const cost of [8, 8, 4, 3]) {
          const { allowed, limits } = await customer.check(cost);
          seen.push(allowed && limits.map(({ quota, remaining }) => quota - remaining).join('/'));
        }
        expect(seen).toEqual(['8/0/0', '10/4/2', false, '10/4/5']);
      },
      paid: '10/4/5',
    },
    'never lets a hold choose who pays': {
      async run(customer) {
        const hold = await customer.reserve(10);
        await customer.check(3);
        await weir.api.post(`${hold}/release`, {}).expect(200);
      },
      paid: '3/0/0',
    },
    'puts a settlement past the end on the last budget': {
      async run(customer) {
        const { body } = await weir.api.post(`${await customer.reserve(10)}/settle`, { cost: 20 });
        expect(body.limits[2].debt).toBe(5);
      },
      paid: '10/0/10',
    },
    'leaves what overage has paid when credit comes': {
      async prepare(customer) {
        await customer.check(12);
        await customer.grant(6).expect(200);
      },
      run: (customer) => customer.check(1),
      paid: '10/1/2',
    },
    'spends what expires soonest first': {
      async prepare(customer) {
        await customer.check(10);
        for (const expiresAt of [inDays(7), inDays(3), undefined]) {
          await customer.grant(5, { expiresAt }).expect(200);
        }
        await customer.check(1);
      },
      run: (customer) => customer.check(6),
      paid: '10/7/0',
    },
    "keeps the plan's link for a budget of the tenant's own": {
      prepare: (customer) => customer.edit({ limits: [budget(20, 'month', { name: 'included' })] }),
      run: (customer) => customer.check(22),
      paid: '20/0/2',
    },
  };

  async function prepared(fields = {}) {
    const customers: Customer[] = [];
    for (const { prepare } of Object.values(CASES)) {
      customers.push(await customerOf(weir, { planId, ...fields }));
      await prepare?.(customers.at(-1));
    }
    return customers;
  }
  const caughtUp = () => until(() => weir.app.get(Ledger).isCaughtUp());
  const allPaid = async (customers: Customer[]) => {
    const paid = await Promise.all(customers.map((customer) => until(customer.paid)));
    expect(paid).toEqual(Object.values(CASES).map(({ paid }) => paid));
    expect((await customers[4].grants('live=true')).map(({ remaining }) => remaining)).toEqual([
      0, 3,
    ]);
    return true;
  };
  async function runAll(customers: Customer[]) {
    for (const [index, { run }] of Object.values(CASES).entries()) await run(customers[index]);
  }

  it('pays as worked out, and the same once Redis is lost', async () => {
    const customers = await prepared();
    await runAll(customers);
    await allPaid(customers);
    await caughtUp();
    await redis.send('flushall');
    await allPaid(customers);

    weir.clock.advance(8 * DAY_MS);
    expect((await customers[4].limits())[1]).toMatchObject({ quota: 5, remaining: 5 });
  });

  it('pays the same from memory in an outage, and hands that back', async () => {
    const customers = await prepared({ onOutage: 'local' });
    await caughtUp();
    await redis.kill();
    try {
      await runAll(customers);
      expect((await customers[0].check()).degraded).toBe(true);
    } finally {
      await redis.start();
    }
    await decided(weir.api, { tenantId: customers[0].tenant.id, cost: 0 });
    await until(() => allPaid(customers));
  });

  it('tells the soonest time at which a cost fits', async () => {
    weir.clock.set('2027-01-31T23:59:59Z');
    const customer = await customerOf(weir, { planId });
    await customer.check(15);
    expect((await customer.check(1)).retryAfterMs).toBe(1000);
    expect((await customer.check(16)).retryAfterMs).toBe(null);
  });

  it('is simulated', async () => {
    const calls = [12, 4, 3].map((cost) => ({ atMs: 0, cost }));
    const { body } = await weir.api.post('/v1/simulate', { limits: chain(), calls }).expect(200);
    expect(body.decisions.map(({ allowed }) => allowed)).toEqual([true, false, true]);
  });

  const link = (name: string, overflowTo?: string, fields = {}) =>
    budget(1, 'month', { name, overflowTo, ...fields });

  it.each([
    ['no budget has that name', [link('a', 'b')]],
    ['no budget has that name', [link('a', 'rate'), bucket(1, 1, 1000)]],
    ['the same meter', [link('a', 'b'), link('b', undefined, { meter: 'tokens' })]],
    ['the same mode', [link('a', 'b'), link('b', undefined, { mode: 'shadow' })]],
    ['the same per', [link('a', 'b', { per: ['user'] }), link('b')]],
    ['leads back', [link('a', 'a')]],
    ['leads back', [link('a', 'b'), link('b', 'a')]],
    ['Only one may', [link('a', 'c'), link('b', 'c'), link('c')]],
    ['at most 4', [link('a', 'b'), link('b', 'c'), link('c', 'd'), link('d', 'e'), link('e')]],
  ])('refuses a broken chain wherever limits are given: %s', async (message, limits) => {
    for (const [path, fields] of [
      ['/v1/plans', { name: 'Plan' }],
      ['/v1/tenants', { name: 'Tenant' }],
      ['/v1/simulate', { calls: [] }],
      [`/v1/plans/${planId}/preview`, {}],
    ] as const) {
      const { body } = await weir.api.post(path, { ...fields, limits }).expect(400);
      expect(body.errors).toEqual([
        { path: 'limits.0.overflowTo', message: expect.stringContaining(message) },
      ]);
    }
  });

  it("refuses an edit that breaks a chain between a plan's limits and an owner's", async () => {
    const plan = await weir.api.create('/v1/plans', { name: 'Plan', limits: [link('b')] });
    const key = await weir.api.createKey({
      name: 'Linked',
      planId: plan.id,
      limits: [link('a', 'b')],
    });
    const { body } = await weir.api.patch(`/v1/plans/${plan.id}`, { limits: [] }).expect(400);
    expect(body.errors[0].message).toContain('"Linked"');
    await weir.api.patch(`/v1/keys/${key.id}`, { planId: null }).expect(400);
  });
});
