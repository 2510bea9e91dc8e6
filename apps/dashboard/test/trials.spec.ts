import { limitsSchema } from '@weir/contracts';
import { bucket, budget } from '@weir/testing/limits';
import { startWeir, type Weir } from '../../api/test/harness';
import { asTrial, startOf, trialFilter, triedWith, withEnforced } from '../src/limits/trial';

const parse = (...limits: object[]) => limitsSchema.parse(limits);
const rate = (capacity: number, fields = {}) => ({ ...bucket(capacity, 1, 3_600_000), ...fields });
const chain = (amount: number) => [
  budget(amount, 'month', { overflowTo: 'overage' }),
  budget(5, 'month', { name: 'overage' }),
];

describe('saving as shadow', () => {
  test('enforces what was enforced before, and names what it leaves out', () => {
    const current = parse(rate(10), rate(1, { name: 'old' }));
    const proposed = parse(rate(5), rate(1, { name: 'new' }));
    const { limits, leftOut } = asTrial(current, proposed);
    expect(limits).toMatchObject([
      ...current,
      { name: 'new', mode: 'shadow' },
      { name: 'rate-dry-run', mode: 'shadow', trialOf: 'rate', capacity: 5 },
    ]);
    expect(leftOut).toEqual(['old is not removed or renamed, and stays enforced']);
    const enforced = withEnforced(withEnforced(limits, limits[2]), limits[3]);
    expect(enforced).toEqual([proposed[0], current[1], proposed[1]]);
  });

  test("tries a chain's amounts, and not its shape", () => {
    const [alone, chained] = [parse(budget(10)), parse(...chain(10))];
    expect(asTrial(alone, chained)).toEqual({
      limits: alone,
      leftOut: [expect.stringMatching(/^allowance/), expect.stringMatching(/^overage/)],
    });
    const { limits } = asTrial([], chained);
    expect(withEnforced(limits, limits[0])).toEqual(chained);
  });

  test("tries two of a chain's amounts together", () => {
    const proposed = parse(chain(5)[0], budget(1, 'month', { name: 'overage' }));
    const { limits } = asTrial(parse(...chain(10)), proposed);
    expect(triedWith(limits[2], limits)).toMatchObject([{ name: 'overage-dry-run' }]);
    expect(triedWith(limits[2], limits.slice(0, 3))).toEqual([]);
  });

  test('understands a trial that says so only by its name', () => {
    const old = parse(rate(10), rate(5, { name: 'rate-trial', mode: 'shadow' }));
    expect(withEnforced(old, old[1])).toEqual(parse(rate(5)));
    expect(asTrial(old, [...parse(rate(7)), old[1]]).limits).toMatchObject([
      old[0],
      { name: 'rate-trial', trialOf: 'rate', capacity: 7 },
    ]);
  });

  test('enforces what was tried, and keeps what the real limit has gained since', () => {
    const [started, dryRun] = asTrial(parse(rate(10)), parse(rate(5, { when: { a: 'x' } }))).limits;
    const gained = { unless: { user: 'staff' }, whenUnnamed: 'skip' };
    const [edited] = parse(rate(20, { ...gained, when: { b: 'y' } }));
    const retuned = { ...dryRun, capacity: 6 };
    const history = [[edited, retuned], [edited, dryRun], [started, dryRun], [started]];
    const versions = history.map((limits) => ({ limits })) as never;
    expect(withEnforced(history[0], retuned, versions)).toEqual(
      parse(rate(6, { ...gained, when: { a: 'x', b: 'y' } })),
    );
  });

  test('finds a name that is free and fits', () => {
    const long = 'x'.repeat(64);
    const others = (capacity: number) => [rate(capacity), rate(capacity, { name: long })];
    const taken = rate(1, { name: 'rate-dry-run' });
    const { limits } = asTrial(parse(taken, ...others(9)), parse(taken, ...others(3)));
    expect(
      parse(...limits)
        .map(({ trialOf }) => trialOf)
        .filter(Boolean),
    ).toEqual(['rate', long]);
  });
});

describe('the same traffic under a trial and under enforcement', () => {
  let weir: Weir;
  beforeAll(async () => (weir = await startWeir()));
  afterAll(() => weir.stop());

  const read = async (path: string, query: object = {}) =>
    (await weir.api.get(path).query(query).expect(200)).body;
  const save = (planId: string, limits: object[]) =>
    weir.api.patch(`/v1/plans/${planId}`, { limits }).expect(200);
  const send = async (keyId: string, length: number) => {
    const checks = Array.from({ length }, (_, at) => ({ keyId, labels: { user: `u${at % 3}` } }));
    const { body } = await weir.api.post('/v1/check/batch', { checks }).expect(200);
    return body.decisions.filter(({ allowed }) => !allowed).length;
  };

  /** As the plan's page reads it: the count, and whom it would have refused. */
  async function verdictOn(planId: string) {
    const shadow = (await read(`/v1/plans/${planId}`)).limits.find(({ trialOf }) => trialOf);
    const { items: versions } = await read(`/v1/plans/${planId}/versions`);
    const filter = trialFilter(planId, shadow, startOf([shadow], versions));
    const { items } = await read('/v1/usage/refusals', filter);
    const { groups } = await read('/v1/usage', { ...filter, groupBy: 'key' });
    return {
      count: items.reduce((sum, { count }) => sum + count, 0),
      byKey: Object.fromEntries(groups.map(({ name, shadowRejected }) => [name, shadowRejected])),
    };
  }

  const perUser = (amount: number) => budget(amount, 'day', { per: ['user'] });
  test.each([
    {
      name: 'a budget already past the new amount',
      used: 600,
      refused: 20,
      now: [budget(1000)],
      next: [budget(500)],
    },
    {
      name: 'a budget that reaches it',
      used: 495,
      refused: 15,
      now: [budget(1000)],
      next: [budget(500)],
    },
    { name: 'a chain', used: 8, refused: 13, now: chain(100), next: chain(10) },
    {
      name: 'a budget for each user',
      used: 6,
      refused: 11,
      now: [perUser(100)],
      next: [perUser(5)],
    },
    {
      name: 'a new override',
      used: 6,
      refused: 4,
      now: [perUser(100)],
      next: [{ ...perUser(100), overrides: [{ when: { user: 'u0' }, amount: 5 }] }],
    },
    {
      name: 'a chain already past the new amount',
      used: 60,
      refused: 15,
      now: chain(100),
      next: chain(10),
    },
    {
      name: 'a budget without its when',
      used: 12,
      refused: 14,
      now: [budget(100, 'month', { when: { user: 'u0' } })],
      next: [budget(10)],
    },
    { name: 'a bucket', used: 0, refused: 17, now: [rate(100)], next: [rate(3)] },
    {
      name: "a tenant's plan, with keys on another",
      ofTenant: true,
      used: 0,
      refused: 15,
      now: [rate(100)],
      next: [rate(5)],
    },
  ])('$name', async ({ now, next, used, refused, ofTenant }) => {
    const [current, proposed] = [parse(...now), parse(...next)];
    const trial = asTrial(current, proposed).limits;

    async function run(limits: object[]) {
      const plan = await weir.api.create('/v1/plans', { name: 'Tried', limits: current });
      const other = await weir.api.create('/v1/plans', { name: 'Other' });
      const key = await (ofTenant
        ? weir.api.createKey({ planId: other.id }, { planId: plan.id })
        : weir.api.createKey({ planId: plan.id }));
      const own = { name: 'Own limit', planId: plan.id, limits: [current[0]] };
      const exempt = await weir.api.createKey(own);
      for (const { id } of used ? [key, exempt] : []) await send(id, used);
      await save(plan.id, limits);
      return { planId: plan.id, refusals: [await send(key.id, 20), await send(exempt.id, 20)] };
    }

    const tried = await run(trial);
    expect(withEnforced(trial, trial.at(-1))).toEqual(proposed);
    expect((await run(proposed)).refusals).toEqual([refused, 0]);
    expect(tried.refusals).toEqual([0, 0]);
    expect(await verdictOn(tried.planId)).toEqual({ count: refused, byKey: { Key: refused } });
  });

  test('a trial that is run again, or whose budget is reset, starts from the real balances', async () => {
    const current = parse(...chain(100));
    const plan = await weir.api.create('/v1/plans', { name: 'Again', limits: current });
    const key = await weir.api.createKey({ planId: plan.id });
    const trial = asTrial(current, parse(...chain(10))).limits;
    async function countAfter(calls: number) {
      await send(key.id, calls);
      return (await verdictOn(plan.id)).count;
    }
    await save(plan.id, trial);
    expect(await countAfter(20)).toBe(5);
    await save(plan.id, current);
    await save(plan.id, trial);
    expect(await countAfter(7)).toBe(2);
    await weir.api.post(`/v1/keys/${key.id}/reset`, { limitName: 'allowance' }).expect(200);
    expect(await countAfter(11)).toBe(3);
  });

  test('a new trial counts from nothing, and an edit beside it keeps its count', async () => {
    const current = parse(budget(100));
    const plan = await weir.api.create('/v1/plans', { name: 'Twice', limits: current });
    const key = await weir.api.createKey({ planId: plan.id });
    const trialAt = (amount: number) => asTrial(current, parse(budget(amount))).limits;
    await save(plan.id, trialAt(5));
    await send(key.id, 10);
    await save(plan.id, [rate(100), ...trialAt(5)]);
    expect((await verdictOn(plan.id)).count).toBe(5);
    await save(plan.id, trialAt(12));
    expect((await verdictOn(plan.id)).count).toBe(0);
    await send(key.id, 5);
    expect((await verdictOn(plan.id)).count).toBe(3);
  });
});
