import { budget, bucket } from '@weir/testing/limits';
import { parse } from 'csv-parse/sync';
import { startWeir, type Weir } from '../harness';
import { compact, report } from './deltas';

const MINUTE = 60_000;
const DAY = 86_400_000;

let weir: Weir;
beforeAll(async () => (weir = await startWeir()));
afterAll(() => weir.stop());

const call = (key: { id: string }, times = 1, fields = {}) =>
  weir.api
    .post('/v1/check/batch', { checks: Array(times).fill({ keyId: key.id, ...fields }) })
    .expect(200);

/** The report, which must be the same before and after compaction. */
async function steadyReport(parameters: object, path?: string) {
  const figures = ({ totals, groups, items }) => ({ totals, groups, items });
  const before = await report(weir, parameters, path);
  weir.clock.advance(20 * MINUTE);
  await compact(weir);
  expect(figures(await report(weir, parameters, path))).toEqual(figures(before));
  return before;
}

const csvOf = async (parameters: object) => {
  const response = await weir.api.get('/v1/usage').query({ ...parameters, format: 'csv' });
  expect(response.type).toBe('text/csv');
  return parse(response.text, { columns: true, bom: true });
};

describe('GET /v1/usage', () => {
  it('is all zeros, with every slot, before any call', async () => {
    const usage = await report(weir, { groupBy: 'key' });
    expect(usage).toMatchObject({
      from: '2027-01-14T12:00:00.000Z',
      to: '2027-01-15T12:01:00.000Z',
      interval: 'hour',
      timeZone: 'UTC',
      groups: [],
    });
    expect(usage.totals).toEqual({ allowed: 0, rejected: 0, rejectedBy: {}, cost: {} });
    expect(usage.series).toHaveLength(25);
    expect((await report(weir, { period: 'previous' })).from).toBe('2026-12-01T00:00:00.000Z');
  });

  it('has a call made just now, and a raised budget admits exactly the difference', async () => {
    const key = await weir.api.createKey({ limits: [budget(10)] });
    await call(key, 50);
    expect((await report(weir, { keyId: key.id })).totals).toEqual({
      allowed: 10,
      rejected: 40,
      rejectedBy: { budget_exhausted: 40 },
      cost: { permits: 10 },
    });
    await weir.api.patch(`/v1/keys/${key.id}`, { limits: [budget(20)] }).expect(200);
    await call(key, 50);
    const { totals } = await steadyReport({ keyId: key.id });
    expect(totals).toMatchObject({ allowed: 20, rejected: 80 });
  });

  it('keeps every digit of large sums', async () => {
    const key = await weir.api.createKey();
    await call(key, 11, { cost: { tokens: 999_999_999_999_999, constructor: 100_000_001 } });
    for (const format of ['json', 'csv']) {
      const { text } = await weir.api.get('/v1/usage').query({ keyId: key.id, format });
      expect(text).toMatch(/[:,]10999999999999989\b/);
    }
    expect((await steadyReport({ keyId: key.id })).totals.cost.constructor).toBe(1_100_000_011);
  });

  it('leaves holds out of cost, and counts a charge as no call', async () => {
    const key = await weir.api.createKey();
    const hold = { keyId: key.id, cost: { tokens: 30 }, ttlMs: MINUTE };
    const { reservationId } = (await weir.api.post('/v1/reservations', hold)).body;
    expect((await report(weir, { keyId: key.id })).totals.cost).toEqual({});
    await weir.api.post(`/v1/reservations/${reservationId}/settle`, { cost: { tokens: 20 } });
    await weir.api.post('/v1/charges', { keyId: key.id, cost: { tokens: 5 } }).expect(200);
    const { totals } = await steadyReport({ keyId: key.id });
    expect(totals).toMatchObject({ allowed: 1, cost: { permits: 1, tokens: 25 } });
  });

  it('groups by the plan as it was, by limit and by code, and outlives a key', async () => {
    const small = await weir.api.create('/v1/plans', {
      name: 'Small',
      limits: [bucket(2, 1, DAY)],
    });
    const large = await weir.api.create('/v1/plans', { name: 'Large' });
    const key = await weir.api.createKey(
      { name: 'Mover', planId: small.id },
      { limits: [budget(6)] },
    );
    await call(key, 5);
    await weir.api.patch(`/v1/keys/${key.id}`, { planId: large.id });
    await call(key, 6);
    await weir.api.delete(`/v1/keys/${key.id}`).expect(204);

    const grouped = async (groupBy: string, more = {}) =>
      (await steadyReport({ keyId: key.id, groupBy, ...more })).groups.map((group) => [
        group.name,
        group.allowed,
        group.rejected,
      ]);
    expect(await grouped('key')).toEqual([['Mover', 6, 5]]);
    expect(await grouped('plan')).toEqual([
      ['Large', 4, 2],
      ['Small', 2, 3],
    ]);
    expect(await grouped('plan', { sort: 'rejected', top: 1 })).toEqual([['Small', 2, 3]]);
    expect(await grouped('limit')).toEqual([
      [null, 6, 0],
      ['rate', 0, 3],
      ['tenant.allowance', 0, 2],
    ]);
    expect(await grouped('code', { planId: small.id })).toEqual([
      ['rate_limited', 0, 3],
      ['ok', 2, 0],
    ]);
  });

  it('counts a call over two shadow limits once, and once for each limit', async () => {
    const shadow = { mode: 'shadow' };
    const key = await weir.api.createKey({
      limits: [bucket(2, 1, DAY, shadow), budget(3, 'month', shadow)],
    });
    await call(key, 5);
    const { totals, groups } = await steadyReport({ keyId: key.id, groupBy: 'limit' });
    expect(totals).toMatchObject({
      allowed: 5,
      rejected: 0,
      shadowRejected: 3,
      cost: { permits: 5 },
    });
    expect(groups.map((group) => [group.id, group.shadowRejected])).toEqual([
      [null, undefined],
      ['allowance', 2],
      ['rate', 3],
    ]);
  });

  it('writes CSV with names, in which text stays text', async () => {
    const name = '=HYPERLINK("x");+1,\n"é"';
    const key = await weir.api.createKey({ name, limits: [budget(2)] }, { name: ' @team' });
    await call(key, 3);
    expect(await csvOf({ tenantId: key.tenantId, groupBy: 'key' })).toMatchObject([
      {
        keyId: key.id,
        keyName: `'${name}`,
        tenantId: key.tenantId,
        tenantName: "' @team",
        allowed: '2',
        'rejectedBy.budget_exhausted': '1',
        'cost.permits': '2',
      },
    ]);
    expect((await csvOf({ keyId: key.id })).at(-1)).toMatchObject({ allowed: '2', rejected: '1' });
  });

  it('gives groups their external ids, and groups by two dimensions', async () => {
    const plan = await weir.api.create('/v1/plans', { name: 'Pro', externalId: 'pro' });
    const key = await weir.api.createKey(
      { name: 'Web', externalId: 'web', planId: plan.id },
      { name: 'Acme', externalId: 'cus_1' },
    );
    const { tenantId } = key;
    await call(key, 2);
    const groupBy = async (groupBy: string) => (await report(weir, { tenantId, groupBy })).groups;
    expect(await groupBy('tenant')).toMatchObject([{ externalId: 'cus_1' }]);
    expect(await groupBy('plan')).toMatchObject([{ externalId: 'pro' }]);
    expect(await groupBy('key,plan')).toMatchObject([
      {
        id: key.id,
        ids: [key.id, plan.id],
        names: ['Web', 'Pro'],
        externalId: 'web',
        tenantExternalId: 'cus_1',
        allowed: 2,
      },
    ]);
    expect(await csvOf({ tenantId, groupBy: 'plan,key' })).toMatchObject([
      { planName: 'Pro', planExternalId: 'pro', keyExternalId: 'web', tenantExternalId: 'cus_1' },
    ]);
  });

  it("shows a tenant's viewer only that tenant", async () => {
    const [own, other] = [await weir.api.createKey(), await weir.api.createKey()];
    const plan = await weir.api.create('/v1/plans', { name: 'Private', tenantId: other.tenantId });
    await call(own, 2);
    await call(other, 3);
    const token = { name: 'Viewer', role: 'viewer', tenantId: own.tenantId };
    const viewer = weir.api.as((await weir.api.create('/v1/access-tokens', token)).secret);
    expect((await viewer.get('/v1/usage?groupBy=tenant')).body).toMatchObject({
      totals: { allowed: 2 },
      groups: [{ id: own.tenantId }],
    });
    expect((await viewer.get('/v1/usage/refusals')).body.items).toEqual([]);
    expect((await viewer.get('/v1/budgets')).body.items).toEqual([]);
    for (const filter of [{ tenantId: other.tenantId }, { keyId: other.id }, { planId: plan.id }]) {
      await viewer.get('/v1/usage').query(filter).expect(404);
      await viewer.get('/v1/usage/refusals').query(filter).expect(404);
    }
  });

  it.each([
    ['from=2027-01-02T00:00:00Z&to=2027-01-01T00:00:00Z', 'from'],
    ['from=2999-01-01T00:00:00Z', 'from'],
    ['from=yesterday', 'from'],
    ['period=current&to=2027-01-01T00:00:00Z', 'period'],
    ['from=2026-01-01T00:00:00Z&interval=minute', 'interval'],
    ['from=1970-01-01T00:00:00Z&to=9000-01-01T00:00:00Z', 'interval'],
    ['timeZone=Mars/Olympus', 'timeZone'],
    ['groupby=key', 'groupby'],
    ['groupBy=key,plan,code,tenant', 'groupBy'],
    ['groupBy=key,plan,key', 'groupBy'],
    ['dollars=true', 'dollars'],
    ['groupBy=key,key', 'groupBy'],
    ['groupBy=label.', 'groupBy'],
    ["groupBy=label.a'b", 'groupBy'],
    ['sort=cost', 'sort'],
    ['period=2027-13', 'period'],
    ['label.user=', 'label.user'],
    ['label.user=a&label.user=b', 'label.user'],
    ['label.user=%00', 'label.user'],
    ['label.9=a', 'label.9'],
    ['shadow=perhaps', 'shadow'],
    ['fromPlanVersion=2', 'fromPlanVersion'],
  ])('refuses %s, naming %s', async (parameters, path) => {
    const { body } = await weir.api.get(`/v1/usage?${parameters}`).expect(400);
    expect(body.errors[0].path).toBe(path);
  });
});

describe('GET /v1/usage/refusals', () => {
  it('tells the limit, its owner and the plan version', async () => {
    weir.clock.set('2027-01-20T14:03:00Z');
    const plan = await weir.api.create('/v1/plans', { name: 'Basic', limits: [budget(1)] });
    const key = await weir.api.createKey({ planId: plan.id });
    await call(key, 3);
    weir.clock.advance(7000);
    await call(key, 1);
    await weir.api.patch(`/v1/plans/${plan.id}`, { limits: [budget(2)] });
    await call(key, 3);
    await call(key, 1, { scope: 'write' });

    const { items } = await steadyReport({ keyId: key.id }, '/v1/usage/refusals');
    const byBudget = {
      code: 'budget_exhausted',
      limitName: 'allowance',
      owner: 'key',
      planName: 'Basic',
    };
    const times = { firstAt: '2027-01-20T14:03:00.000Z', lastAt: '2027-01-20T14:03:07.000Z' };
    expect(items).toMatchObject([
      { ...byBudget, ...times, planVersion: 1, count: 3, shadow: false },
      { ...byBudget, planVersion: 2, count: 2 },
      { code: 'scope_missing', limitName: null, owner: null, count: 1 },
    ]);
  });
});

describe('GET /v1/budgets', () => {
  it('lists the fullest first, with when they run out at their pace', async () => {
    weir.clock.set('2027-02-01T00:00:00Z');
    const plan = await weir.api.create('/v1/plans', { name: 'Monthly', limits: [budget(100)] });
    const fast = await weir.api.createKey(
      { name: 'Fast', planId: plan.id },
      { limits: [budget(100_000)] },
    );
    const { tenantId } = fast;
    const keyWith = (name: string, limit: object) =>
      weir.api.create('/v1/keys', { tenantId, name, planId: plan.id, limits: [limit] });
    await call(await keyWith('Spent', budget(5, 'lifetime')), 9);
    await call(await keyWith('Shadow', budget(1, 'month', { mode: 'shadow' })), 2);
    await call(fast, 40);
    const grant = { limitName: 'allowance', amount: 20, idempotencyKey: 'top-up' };
    await weir.api.post(`/v1/keys/${fast.id}/grants`, grant).expect(200);
    await report(weir, { tenantId }, '/v1/budgets');

    weir.clock.advance(2 * DAY);
    const resetsAt = '2027-03-01T00:00:00.000Z';
    expect((await report(weir, { tenantId }, '/v1/budgets')).items).toMatchObject([
      { ownerName: 'Spent', used: 5, quota: 5, resetsAt: null, runsOutAt: null },
      { ownerName: 'Fast', used: 40, quota: 120, resetsAt, runsOutAt: '2027-02-07T00:00:00.000Z' },
      { owner: 'tenant', used: 47, quota: 100_000, runsOutAt: null },
    ]);
  });
});

describe('billing months', () => {
  const usedBy = async (key) =>
    (await weir.api.get(`/v1/keys/${key.id}/balance`)).body.limits[0].used;
  const billed = async (key, period: string) =>
    (await report(weir, { keyId: key.id, period })).totals.cost.permits;

  it("follows a tenant's days through daylight saving", async () => {
    const key = await weir.api.createKey({}, { timeZone: 'America/New_York' });
    for (const time of ['14T04:59:59', '14T05:00:00', '15T03:59:59', '15T04:00:00']) {
      weir.clock.set(`2027-03-${time}Z`);
      await call(key);
    }
    const range = { keyId: key.id, from: '2027-03-13T05:00:00Z', interval: 'day' };
    const days = async (more = {}) =>
      (await report(weir, { ...range, ...more })).series.map((day) => [
        day.start.slice(8, 13),
        day.allowed,
      ]);
    expect(await days()).toEqual([
      ['13T05', 1],
      ['14T05', 2],
      ['15T04', 1],
    ]);
    expect(await days({ timeZone: 'UTC' })).toEqual([
      ['13T00', 0],
      ['14T00', 2],
      ['15T00', 2],
    ]);
  });

  it('takes a month by the one that it starts in', async () => {
    const spanOf = async ({ tenantId }, period: string) => {
      const { from, to, totals } = await report(weir, { tenantId, period });
      return [from.slice(0, 16), to.slice(0, 16), totals.allowed];
    };
    weir.clock.set('2027-03-20T00:00:00Z');
    const midMonth = await weir.api.createKey({}, { billingDay: 15 });
    const east = await weir.api.createKey({}, { timeZone: 'Pacific/Auckland' });
    const moved = await weir.api.createKey();
    await weir.api.patch(`/v1/tenants/${moved.tenantId}`, { billingDay: 15 }).expect(200);
    await call(midMonth, 2);

    expect(await spanOf(midMonth, '2027-03')).toEqual(['2027-03-15T00:00', '2027-04-15T00:00', 2]);
    expect(await spanOf(midMonth, '2027-02')).toEqual(['2027-02-15T00:00', '2027-03-15T00:00', 0]);
    expect(await spanOf(east, '2027-03')).toEqual(['2027-02-28T11:00', '2027-03-31T11:00', 0]);
    expect(await spanOf(moved, '2027-04')).toEqual(['2027-04-01T00:00', '2027-05-15T00:00', 0]);
    expect(await spanOf(moved, '1970-01')).toEqual(['1970-01-01T00:00', '1970-02-01T00:00', 0]);
  });

  it("equals the budget's own figures, long after a change of time zone", async () => {
    weir.clock.set('2027-04-15T00:00:00Z');
    const zone = { timeZone: 'Asia/Kathmandu', billingDay: 15 };
    const key = await weir.api.createKey({ limits: [budget(1000)] }, zone);
    await call(key, 1);
    await weir.api.patch(`/v1/tenants/${key.tenantId}`, {
      timeZone: 'America/Los_Angeles',
      billingDay: 20,
    });
    weir.clock.set('2027-05-14T18:14:59Z');
    await call(key, 2);
    expect([await usedBy(key), await billed(key, 'current')]).toEqual([3, 3]);
    weir.clock.advance(1000);
    await call(key, 4);
    expect([await usedBy(key), await billed(key, 'current')]).toEqual([4, 4]);
    expect(await billed(key, 'previous')).toBe(3);

    weir.clock.set('2027-06-20T06:59:00Z');
    await compact(weir);
    expect(await billed(key, 'previous')).toBe(4);
    weir.clock.advance(60 * DAY);
    await compact(weir);
    const april = { keyId: key.id, from: '2027-04-14T18:15:00Z', to: '2027-05-14T18:15:00Z' };
    expect(await report(weir, april)).toMatchObject({
      to: '2027-05-14T18:15:00.000Z',
      totals: { allowed: 3 },
    });
  });
});
