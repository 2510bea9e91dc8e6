import { budget } from '@weir/testing/limits';
import { embeddedStores, freshStores } from '@weir/testing/stores';
import { Closing } from '../../src/books/statements/closing.service';
import { startWeir, type Weir } from '../harness';
import { compact, insertDeltas, query, report } from '../usage/deltas';
import { fold } from '../usage/facts';
import { chain } from './plans';

describe.each([
  ['servers', freshStores],
  ['embedded', embeddedStores],
])('statements, %s', (_, stores) => {
  let weir: Weir;
  let year = 2027;
  beforeAll(async () => (weir = await startWeir({ stores: await stores() })));
  afterAll(() => weir.stop());
  beforeEach(() => {
    year += 1;
    goTo('01-15T12:00');
  });

  const at = (time: string) => `${year}-${time}:00.000Z`;
  const goTo = (time: string) => weir.clock.set(at(time));
  const newTenant = async (fields = {}) =>
    (await weir.api.create('/v1/tenants', { name: 'Acme', limits: chain(), ...fields })).id;
  const list = async (parameters: object) =>
    (await report(weir, parameters, '/v1/statements')).items;
  const charge = (tenantId: string, cost: unknown) =>
    weir.api.post('/v1/charges', { tenantId, cost }).expect(200);
  const paid = (...amounts: number[]) =>
    ['included', 'credit', 'overage'].map((name, place) => ({
      name,
      meter: 'permits',
      charged: amounts[place],
    }));

  /** Answers what was queued. The address is refused as private, so nothing is sent. */
  async function subscribe(tenantId: string) {
    const hook = { url: 'http://127.0.0.1:9/', events: ['period.closed'], tenantId };
    const { id } = await weir.api.create('/v1/webhooks', hook);
    return async () =>
      (await weir.api.get(`/v1/webhooks/${id}/deliveries`)).body.items.map((d) => d.payload.data);
  }

  it('say what each budget paid, turn final after an hour, and are announced once', async () => {
    const shadow = budget(1, 'month', { name: 'trial', mode: 'shadow' });
    const tenantId = await newTenant({ externalId: 'cus_1', limits: [...chain(), shadow] });
    const announced = await subscribe(tenantId);
    const key = await weir.api.create('/v1/keys', { tenantId, name: 'K', limits: [budget(99)] });
    const grant = { limitName: 'credit', amount: 4, idempotencyKey: 'g' };
    await weir.api.post(`/v1/tenants/${tenantId}/grants`, grant).expect(200);
    for (const cost of [8, 8, 4, 3]) await weir.api.post('/v1/check', { key: key.secret, cost });
    await weir.api.post(`/v1/tenants/${tenantId}/reset`, { limitName: 'included' }).expect(200);
    await weir.api.post('/v1/check', { tenantId, cost: 2 }).expect(200);
    const january = {
      ...{ tenantId, externalId: 'cus_1', name: 'Acme' },
      ...{ from: at('01-01T00:00'), to: at('02-01T00:00'), final: false, plans: [] },
      ...{ allowed: 4, rejected: 1, cost: { permits: 21 }, budgets: paid(12, 4, 5) },
    };
    expect(await list({ tenantId })).toEqual([january]);
    for (const time of ['01-15T12:02', '01-15T12:20', '02-01T00:59']) {
      goTo(time);
      await compact(weir);
      expect(await list({ tenantId, period: `${year}-01` })).toEqual([january]);
    }
    expect(await announced()).toEqual([]);

    goTo('02-01T01:00');
    const final = { ...january, final: true };
    const readers = [1, 2, 3].map(() => list({ tenantId, period: 'previous' }));
    expect(await Promise.all(readers)).toEqual([[final], [final], [final]]);
    await weir.api.patch(`/v1/tenants/${tenantId}`, { name: 'Renamed', limits: [] }).expect(200);
    expect(await list({ tenantId })).toMatchObject([
      { name: 'Renamed', budgets: paid(0, 0, 0) },
      final,
    ]);
    expect(await announced()).toEqual([final]);
  });

  it('put what arrives after a month is final in the next one, once', async () => {
    const tenantId = await newTenant();
    await charge(tenantId, 3);
    goTo('02-02T00:00');
    const [, january] = await list({ tenantId });
    const term = { name: 'included', meter: 'permits', mode: 'enforce' };
    const postings = [{ owner: 'tenant', term, each: 2 }] as never;
    const atMs = Date.parse(at('01-31T23:00'));
    await fold(weir, [{ atMs, tenantId, isCall: false, cost: { permits: 2 }, postings }]);

    const late = { cost: { permits: 2 }, budgets: paid(2).slice(0, 1) };
    expect(await list({ tenantId })).toMatchObject([{ cost: {}, late }, january]);
    goTo('04-02T00:00');
    expect((await list({ tenantId })).map((month) => [month.final, month.late])).toEqual([
      [false, undefined],
      [true, undefined],
      [true, late],
      [true, undefined],
    ]);
    expect(january.cost).toEqual({ permits: 3 });
    const usage = await report(weir, { tenantId, period: `${year}-01` });
    expect(usage.totals.cost).toEqual({ permits: 5 });
  });

  it('claim no budgets for months without sums, and announce no earlier month', async () => {
    const tenantId = await newTenant();
    const announced = await subscribe(tenantId);
    const closing = weir.app.get(Closing);
    const { sinceMs } = closing;
    closing.sinceMs = Date.parse(at('02-10T00:00'));
    await insertDeltas(weir, [{ tenantId, atMs: Date.parse(at('04-01T00:10')) }]);
    goTo('05-02T00:00');
    const months = await list({ tenantId });
    closing.sinceMs = sinceMs;
    const none = paid(0, 0, 0);
    expect(months.map(({ budgets }) => budgets)).toEqual([none, null, none, null, null]);
    expect(await announced()).toEqual(months.slice(1, 4));
  });

  it("follow each tenant's calendar, page by page, and end with a deleted tenant", async () => {
    const tenantId = await newTenant({ billingDay: 15, timeZone: 'Asia/Tokyo', externalId: 'c' });
    const announced = await subscribe(null as never);
    goTo('02-20T00:00');
    await charge(tenantId, 1);
    await weir.api.delete(`/v1/tenants/${tenantId}`).expect(204);
    goTo('06-01T00:00');
    const months = await list({ tenantId });
    expect(months).toMatchObject([
      { externalId: 'c', from: at('02-14T15:00'), cost: { permits: 1 }, final: true },
      { externalId: 'c', from: at('01-14T15:00'), to: at('02-14T15:00') },
    ]);
    expect(await list({ tenantId, period: `${year}-01` })).toEqual([months[1]]);
    expect(await list({ tenantId, period: 'current' })).toEqual([]);
    expect((await announced()).filter((month) => month.tenantId === tenantId)).toEqual(months);
    await query(weir, 'DELETE FROM webhooks');

    const first = await report(weir, { pageSize: 1 }, '/v1/statements');
    const next = await list({ pageSize: 2, cursor: first.nextCursor });
    expect([...first.items, ...next]).toEqual(await list({ pageSize: 3 }));
    expect(next[0]).toEqual(months[1]);
    await weir.api.get('/v1/statements?cursor=x').expect(400);
    await weir.api.get('/v1/statements?period=2027-13').expect(400);
    await weir.api.get('/v1/statements?tenantId=none').expect(404);
  });

  it('go on for a deleted tenant while costs still come', async () => {
    const tenantId = await newTenant({ externalId: 'gone' });
    const announced = await subscribe(null as never);
    goTo('01-31T23:00');
    const hold = { tenantId, cost: 4, ttlMs: 60_000 };
    const { reservationId } = (await weir.api.post('/v1/reservations', hold).expect(200)).body;
    await weir.api.delete(`/v1/tenants/${tenantId}`).expect(204);
    goTo('02-01T02:00');
    expect(await list({ tenantId })).toMatchObject([{ final: true, cost: {} }]);

    await weir.api.post(`/v1/reservations/${reservationId}/settle`, { cost: 7 }).expect(200);
    const february = { externalId: 'gone', from: at('02-01T00:00'), cost: { permits: 7 } };
    expect(await list({ tenantId })).toMatchObject([{ ...february, final: false }, {}]);
    goTo('05-02T00:00');
    expect(await list({ tenantId })).toMatchObject([{ ...february, final: true }, {}]);

    const atMs = Date.parse(at('01-31T22:00'));
    await fold(weir, [{ atMs, tenantId, isCall: false, cost: { permits: 2 } }]);
    const months = await list({ tenantId });
    expect(months).toMatchObject([{ final: true, late: { cost: { permits: 2 } } }, february, {}]);
    expect((await announced()).filter((month) => month.tenantId === tenantId)).toEqual(months);
    await query(weir, 'DELETE FROM webhooks');
  });

  it("close for the others when one tenant's month cannot", async () => {
    const [broken, sound] = [await newTenant(), await newTenant()];
    await query(weir, `INSERT INTO statements VALUES ($1, $2, $2, 'In the way', NULL, $3)`, [
      broken,
      at('01-01T00:00'),
      { allowed: '0', rejected: '0', sums: [], late: [] },
    ]);
    goTo('03-02T00:00');
    await weir.app.get(Closing).close(weir.clock.now(), [broken, sound]);
    const { rows } = await query(weir, 'SELECT FROM statements WHERE tenant_id = $1', [sound]);
    expect(rows).toHaveLength(2);
    await query(weir, 'DELETE FROM statements WHERE tenant_id = $1', [broken]);
  });

  it('keep every digit of what a budget paid, when many large costs come as one', async () => {
    const tenantId = await newTenant();
    const each = 999_999_999_999_999;
    const term = { name: 'overage', meter: 'permits', mode: 'enforce' };
    const postings = [{ owner: 'tenant', term, each }] as never;
    await fold(weir, [{ tenantId, count: 11, cost: { permits: each }, postings }]);
    const { text } = await weir.api.get(`/v1/statements?tenantId=${tenantId}`);
    expect(text).toContain('"cost":{"permits":10999999999999989}');
    expect(text).toContain('"charged":10999999999999989');
  });

  it('keep every digit, and names as text, in JSON and CSV', async () => {
    const tenantId = await newTenant({ name: '=1+1, "Ltd"' });
    for (let count = 0; count < 11; count++) await charge(tenantId, { bytes: 999_999_999_999_999 });
    await charge(tenantId, 12);
    goTo('02-02T00:00');
    const path = `/v1/statements?tenantId=${tenantId}&period=previous`;
    expect((await weir.api.get(path)).text).toContain('"bytes":10999999999999989');
    expect((await weir.api.get(`${path}&format=csv`)).text.split('\r\n')).toEqual([
      '\uFEFFtenantId,externalId,name,from,to,final,allowed,rejected,cost.bytes,cost.permits,' +
        'budgets.credit.permits,budgets.included.permits,budgets.overage.permits',
      `${tenantId},,"'=1+1, ""Ltd""",${at('01-01T00:00')},${at('02-01T00:00')},true,0,0,` +
        '10999999999999989,12,0,10,2',
      '',
    ]);
  });
});
