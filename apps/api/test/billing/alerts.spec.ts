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

  it('tell of a balance that the end of its raise leaves spent', async () => {
    const overrides = [{ when: { user: 'a' }, amount: 1000, until: inDays(1) }];
    await start([budget(100, 'month', { per: ['user'], overrides })]);
    const news = await subscribe(['budget.exhausted']);
    await check(150, { user: 'a' }).expect(200);
    expect(await news()).toEqual([]);
    weir.clock.advance(DAY);
    expect(await news()).toMatchObject([{ quota: 100, used: 150, labels: { user: 'a' } }]);
  });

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
    expect(await news()).toEqual([]);
    for (const status of [200, 429]) await check(60).expect(status);
    expect(await news()).toMatchObject([{ type: 'refused', used: 60, cost: 60 }]);
  });

  it('come again after a reset or grant, and a refusal after a grant anywhere in its chain', async () => {
    await start(chain(10, 0));
    const news = await subscribe([...THRESHOLDS, 'budget.refused']);
    const afterRunningOut = async (cost: number) => {
      for (const status of [200, 429]) await check(cost).expect(status);
      return (await news()).map(({ limitName, type }) => `${limitName} ${type}`);
    };
    const all = ['included exhausted', 'included refused', 'included warning'];
    expect(await afterRunningOut(10)).toEqual(all);
    await weir.api.post(`/v1/tenants/${tenantId}/reset`, { limitName: 'included' }).expect(200);
    expect(await afterRunningOut(10)).toEqual(all);
    await grant('included', 10);
    expect(await afterRunningOut(10)).toEqual(all);
    await grant('credit', 5);
    expect(await afterRunningOut(5)).toEqual(['credit exhausted', 'credit warning', all[1]]);
  });

  it('reach a webhook that is added later', async () => {
    await start([budget(10)]);
    const first = await subscribe(THRESHOLDS);
    await check(8);
    expect(await first()).toMatchObject([{ type: 'warning' }]);
    const second = await subscribe(THRESHOLDS);
    expect(await second()).toMatchObject([{ type: 'warning' }]);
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

  const planOf = async (limits: object[]) =>
    (await weir.api.create('/v1/plans', { name: 'Plan', limits })).id;

  /** Imports keys onto a plan, and gives each some totals of this month, with no stamp. */
  async function addKeys(name: string, count: number, planId: string, used: object) {
    const rows = Array.from({ length: count }, (_, n) => ({
      name,
      key: `secret_${year}_${name}_${n}_of_some_length`,
    }));
    await weir.api.post(`/v1/keys/import?tenantId=${tenantId}&planId=${planId}`, rows).expect(200);
    await query(
      weir,
      `INSERT INTO budget_totals
       SELECT tenant_id, id, key || ':permits:month', $3::int8, value::int, 0, now(), now()
       FROM keys, json_each_text($4) WHERE tenant_id = $1 AND name = $2`,
      [tenantId, name, Date.parse(`${year}-02-01`), JSON.stringify(used)],
    );
  }

  it('find a chain that is 98% spent, behind 1,100 that are 9% spent', async () => {
    await start([]);
    const then = (rest: number) => [
      budget(90, 'month', { name: 'included', overflowTo: 'overage' }),
      budget(rest, 'month', { name: 'overage' }),
    ];
    await addKeys('Far', 1100, await planOf(then(910)), { included: 90 });
    const near = await weir.api.create('/v1/keys', { tenantId, name: 'Near', limits: then(2) });
    await weir.api.post('/v1/check', { key: near.secret, cost: 90 }).expect(200);
    const expected = [
      { ownerName: 'Near', limitName: 'included', chainRemaining: 2 },
      { ownerName: 'Far', used: 90, quota: 90, chainRemaining: 910 },
    ];
    expect(await outlook(2)).toMatchObject(expected);
    const { items } = await report(weir, { top: 100 }, '/v1/budgets');
    expect(items.filter((item) => item.tenantId === tenantId).slice(0, 2)).toMatchObject(expected);
  });

  it('follow calls, edits, scheduled plans and grants that expire, however many rank between', async () => {
    await start([]);
    await addKeys('Half', 600, await planOf([budget(100)]), { allowance: 50 });
    const withCredit = (amount: number) => [
      budget(amount, 'month', { overflowTo: 'credit' }),
      budget(0, 'lifetime', { name: 'credit' }),
    ];
    const planId = await planOf(withCredit(1000));
    const key = await weir.api.create('/v1/keys', { tenantId, name: 'One', planId });
    const path = `/v1/keys/${key.id}`;
    const topUp = (amount: number, fields = {}) =>
      weir.api
        .post(`${path}/grants`, {
          limitName: 'credit',
          amount,
          idempotencyKey: String(grants++),
          ...fields,
        })
        .expect(200);
    const steps: [() => unknown, string][] = [
      [() => weir.api.post('/v1/check', { key: key.secret, cost: 10 }).expect(200), 'Half'],
      [() => weir.api.patch(`/v1/plans/${planId}`, { limits: withCredit(11) }).expect(200), 'One'],
      [() => topUp(500, { expiresAt: inDays(1) }), 'Half'],
      [() => weir.clock.advance(DAY), 'One'],
      [() => topUp(500), 'Half'],
      [() => topUp(-500), 'One'],
      [() => weir.api.patch(path, { limits: [budget(2000)] }).expect(200), 'Half'],
      [() => weir.api.patch(path, { limits: [], planId: null }).expect(200), 'Half'],
      [() => weir.api.patch(path, { nextPlan: { planId, at: inDays(1) } }).expect(200), 'Half'],
      [() => weir.clock.advance(DAY), 'One'],
      [() => weir.api.patch(path, { status: 'revoked' }).expect(200), 'Half'],
    ];
    for (const [place, [step, fullest]] of steps.entries()) {
      await step();
      const inUse = (await outlook(2)).filter(({ used }) => used > 0);
      expect([place, inUse[0].ownerName]).toEqual([place, fullest]);
      await weir.app.get(Ledger).runBookJob('stamps');
    }
  });
});
