import { bucket } from '@weir/testing/limits';
import { embeddedStores, freshStores } from '@weir/testing/stores';
import { parse } from 'csv-parse/sync';
import supertest from 'supertest';
import { until } from '@weir/testing/until';
import { CallLogModule } from '../../src/books/call-log/call-log.module';
import { CheckCall } from '../../src/decisions/calls';
import { Decisions } from '../../src/decisions/decisions.service';
import { ExpiryCharges } from '../../src/decisions/expiry-charges.job';
import { Database } from '../../src/platform/postgres/database';
import { Ledger } from '../../src/sync/ledger.service';
import { startWeir, type Weir } from '../harness';
import { customerOf } from './customer';
import { chain } from './plans';

const DAY_MS = 86_400_000;

describe.each([
  ['servers', freshStores],
  ['the embedded stores', embeddedStores],
])('on %s', (_name, storesOf) => {
  let weir: Weir;
  beforeAll(async () => {
    weir = await startWeir({ stores: await storesOf() });
  });
  afterAll(() => weir.stop());

  const post = async (path: string, body: object, status = 200) =>
    (await weir.api.post(`/v1/${path}`, body).expect(status)).body;
  const read = async (path: string) => (await weir.api.get(`/v1/${path}`).expect(200)).body;
  const logOf = async (tenantId: string, query = '') =>
    (await read(`call-log?tenantId=${tenantId}&${query}`)).items.reverse();

  describe('the call log', () => {
    it('has each allowed call once, with what paid, and sums to the statement', async () => {
      const plan = await weir.api.create('/v1/plans', {
        name: 'Pro',
        limits: chain(),
        callLogDays: 2,
      });
      const { tenant } = await customerOf(weir, { planId: plan.id });
      const tenantId = tenant.id;
      const key = await weir.api.create('/v1/keys', { tenantId, name: '=Key' });
      const labels = { user: 'a', ip: '203.0.113.7' };
      await post('check/batch', { checks: [{ keyId: key.id, cost: 2, labels }], counts: [3] });
      const hold = await post('reservations', {
        tenantId,
        cost: 4,
        ttlMs: 60_000,
        idempotencyKey: 'job',
      });
      const freed = await post('reservations', { tenantId, ttlMs: 60_000 });
      expect((await logOf(tenantId)).map(({ cost }) => cost.permits)).toEqual([
        2,
        2,
        2,
        undefined,
        undefined,
      ]);
      await post(`reservations/${freed.reservationId}/release`, {});
      weir.clock.advance(1000);
      for (let time = 0; time < 2; time++)
        await post(`reservations/${hold.reservationId}/settle`, { cost: 6 });
      await post('check', { tenantId, cost: 99 }, 429);

      const log = await logOf(tenantId);
      expect(log).toHaveLength(5);
      expect(log[0]).toMatchObject({
        keyId: key.id,
        labels,
        paidBy: [{ name: 'included', meter: 'permits', amount: 2 }],
      });
      expect(log[4]).toEqual({
        at: weir.clock.now().toISOString(),
        tenantId,
        tenantName: (await read(`tenants/${tenantId}`)).name,
        keyId: null,
        keyName: null,
        labels: {},
        cost: { permits: 6 },
        paidBy: [
          { name: 'included', meter: 'permits', amount: 4 },
          { name: 'overage', meter: 'permits', amount: 2 },
        ],
        idempotencyKey: 'job',
      });
      expect((await read(`statements?tenantId=${tenantId}`)).items[0]).toMatchObject({
        allowed: 5,
        cost: { permits: 12 },
      });
      expect(await logOf(tenantId, 'label.user=a&period=current')).toHaveLength(3);
      const { nextCursor } = await read(`call-log?tenantId=${tenantId}&pageSize=3`);
      expect(await logOf(tenantId, `cursor=${nextCursor}`)).toEqual(log.slice(0, 2));

      const csv = await weir.api.get(`/v1/call-log?tenantId=${tenantId}&format=csv`).expect(200);
      expect(parse(csv.text, { columns: true, bom: true })).toMatchObject([
        ...Array(3).fill({ keyName: "'=Key", 'label.ip': labels.ip, 'paidBy.included': '2' }),
        { 'cost.permits': '0' },
        { idempotencyKey: 'job', 'cost.permits': '6', 'paidBy.overage': '2' },
      ]);

      const { url } = await weir.api.create(`/v1/tenants/${tenantId}/portal-links`, {});
      const portal = supertest.agent(weir.url);
      await portal
        .post('/v1/portal/open')
        .send({ token: url.split('#')[1] })
        .expect(200);
      expect((await portal.get('/v1/portal/call-log')).body.items.at(-1).labels).toEqual({
        user: 'a',
      });
      expect((await portal.get('/v1/portal/call-log?format=csv').expect(200)).text).not.toContain(
        labels.ip,
      );

      weir.clock.advance(2 * DAY_MS + 1);
      await weir.app.get(CallLogModule).trim();
      expect(await weir.app.get(Database).prisma.loggedCall.count()).toBe(0);
    });

    it('has nothing of other tenants, nor of a caller that left before its answer', async () => {
      const [logged, other] = [
        await customerOf(weir, { callLogDays: 1 }),
        await customerOf(weir, {}),
      ];
      for (const customer of [logged, other]) await customer.check();
      const calls = [2, 1].map((count) => new CheckCall({ tenantId: logged.tenant.id }, count));
      const decisions = weir.app.get(Decisions);
      await decisions.decide({ tenantId: null }, calls);
      expect(await logOf(logged.tenant.id)).toHaveLength(4);
      decisions.rollBackIfGone({ raw: { closed: true } }, calls);
      await until(async () => (await logOf(logged.tenant.id)).length === 1);
      expect(await logOf(other.tenant.id)).toEqual([]);
    });
  });

  describe('a reservation with onExpiry: "charge"', () => {
    async function expired(soFar: number, limits = chain(500, 4000)) {
      const customer = await customerOf(weir, { limits, callLogDays: 90 });
      const tenantId = customer.tenant.id;
      const reservation = {
        tenantId,
        cost: 4000,
        ttlMs: 1000,
        onExpiry: 'charge',
        labels: { model: 'a' },
      };
      const path = `reservations/${(await post('reservations', reservation)).reservationId}`;
      await post(`${path}/extend`, { ttlMs: 1000, cost: soFar });
      await weir.app.get(Ledger).sync();
      await weir.app.get(ExpiryCharges).run();
      expect((await customer.limits())[0]).toMatchObject({ used: 0, held: 500 });
      weir.clock.advance(1000);
      await post(`${path}/extend`, { ttlMs: 1000 }, 409);
      await Promise.all([1, 2].map(() => weir.app.get(ExpiryCharges).run()));
      return { ...customer, tenantId, hold: path };
    }

    it.each([
      ['settle', { cost: 650 }, '500/0/150', 650],
      ['settle', { cost: 300 }, '300/0/0', 300],
      ['settle', { cost: 900 }, '500/0/400', 900],
      ['settle', { cost: 650, labels: { model: 'b' } }, '500/0/150', 650],
      ['release', {}, '0/0/0', 0],
    ])('is charged its cost so far, which %s %j corrects once', async (verb, body, paid, cost) => {
      const { tenantId, hold, ...customer } = await expired(700);
      expect(await customer.paid()).toBe('500/0/200');
      for (let time = 0; time < 2; time++) await post(`${hold}/${verb}`, body);
      await post(`${hold}/settle`, { cost: 1 }, 409);
      expect(await customer.paid()).toBe(paid);

      const { totals } = await read(
        `usage?tenantId=${tenantId}&label.model=${body.labels?.model ?? 'a'}`,
      );
      expect(totals.cost.permits ?? 0).toBe(cost);
      expect((await read(`usage?tenantId=${tenantId}`)).totals).toMatchObject({
        allowed: 1,
        expired: 1,
      });
      const log = await logOf(tenantId);
      expect(log.reduce((sum, call) => sum + (call.cost.permits ?? 0), 0)).toBe(cost);
    });

    it('leaves its bucket charged after a release with keepBuckets', async () => {
      const limits = [...chain(500, 4000), bucket(5000, 1, DAY_MS / 24)];
      const { hold, ...customer } = await expired(700, limits);
      await post(`${hold}/release`, { keepBuckets: true });
      expect((await customer.limits()).map(({ remaining }) => remaining)).toEqual([
        500, 0, 4000, 4300,
      ]);
    });

    it('is corrected on the grant that admitted it, though that has expired', async () => {
      const customer = await customerOf(weir, { limits: chain(0, 4000), callLogDays: 90 });
      const tenantId = customer.tenant.id;
      const expiresAt = new Date(weir.clock.nowMs() + 2000).toISOString();
      await customer.grant(100, { expiresAt }).expect(200);
      const reservation = { tenantId, cost: 100, ttlMs: 1000, onExpiry: 'charge' };
      const hold = `reservations/${(await post('reservations', reservation)).reservationId}`;
      await post(`${hold}/extend`, { ttlMs: 1000, cost: 10 });
      weir.clock.advance(1000);
      await weir.app.get(Ledger).sync();
      await weir.app.get(ExpiryCharges).run();
      weir.clock.advance(1000);
      await post(`${hold}/settle`, { cost: 120 });
      expect((await customer.limits()).at(-1).used).toBe(20);
    });

    it("corrects the month that paid, and gives its bucket's permits back", async () => {
      weir.clock.set('2027-03-31T23:59:58Z');
      const limits = [...chain(500, 4000), bucket(5000, 1, DAY_MS / 24)];
      const { tenantId, hold, ...customer } = await expired(700, limits);
      weir.clock.set('2027-04-01T01:30:00Z');
      const statements = async () => (await read(`statements?tenantId=${tenantId}`)).items;
      await until(async () => (await statements())[1].final);
      await post(`${hold}/settle`, { cost: 650 });
      expect((await customer.limits()).map(({ remaining }) => remaining)).toEqual([
        500, 0, 4000, 4351,
      ]);
      expect(await statements()).toMatchObject([
        {
          cost: {},
          late: { cost: { permits: -50 }, budgets: [{ name: 'overage', charged: -50 }] },
        },
        { cost: { permits: 700 } },
      ]);
    });
  });

  it("reports a settlement under its own labels, and charges its reservation's balances", async () => {
    const limits = chain(10, 5, { per: ['model'] });
    const key = await weir.api.createKey({ limits, labels: { team: 'own' } });
    const hold = await post('reservations', {
      keyId: key.id,
      ttlMs: 1000,
      labels: { model: 'a', user: 'u' },
    });
    const settlement = { cost: 3, labels: { model: 'b', team: 'other' } };
    const { limits: after } = await post(`reservations/${hold.reservationId}/settle`, settlement);
    expect(after[0]).toMatchObject({ labels: { model: 'a' }, remaining: 7 });
    const query = `keyId=${key.id}&label.model=b&label.team=own&label.user=u`;
    expect((await read(`usage?${query}`)).totals.cost).toEqual({ permits: 3 });
    expect((await read(`budgets?tenantId=${key.tenantId}`)).items[0].labels).toEqual({
      model: 'a',
    });
  });
});
