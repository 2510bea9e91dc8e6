import { NEVER_MS } from '@weir/engine';
import { budget } from '@weir/testing/limits';
import { embeddedStores, freshStores } from '@weir/testing/stores';
import { Ledger } from '../../src/sync/ledger.service';
import { startWeir, type Weir } from '../harness';
import { query, report } from '../usage/deltas';
import { chain } from './plans';

const DAY = 86_400_000;
const THRESHOLDS = ['budget.warning', 'budget.exhausted'];

describe.each([
  ['servers', freshStores],
  ['embedded', embeddedStores],
])('alerts and the outlook, %s', (_, stores) => {
  let weir: Weir;
  let tenantId: string;
  let year = 2027;
  let grants = 0;
  beforeAll(async () => (weir = await startWeir({ stores: await stores() })));
  afterAll(() => weir.stop());
  beforeEach(() => weir.clock.set(`${++year}-01-02T00:00:00Z`));
  afterEach(() => query(weir, 'DELETE FROM webhooks'));

  async function start(limits: object[], fields = {}) {
    tenantId = (await weir.api.create('/v1/tenants', { name: 'Acme', limits, ...fields })).id;
  }
  const inDays = (days: number) => new Date(weir.clock.nowMs() + days * DAY).toISOString();
  const check = (cost: number, labels?: object) =>
    weir.api.post('/v1/check', { tenantId, cost, labels });
  const grant = (limitName: string, amount: number, fields = {}) =>
    weir.api
      .post(`/v1/tenants/${tenantId}/grants`, {
        ...{ limitName, amount, idempotencyKey: String(grants++), ...fields },
      })
      .expect(200);
  const outlook = async (top?: number) =>
    (await report(weir, { tenantId, top }, '/v1/budgets')).items;

  /** Answers what was queued since it was last asked. The address is private, so nothing is sent. */
  async function subscribe(events: string[]) {
    const hook = { url: 'http://127.0.0.1:9/', events, tenantId };
    const { id } = await weir.api.create('/v1/webhooks', hook);
    let seen = 0;
    return async () => {
      const ledger = weir.app.get(Ledger);
      await ledger.sync();
      await ledger.compactTotals();
      await ledger.runBookJob('alerts');
      const { items } = (await weir.api.get(`/v1/webhooks/${id}/deliveries`)).body;
      const news = items.slice(0, items.length - seen).map(({ payload }) => payload);
      seen = items.length;
      const order = (event) => `${event.limitName} ${event.type} ${event.percent}`;
      return news
        .map(({ type, data }) => ({ type: type.replace('budget.', ''), ...data }))
        .sort((one, other) => order(one).localeCompare(order(other)));
    };
  }

  it('tell of the first refusal in a period, though the budget is not yet at 80%', async () => {
    await start([budget(100)], { externalId: 'cus_35' });
    const news = await subscribe([...THRESHOLDS, 'budget.refused']);
    for (const status of [200, 200, 429, 429]) await check(35).expect(status);
    expect(await news()).toMatchObject([
      { type: 'refused', externalId: 'cus_35', quota: 100, used: 70, held: 0, cost: 35 },
    ]);
    await check(35).expect(429);
    expect(await news()).toEqual([]);
    weir.clock.advance(31 * DAY);
    await check(101).expect(429);
    expect(await news()).toMatchObject([{ type: 'refused', used: 0, cost: 101 }]);
  });

  it('reach a webhook that is added later, unless the first release told it', async () => {
    await start([budget(10)]);
    const first = await subscribe(THRESHOLDS);
    await check(8);
    expect(await first()).toMatchObject([{ type: 'warning' }]);
    const end = Date.parse(`${year}-02-01`);
    await query(weir, 'INSERT INTO alerts (id, told_all_at) VALUES ($1, $2)', [
      `budget.exhausted/${tenantId}/allowance:permits:month/${end}`,
      inDays(0),
    ]);
    await check(2);
    weir.clock.advance(1000);
    const second = await subscribe(THRESHOLDS);
    expect(await second()).toMatchObject([{ type: 'exhausted' }, { type: 'warning' }]);
    expect(await first()).toEqual([]);
  });

  it('come at each alertAt, and again after a reset or grant', async () => {
    await start([budget(100, 'month', { alertAt: [25, 90] })]);
    const news = await subscribe(THRESHOLDS);
    const after = async (cost: number) => (await check(cost).expect(200), news());
    expect(await after(25)).toMatchObject([{ type: 'warning', percent: 25 }]);
    expect(await after(60)).toEqual([]);
    expect(await after(15)).toMatchObject([{ type: 'exhausted' }, { percent: 90 }]);
    await weir.api.post(`/v1/tenants/${tenantId}/reset`, { limitName: 'allowance' }).expect(200);
    expect(await news()).toEqual([]);
    expect(await after(30)).toMatchObject([{ percent: 25, used: 30 }]);
    await grant('allowance', 100);
    expect(await news()).toEqual([]);
    expect(await after(20)).toMatchObject([{ percent: 25, used: 50, quota: 200 }]);
  });

  it("name each balance's labels, and go by its override", async () => {
    const overrides = [
      { when: { user: 'big' }, amount: 1000 },
      { when: { user: 'trial-*' }, amount: 5 },
    ];
    await start([budget(100, 'day', { per: ['user'], overrides })]);
    const news = await subscribe(['budget.warning', 'budget.refused']);
    for (const [user, cost] of Object.entries({ big: 100, usual: 50, 'trial-1': 4 })) {
      await check(cost, { user, model: 'm' }).expect(200);
    }
    await check(51, { user: 'usual' }).expect(429);
    expect((await news()).map(({ type, labels, quota }) => [type, labels, quota])).toEqual([
      ['refused', { user: 'usual' }, 100],
      ['warning', { user: 'trial-1' }, 5],
    ]);
    expect(await outlook()).toMatchObject([
      { labels: { user: 'trial-1' }, quota: 5 },
      { labels: { user: 'usual' }, quota: 100 },
      { labels: { user: 'big' }, quota: 1000 },
    ]);
  });

  it('say what a chain has left, and count expiring grants while they last', async () => {
    await start(chain(10, 5));
    const news = await subscribe(['budget.exhausted']);
    await grant('credit', 4, { expiresAt: inDays(1) });
    await check(12);
    expect(await news()).toMatchObject([
      { limitName: 'included', overflowTo: 'credit', chainRemaining: 7 },
    ]);
    expect(await outlook()).toMatchObject([
      { limitName: 'included', used: 10, quota: 10, chainRemaining: 7 },
      { limitName: 'credit', used: 2, quota: 4, overflowTo: 'overage' },
    ]);
    await check(2);
    expect(await news()).toMatchObject([{ limitName: 'credit', quota: 4, chainRemaining: 5 }]);

    weir.clock.advance(DAY);
    await grant('credit', 4, { expiresAt: inDays(1) });
    expect(await news()).toEqual([]);
    await check(4);
    expect(await news()).toMatchObject([{ limitName: 'credit', used: 4, quota: 4 }]);
  });

  it('come when a grant expires unspent, which the forecast foresees', async () => {
    await start([budget(10, 'lifetime')]);
    await check(10);
    await grant('allowance', 1000, { expiresAt: inDays(2) });
    const news = await subscribe(['budget.exhausted']);
    expect(await outlook()).toMatchObject([{ used: 10, quota: 1010, runsOutAt: inDays(2) }]);
    expect(await news()).toEqual([]);
    weir.clock.advance(DAY);
    expect(await news()).toEqual([]);
    weir.clock.advance(DAY);
    expect(await news()).toMatchObject([{ used: 10, quota: 10 }]);
  });

  it('rank a chain as a whole, though thousands have spent their first budget', async () => {
    await start([]);
    const planOf = async (limits: object[]) =>
      (await weir.api.create('/v1/plans', { name: 'Plan', limits })).id;
    const withCredit = (amount: number) =>
      chain(amount)
        .slice(0, 2)
        .with(1, budget(0, 'lifetime', { name: 'credit' }));
    for (const [name, limits] of Object.entries({ pro: chain(100, 100), paid: withCredit(100) })) {
      const rows = Array.from({ length: 1100 }, (_, n) => ({
        name,
        key: `secret_${year}_${name}_${n}_of_some_length`,
      }));
      const path = `/v1/keys/import?tenantId=${tenantId}&planId=${await planOf(limits)}`;
      await weir.api.post(path, rows).expect(200);
    }
    await query(
      weir,
      `INSERT INTO budget_totals
       SELECT tenant_id, id, 'included:permits:month', $2::int8, 100, 0, now(), now()
       FROM keys WHERE tenant_id = $1
       UNION ALL SELECT tenant_id, id, 'credit:permits:lifetime', $3::int8, 0, 100, now(), now()
       FROM keys WHERE tenant_id = $1 AND name = 'paid'`,
      [tenantId, Date.parse(`${year}-02-01`), NEVER_MS],
    );
    for (const [name, limits, cost] of [
      ['Blocked', withCredit(10), 10],
      ['Near', [budget(10)], 9],
    ] as const) {
      const key = await weir.api.create('/v1/keys', { tenantId, name, limits });
      await weir.api.post('/v1/check', { key: key.secret, cost }).expect(200);
    }
    expect(await outlook(3)).toMatchObject([
      { ownerName: 'Blocked', chainRemaining: 0 },
      { ownerName: 'Near' },
      { used: 100, quota: 100, chainRemaining: 100 },
    ]);
  });

  it('find the fullest among more keys than are resolved at once, on unlike plans', async () => {
    await start([]);
    const planOf = async (amount: number) =>
      (await weir.api.create('/v1/plans', { name: 'Plan', limits: [budget(amount)] })).id;
    const [small, large] = [await planOf(100), await planOf(100_000)];
    const rows = Array.from({ length: 500 }, (_, n) => ({
      name: `${n}`,
      key: `secret_${year}_${n}_of_some_length`,
    }));
    await weir.api.post(`/v1/keys/import?tenantId=${tenantId}&planId=${large}`, rows).expect(200);
    await query(
      weir,
      `INSERT INTO budget_totals SELECT tenant_id, id, 'allowance:permits:month', $2::int8,
         50000 + name::int * 10, 0, now(), now() FROM keys WHERE tenant_id = $1`,
      [tenantId, Date.parse(`${year}-02-01`)],
    );
    for (const [name, fields, cost] of [
      ['Small', { planId: small }, 90],
      ['Own', { planId: large, limits: [budget(2)] }, 2],
    ] as const) {
      const key = await weir.api.create('/v1/keys', { tenantId, name, ...fields });
      await weir.api.post('/v1/check', { key: key.secret, cost }).expect(200);
    }
    expect((await outlook(4)).map((item) => item.ownerName)).toEqual([
      'Own',
      'Small',
      '499',
      '498',
    ]);
  });

  it('find the fullest of the platform, where each plan has more keys than a rare one', async () => {
    await start([]);
    for (const [plan, amount] of [
      ['Free', 10_000],
      ['Pro', 1_000_000],
    ] as const) {
      const { id } = await weir.api.create('/v1/plans', { name: plan, limits: [budget(amount)] });
      const rows = Array.from({ length: 1100 }, (_, n) => ({
        name: `${plan} ${n}`,
        key: `secret_${year}_${plan}_${n}_of_some_length`,
      }));
      await weir.api.post(`/v1/keys/import?tenantId=${tenantId}&planId=${id}`, rows).expect(200);
      await query(
        weir,
        `INSERT INTO budget_totals SELECT tenant_id, id, 'allowance:permits:month', $2::int8,
           (5000 + split_part(name, ' ', 2)::int) * $3::int, 0, now(), now()
         FROM keys WHERE plan_id = $1`,
        [id, Date.parse(`${year}-02-01`), amount / 10_000],
      );
    }
    const edit = async (name: string, fields: object) => {
      const [{ id }] = (await query(weir, 'SELECT id FROM keys WHERE name = $1', [name])).rows;
      await weir.api.patch(`/v1/keys/${id}`, fields).expect(200);
    };
    await edit('Pro 0', { limits: [budget(500_000)] });
    await edit('Pro 1099', { status: 'revoked' });

    const { items } = await report(weir, { top: 100 }, '/v1/budgets');
    const names = items.filter((item) => item.tenantId === tenantId).map((item) => item.ownerName);
    expect(names.slice(0, 4)).toEqual(['Pro 0', 'Free 1099', 'Pro 1098', 'Free 1098']);
  });
});
