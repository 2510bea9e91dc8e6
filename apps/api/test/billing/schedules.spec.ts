import { budget } from '@weir/testing/limits';
import { TakeoverJob } from '../../src/manage/plans/takeover.job';
import { Database } from '../../src/platform/postgres/database';
import { startWeir, type Weir } from '../harness';
import { customerOf } from './customer';
import { chain } from './plans';

let weir: Weir;
beforeAll(async () => (weir = await startWeir()));
afterAll(() => weir.stop());

const planOf = (limits: object[], fields = {}) =>
  weir.api.create('/v1/plans', { name: 'Plan', limits, ...fields });
const read = async (path: string) => (await weir.api.get(path).expect(200)).body;
const soon = () => new Date(weir.clock.nowMs() + 1000).toISOString();

describe('a calendar', () => {
  it('shows as pending, and joins a short first month to the next', async () => {
    weir.clock.set('2027-01-20T12:00:00Z');
    const customer = await customerOf(weir, { limits: [budget(10)] });
    const period = async (name: string) => {
      const { from, to, totals } = await read(
        `/v1/usage?tenantId=${customer.tenant.id}&period=${name}`,
      );
      return [from, to, totals.cost.permits];
    };
    await customer.check(4);
    const { calendarFrom } = await customer.edit({ timeZone: 'America/New_York' });
    expect(calendarFrom).toBe('2027-02-01T00:00:00.000Z');

    weir.clock.set('2027-02-01T01:00:00Z');
    expect(await customer.get()).not.toHaveProperty('calendarFrom');
    await customer.check(10);
    weir.clock.set('2027-02-01T06:00:00Z');
    expect((await customer.check()).allowed).toBe(false);
    const january = ['2027-01-01T00:00:00.000Z', '2027-02-01T00:00:00.000Z', 4];
    expect([await period('previous'), await period('2027-01')]).toEqual([january, january]);
    weir.clock.set('2027-03-02T00:00:00Z');
    expect(await period('2027-02')).toEqual([
      '2027-02-01T00:00:00.000Z',
      '2027-03-01T05:00:00.000Z',
      10,
    ]);
  });

  it('is pending no more when it is changed back', async () => {
    const customer = await customerOf(weir, { billingDay: 15 });
    expect((await customer.edit({ billingDay: 20 })).calendarFrom).toBe('2027-03-15T00:00:00.000Z');
    expect(await customer.edit({ billingDay: 15 })).not.toHaveProperty('calendarFrom');
    expect(await read(`/v1/usage?tenantId=${customer.tenant.id}&period=2027-01`)).toMatchObject({
      from: '2027-01-15T00:00:00.000Z',
      to: '2027-02-15T00:00:00.000Z',
    });
  });
});

describe('a next plan', () => {
  let pro;
  let free;
  beforeEach(async () => {
    pro = await planOf([budget(100)]);
    free = await planOf([budget(10)], { name: 'Free' });
  });

  it('takes over when the billing month ends, and storing that changes no answer', async () => {
    weir.clock.set('2027-04-10T00:00:00Z');
    const customer = await customerOf(weir, { planId: pro.id, billingDay: 15 });
    const at = '2027-04-15T00:00:00.000Z';
    const scheduled = await customer.edit({ nextPlan: { planId: free.id } });
    expect(scheduled).toMatchObject({
      planId: pro.id,
      nextPlan: { planId: free.id, at },
      nextPlanName: 'Free',
    });
    expect(await customer.edit({ planId: pro.id, nextPlan: { planId: free.id } })).toEqual(
      scheduled,
    );
    weir.clock.set('2027-04-14T23:59:59.999Z');
    expect((await customer.check(60)).limits[0].remaining).toBe(40);

    weir.clock.set(at);
    expect((await customer.check(3)).limits[0].remaining).toBe(7);
    const answers = async () => [
      await customer.get(),
      await customer.limits(),
      (await read(`/v1/tenants?planId=${pro.id}`)).items.length,
      (await read(`/v1/tenants?planId=${free.id}`)).items.length,
      (await read(`/v1/plans/${pro.id}`)).tenantCount,
      (await read(`/v1/plans/${free.id}`)).tenantCount,
    ];
    const before = await answers();
    expect(before).toMatchObject([
      { planId: free.id, planName: 'Free' },
      [{ used: 3 }],
      0,
      1,
      0,
      1,
    ]);
    expect(before[0]).not.toHaveProperty('nextPlan');
    await weir.api.delete(`/v1/plans/${free.id}`).expect(409);

    await weir.app.get(TakeoverJob).run();
    const where = { id: customer.tenant.id };
    const row = await weir.app.get(Database).prisma.tenant.findFirst({ where });
    expect([row.planId, row.nextPlanId]).toEqual([free.id, null]);
    expect(await answers()).toEqual(before);
    await weir.api.delete(`/v1/plans/${pro.id}`).expect(204);
    expect((await customer.check()).limits[0].remaining).toBe(6);
  });

  it('takes over a key as it stands by then, and an edit starts from it', async () => {
    const key = await weir.api.createKey({
      planId: pro.id,
      nextPlan: { planId: free.id, at: soon() },
    });
    const quota = async () =>
      (await weir.api.post('/v1/check', { key: key.secret })).body.limits[0].quota;
    expect(await quota()).toBe(100);
    await weir.api.patch(`/v1/plans/${free.id}`, { limits: [budget(20)] }).expect(200);
    weir.clock.advance(1000);
    expect(await quota()).toBe(20);
    await weir.api.patch(`/v1/keys/${key.id}`, { planId: pro.id, version: 1 }).expect(409);
    const { body } = await weir.api.patch(`/v1/keys/${key.id}`, {
      nextPlan: null,
      name: 'New',
      version: 2,
    });
    expect([body.planId, body.version, await quota()]).toEqual([free.id, 3, 20]);
  });

  it('is cancelled by null or a new planId, and takes over at once at a past time', async () => {
    const customer = await customerOf(weir, {});
    for (const edit of [{ nextPlan: null }, { planId: pro.id }]) {
      await customer.edit({ nextPlan: { planId: free.id } });
      expect(await customer.edit({ metadata: edit })).toHaveProperty('nextPlan');
      expect(await customer.edit(edit)).not.toHaveProperty('nextPlan');
    }
    const late = await customer.edit({ nextPlan: { planId: free.id, at: '2020-01-01T00:00:00Z' } });
    expect([late.planId, late.nextPlan]).toEqual([free.id, undefined]);
  });

  it('counts as in use for deletion, editing rights and chains', async () => {
    const customer = await customerOf(weir, {
      planId: (await planOf(chain())).id,
      limits: [chain()[0]],
    });
    const tenantId = customer.tenant.id;
    const schedule = (plan) => weir.api.patch(customer.path, { nextPlan: { planId: plan.id } });
    expect((await schedule(free).expect(400)).body.errors[0].path).toBe('nextPlan');
    const foreign = await planOf(chain(), { tenantId: (await customerOf(weir, {})).tenant.id });
    expect((await schedule(foreign).expect(400)).body.errors[0].path).toBe('nextPlan.planId');

    const own = await planOf(chain(), { tenantId });
    await schedule(own).expect(200);
    const path = `/v1/plans/${own.id}`;
    const token = await weir.api.create('/v1/access-tokens', {
      name: 'Admin',
      role: 'admin',
      tenantId,
    });
    await weir.api
      .as(token.secret)
      .patch(path, { limits: chain(999) })
      .expect(403);
    await weir.api.patch(path, { limits: [] }).expect(400);
    expect((await weir.api.delete(path).expect(409)).body.code).toBe('plan_in_use');
  });

  it('is applied from a file, and stays when the file is silent', async () => {
    const plans = ['big', 'small'].map((name) => ({ externalId: name, name, limits: [] }));
    const apply = async (fields: object) => {
      const tenants = [{ externalId: 'filed', name: 'Filed', ...fields }];
      return (await weir.api.post('/v1/apply', { plans, tenants }).expect(200)).body.changes;
    };
    const entry = { plan: 'big', nextPlan: { plan: 'small', at: soon() } };
    expect((await apply(entry)).at(-1).after).toMatchObject(entry);
    expect([await apply(entry), await apply({ plan: 'big' })]).toEqual([[], []]);
    weir.clock.advance(1000);
    expect([await apply(entry), await apply({ plan: 'small' })]).toEqual([[], []]);
  });
});
