import { budget, bucket, concurrency } from '@weir/testing/limits';
import { chain } from '../billing/plans';
import { startWeir, type Weir } from '../harness';
import { seeded } from './deltas';

const HOUR = 3_600_000;

let weir: Weir;
beforeAll(async () => (weir = await startWeir()));
afterAll(() => weir.stop());

const planWith = (limits: object[], fields = {}) =>
  weir.api.create('/v1/plans', { name: 'Plan', limits, ...fields });
const preview = async (plan, limits: object[], api = weir.api) =>
  (await api.post(`/v1/plans/${plan.id}/preview`, { limits }).expect(200)).body;
async function decide(checks: object[]) {
  return (await weir.api.post('/v1/check/batch', { checks }).expect(200)).body.decisions;
}
const call = (key, times: number, fields = {}) =>
  decide(Array(times).fill({ keyId: key.id, ...fields }));

type Random = () => number;
const upTo = (random: Random, most: number) => 1 + Math.floor(random() * most);

/** How many calls come in each tenth of a second. */
const TRAFFIC: Record<string, (tick: number, random: Random) => number> = {
  'sudden bursts': (_, random) => (random() < 0.04 ? upTo(random, 40) : 0),
  'bursts over a trickle': (tick, random) =>
    random() < 0.03 ? upTo(random, 50) : +(tick % 9 === 0),
  'busy spells': (tick, random) => (tick % 73 < 27 ? upTo(random, 4) : 0),
  'a steady flood': () => 2,
};

const tokens = { name: 'tokens', meter: 'tokens' };
const PROPOSALS: Record<string, { limits: object[]; tenantLimits?: object[] }> = {
  slow: { limits: [bucket(5, 2, 1000)] },
  roomy: { limits: [bucket(15, 300, 60_000)] },
  metered: { limits: [bucket(30, 10, 1000), bucket(1500, 400, 1000, tokens)] },
  budgeted: { limits: [bucket(10, 5, 1000), budget(150, 'hour')] },
  shared: { limits: [bucket(30, 10, 1000)], tenantLimits: [bucket(10, 3, 1000)] },
};

describe('against really running the same traffic', () => {
  const cases: {
    name: string;
    plan;
    limits: object[];
    real: { allowed: number; rejected: number };
  }[] = [];

  beforeAll(async () => {
    const senders = [];
    for (const [traffic, callsAt] of Object.entries(TRAFFIC)) {
      const twins = [];
      for (const [proposal, { limits, tenantLimits }] of Object.entries(PROPOSALS)) {
        const [today, changed] = [await planWith([bucket(8, 1, 1000)]), await planWith(limits)];
        const keyOn = (plan) => weir.api.createKey({ planId: plan.id }, { limits: tenantLimits });
        const real = { allowed: 0, rejected: 0 };
        twins.push({ keyId: (await keyOn(today)).id }, { keyId: (await keyOn(changed)).id, real });
        cases.push({ name: `${traffic}, ${proposal}`, plan: today, limits, real });
      }
      senders.push({ callsAt, twins, random: seeded(20_270_115 + senders.length) });
    }

    weir.clock.set('2027-01-15T12:59:20.030Z');
    for (let tick = 0; tick < 600; tick++) {
      const sent = senders.flatMap(({ callsAt, twins, random }) =>
        Array.from({ length: callsAt(tick, random) }, () => 50 + upTo(random, 100)).flatMap(
          (amount) => twins.map((twin) => ({ ...twin, cost: { tokens: amount } })),
        ),
      );
      const decisions = await decide(sent.map(({ keyId, cost }) => ({ keyId, cost })));
      sent.forEach(
        ({ real }, at) => real && real[decisions[at].allowed ? 'allowed' : 'rejected']++,
      );
      weir.clock.advance(100);
    }
  }, 120_000);

  it('is within 10%, or 25% for a flood of unequal costs', async () => {
    const misses = [];
    for (const { name, plan, limits, real } of cases) {
      const { proposed } = await preview(plan, limits);
      expect(proposed.allowed + proposed.rejected).toBe(real.allowed + real.rejected);
      const error =
        Math.abs(proposed.allowed - real.allowed) / Math.min(real.allowed, real.rejected);
      // In a flood the cheaper calls slip through a drained bucket, which averages cannot show.
      const bound = name === 'a steady flood, metered' ? 0.25 : 0.1;
      if (!(error <= bound)) misses.push({ name, real, proposed });
    }
    expect(misses).toEqual([]);
  });
});

describe('POST /v1/plans/{id}/preview', () => {
  it('replays refused calls, names the keys most affected, and changes nothing', async () => {
    const plan = await planWith([bucket(5, 1, HOUR), concurrency(1)]);
    const keyOn = (name: string, more = {}) =>
      weir.api.createKey({ name, planId: plan.id, ...more });
    const busy = await keyOn('Busy');
    await call(busy, 30);
    await call(await keyOn('Middling'), 8);
    await call(await keyOn('Quiet'), 2);
    await call(await keyOn('Own limit', { limits: [bucket(1, 1, HOUR)] }), 4);
    await call(await keyOn('Disabled', { status: 'disabled' }), 9);

    const result = await preview(plan, [bucket(20, 1, HOUR), concurrency(1)]);
    expect(result).toMatchObject({
      current: { allowed: 13, rejected: 31 },
      proposed: { allowed: 31, rejected: 13 },
      keys: [
        { name: 'Busy', current: { rejected: 25 }, proposed: { rejected: 10 } },
        { name: 'Middling', current: { rejected: 3 }, proposed: { rejected: 0 } },
      ],
    });
    expect(result.caveats.join()).toMatch(/Concurrency limits are left out.*own limit/);
    expect((await call(busy, 1))[0].allowed).toBe(false);
  });

  it('starts a budget from what was used before the last 24 hours', async () => {
    const plan = await planWith([budget(100)]);
    const key = await weir.api.createKey({ planId: plan.id });
    await call(key, 70);
    await weir.api.post(`/v1/keys/${key.id}/grants`, {
      limitName: 'allowance',
      amount: 5,
      idempotencyKey: 'a',
    });
    weir.clock.advance(30 * HOUR);
    await call(key, 50);
    weir.clock.advance(HOUR);
    expect(await preview(plan, [budget(80)])).toMatchObject({
      current: { allowed: 35, rejected: 15 },
      proposed: { allowed: 15, rejected: 35 },
    });
    expect((await preview(plan, [budget(80, 'month', { name: 'new' })])).proposed.rejected).toBe(0);
  });

  it('replays a chain as one allowance, from where its budgets and grants stood', async () => {
    const plan = await planWith(chain());
    const key = await weir.api.createKey({ planId: plan.id });
    const expiresAt = new Date(weir.clock.nowMs() + 31 * HOUR).toISOString();
    const grant = { limitName: 'credit', amount: 9, expiresAt, idempotencyKey: 'a' };
    await weir.api.post(`/v1/keys/${key.id}/grants`, grant).expect(200);
    await call(key, 7);
    weir.clock.advance(30 * HOUR);
    // 3 of the allowance and 5 of the grant, whose other 4 expire. Then 5 of overage.
    await call(key, 8);
    weir.clock.advance(2 * HOUR);
    await call(key, 12);
    expect(await preview(plan, chain(20, 1))).toMatchObject({
      current: { allowed: 13, rejected: 7 },
      proposed: { allowed: 14, rejected: 6 },
    });
  });

  it.each([
    budget(9, 'month', { per: ['user'] }),
    budget(9, 'month', { when: { user: 'a' } }),
    budget(9, 'month', { unless: { user: 'a' } }),
    concurrency(9, { name: 'allowance' }),
  ])('gives no figure for a change to %j, and one for a change beside it', async (limit) => {
    const [plan, plain] = [await planWith([limit]), await planWith([budget(9)])];
    await call(await weir.api.createKey({ planId: plan.id }), 5);
    const none = { current: null, proposed: null, keys: [], notReplayed: ['allowance'] };
    const changed = { ...limit, whenUnnamed: 'skip' };
    for (const limits of [[], [budget(9)], [changed]]) {
      expect(await preview(plan, limits)).toMatchObject(none);
    }
    expect(await preview(plain, [limit])).toMatchObject(none);

    const { proposed, caveats } = await preview(plan, [limit, bucket(2, 1, HOUR)]);
    expect(proposed).toEqual({ allowed: 2, rejected: 3 });
    expect(caveats.join()).toContain('left out of both counts');
  });

  it("counts a shadow's use once when it is enforced, and a removed budget's when it returns", async () => {
    const [shadow, removed] = [
      await planWith([budget(6, 'month', { mode: 'shadow' })]),
      await planWith([budget(6)]),
    ];
    for (const { id } of [shadow, removed]) await call(await weir.api.createKey({ planId: id }), 5);
    await weir.api.patch(`/v1/plans/${removed.id}`, { limits: [] }).expect(200);
    for (const plan of [shadow, removed]) {
      expect((await preview(plan, [budget(6)])).proposed).toEqual({ allowed: 5, rejected: 0 });
    }
  });

  it("applies a tenant's plan to all its calls together", async () => {
    const plan = await planWith([]);
    const key = await weir.api.createKey({}, { planId: plan.id });
    await call(key, 6);
    await call(await weir.api.create('/v1/keys', { name: 'Second', tenantId: key.tenantId }), 6);
    await decide([{ tenantId: key.tenantId }]);
    expect((await preview(plan, [budget(10)])).proposed).toEqual({ allowed: 10, rejected: 3 });
  });

  it("shows a tenant's viewer only that tenant's demand and plans", async () => {
    const plan = await planWith([]);
    const [own, other] = [
      await weir.api.createKey({ planId: plan.id }),
      await weir.api.createKey({ planId: plan.id }),
    ];
    await call(own, 3);
    await call(other, 50);
    const token = { name: 'Viewer', role: 'viewer', tenantId: own.tenantId };
    const viewer = weir.api.as((await weir.api.create('/v1/access-tokens', token)).secret);
    expect(await preview(plan, [budget(1)], viewer)).toMatchObject({
      proposed: { allowed: 1, rejected: 2 },
      keys: [{ keyId: own.id }],
    });
    const hidden = await planWith([], { tenantId: other.tenantId });
    await viewer.post(`/v1/plans/${hidden.id}/preview`, { limits: [] }).expect(404);
  });

  it('answers zeros for a plan without traffic', async () => {
    const none = { allowed: 0, rejected: 0 };
    expect(await preview(await planWith([]), [budget(1)])).toMatchObject({
      current: none,
      proposed: none,
      keys: [],
    });
  });
});
