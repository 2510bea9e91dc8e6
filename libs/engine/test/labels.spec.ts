import { bucket, budget, concurrency } from '@weir/testing/limits';
import { DAY_MS, describeEngines, rigOn, START_MS } from './rig';

const as = (user?: string) => ({ labels: { user } });
const perUser = (amount: number, fields = {}) =>
  budget(amount, 'day', { name: 'user', per: ['user'], ...fields });

async function codesFor(rig, users: (string | undefined)[]) {
  const codes = [];
  for (const user of users) codes.push((await rig.check(1, as(user))).code);
  return codes.join(' ').replaceAll('budget_exhausted', 'refused');
}

describeEngines('labels', (kind) => {
  it('keeps a balance for each value, and one for calls without any', async () => {
    const rig = await rigOn(kind, [perUser(2)]);
    const users = ['a', 'a', 'a', 'b', undefined, undefined, undefined];
    expect(await codesFor(rig, users)).toBe('ok ok refused ok ok ok refused');
    expect((await rig.check(1, { labels: { user: 'b', model: 'm' } })).limits).toMatchObject([
      { per: ['user'], labels: { user: 'b' }, remaining: 0 },
    ]);
  });

  it('leaves a limit out of calls that it does not apply to', async () => {
    const rig = await rigOn(kind, [
      perUser(2, { when: { user: '*' } }),
      budget(1, 'day', { unless: { user: 'staff-*', model: ['small', 'tiny'] } }),
    ]);
    const names = async (labels) => (await rig.check(0, { labels })).limits.map(({ name }) => name);
    expect(await names({})).toEqual(['allowance']);
    expect(await names({ user: 'staff-1' })).toEqual(['user', 'allowance']);
    expect(await names({ user: 'staff-1', model: 'tiny' })).toEqual(['user']);
  });

  it('spends nothing of a label when another limit refuses', async () => {
    const rig = await rigOn(kind, [budget(3), perUser(2)]);
    expect(await codesFor(rig, ['a', 'a', 'a', 'b', 'b'])).toBe('ok ok refused ok refused');
    expect(await rig.remaining({ user: 'b' })).toEqual([0, 1]);
  });

  it('keeps a balance through an override, and starts afresh under another per', async () => {
    const rig = await rigOn(kind, [perUser(10)]);
    await rig.check(4, as('a'));
    const overrides = [
      { when: { user: 'a' }, amount: 50 },
      { when: { user: 'a*' }, amount: 20 },
    ];
    rig.edit([perUser(10, { overrides })]);
    for (const [user, left] of Object.entries({ a: 46, ab: 20, b: 10 })) {
      expect(await rig.remaining({ user })).toEqual([left]);
    }
    rig.edit([perUser(10, { per: ['user', 'model'] })]);
    expect((await rig.check(1, as('a'))).limits[0].remaining).toBe(9);
    rig.edit([perUser(10, { per: ['model', 'user'] })]);
    expect(await rig.remaining({ user: 'a' })).toEqual([9]);
  });

  it('ends an override at its instant, and keeps what was used', async () => {
    const rig = await rigOn(kind, []);
    const until = new Date(START_MS + 1000).toISOString();
    const overrides = [
      { when: { user: 'a' }, amount: 50, until },
      { when: { user: 'a*' }, amount: 20 },
    ];
    rig.edit([perUser(10, { overrides })]);
    await rig.check(15, as('a'));
    rig.at(999);
    expect((await rig.check(1, as('a'))).limits[0].remaining).toBe(34);
    rig.at(1000);
    expect((await rig.check(5, as('a'))).code).toBe('budget_exhausted');
    expect((await rig.check(1, as('a'))).limits[0].remaining).toBe(3);
  });

  it("caps a bucket when its override's time is up", async () => {
    const rig = await rigOn(kind, []);
    const until = new Date(START_MS + 1000).toISOString();
    const overrides = [{ when: { user: 'a' }, capacity: 100, until }];
    rig.edit([bucket(5, 1, DAY_MS, { per: ['user'], overrides })]);
    expect((await rig.check(2, as('a'))).limits[0].remaining).toBe(98);
    rig.at(1000);
    expect((await rig.check(6, as('a'))).allowed).toBe(false);
    expect((await rig.remaining({ user: 'a' }))[0]).toBeLessThanOrEqual(5);
  });

  it('takes one address or path in all its spellings', async () => {
    const limit = bucket(1, 1, DAY_MS, { per: ['ip'], when: { path: '/api/*' } });
    const rig = await rigOn(kind, [limit]);
    const codes = [];
    for (const [ip, path] of [
      ['203.0.113.9', '/api/x'],
      ['::ffff:203.0.113.9', '/API//x?y'],
      ['203.0.113.9:443', '/apiary'],
    ]) {
      codes.push((await rig.check(1, { labels: { ip, path } })).code);
    }
    expect(codes).toEqual(['ok', 'rate_limited', 'ok']);
  });

  it('queues, holds and gives slots for each value apart', async () => {
    const per = ['user'];
    const rig = await rigOn(kind, [
      bucket(1, 1, 1000, { per }),
      concurrency(1, { per }),
      perUser(9),
    ]);
    const hold = await rig.reserve(1, 60_000, as('a'));
    expect((await rig.at(1000).reserve(1, 60_000, as('a'))).code).toBe('concurrency_limited');
    expect((await rig.check(1, as('b'))).code).toBe('ok');
    expect((await rig.check(1, { ...as('b'), maxWaitMs: 1000 })).waitMs).toBe(1000);
    await hold.settle(1);
    expect(await rig.remaining({ user: 'a' })).toEqual([1, 1, 8]);
  });

  it('caps the balances of a limit, but records charges past the cap', async () => {
    const rig = await rigOn(kind, [perUser(5)], [], { maxBalances: 2 });
    await rig.limits({ user: 'read' });
    await rig.check(6, as('refused'));
    expect(await codesFor(rig, ['a', 'b', 'c', 'a'])).toBe('ok ok too_many_balances ok');
    expect((await rig.charge(2, as('c'))).limits[0].remaining).toBe(3);
  });

  it.each([
    ['their own budgets', [perUser(5)], []],
    ["their tenant's budget", [], [perUser(5)]],
    ["their tenant's bucket", [], [bucket(5, 1, DAY_MS, { per: ['user'] })]],
  ])('leaves other keys room in %s when one floods it', async (_name, ofKey, ofTenant) => {
    const rig = await rigOn(kind, ofKey, ofTenant, { maxBalances: 8 });
    async function admitted(keyId: string) {
      const users = Array.from({ length: 12 }, (_, at) => `${keyId} ${at}`);
      return (await codesFor(rig.useKey(keyId), users)).match(/ok/g)?.length ?? 0;
    }
    const counts = [await admitted('key_1')];
    for (let at = 0; at < 20; at++) await rig.charge(1, as(`charged ${at}`));
    for (const id of [2, 3, 4, 5]) counts.push(await admitted(`key_${id}`));
    expect(counts).toEqual([8, 4, 2, 1, 1]);
    expect(await admitted('key_6')).toBe(0);

    await rig.at(DAY_MS).shard.sweep();
    expect([await admitted('key_2'), await admitted('key_1')]).toEqual([8, 4]);
  });

  it('skips a shadow limit at the cap', async () => {
    const rig = await rigOn(kind, [perUser(5, { mode: 'shadow' })], [], { maxBalances: 1 });
    await rig.check(1, as('a'));
    expect(await rig.check(9, as('b'))).toMatchObject({
      code: 'ok',
      limits: [{ skipped: true, exceeded: false, remaining: 5 }],
    });
  });

  it.each([
    ['a bucket once it is full', bucket(2, 1, 60_000, { per: ['user'] }), 60_000],
    ['a budget after its period', perUser(2), DAY_MS / 2],
  ])('frees the room of %s', async (_name, limit, restMs) => {
    const rig = await rigOn(kind, [limit], [], { maxBalances: 1 });
    await rig.check(1, as('a'));
    await rig.at(restMs - 20_000).shard.sweep();
    expect(await codesFor(rig, ['b'])).toBe('too_many_balances');
    await rig.at(restMs).shard.sweep();
    expect(await codesFor(rig, ['b'])).toBe('ok');
  });

  it('counts for itself in a trial that applies to other calls than the real budget', async () => {
    const trial = budget(10, 'month', { name: 'trial', mode: 'shadow', trialOf: 'allowance' });
    const rig = await rigOn(kind, [budget(10, 'month', { when: { user: 'a' } }), trial]);
    await rig.check(10, as('b'));
    expect((await rig.check(1, as('b'))).limits).toMatchObject([{ name: 'trial', exceeded: true }]);
  });

  const trialOf = (limit: object) => ({
    ...limit,
    name: 'trial',
    mode: 'shadow',
    trialOf: 'allowance',
    overflowTo: undefined,
  });
  const chained = (amount: number, period = 'month') => [
    budget(amount, period, { overflowTo: 'overage' }),
    budget(8, 'month', { name: 'overage' }),
  ];
  const [ofA, notA] = [{ when: { user: 'a' } }, { unless: { user: 'a' } }];
  it.each([
    ['a lower amount in a chain', chained(100), chained(5), 5],
    ['a lower daily amount in a monthly chain', chained(100, 'day'), chained(2, 'day'), 5],
    ['costs that differ', [budget(100)], [budget(25)], 6],
    ['a new when', [budget(100)], [budget(25, 'month', ofA)], 3],
    ['no more unless', [budget(100, 'month', notA)], [budget(25)], 6],
  ])('counts in a trial of %s what enforcing refuses', async (_name, now, next, refusals) => {
    async function exceededUnder(limits: object[]) {
      const rig = await rigOn(kind, now);
      await rig.check(20, as('b'));
      rig.edit(limits);
      const exceeded = [];
      for (const [at, cost] of [3, 3, 3, 1, 3, 1, 3, 1, 1].entries()) {
        const { limits } = await rig.at(at < 4 ? 0 : DAY_MS).check(cost, as('ab'[at % 2]));
        exceeded.push(limits.some((limit) => limit.exceeded));
      }
      return exceeded;
    }
    const enforced = await exceededUnder(next);
    expect(await exceededUnder([...now, trialOf(next[0])])).toEqual(enforced);
    expect(enforced.filter(Boolean)).toHaveLength(refusals);
  });

  it('goes on with a trial when its budget gets a condition', async () => {
    const rig = await rigOn(kind, [budget(100), trialOf(budget(5))]);
    await rig.check(4, as('a'));
    rig.edit([budget(100, 'month', ofA), trialOf(budget(5))]);
    let exceeded = 0;
    for (const user of 'abababab') {
      const { limits } = await rig.check(1, as(user));
      expect(limits.map(({ name }) => name)).toEqual([
        ...(user === 'a' ? ['allowance'] : []),
        'trial',
      ]);
      exceeded += +limits.at(-1).exceeded;
    }
    expect(exceeded).toBe(7);
  });

  it("weighs the trials of a chain's budgets together, and rival trials apart", async () => {
    const trial = (name: string, trialOf: string, amount: number) =>
      budget(amount, 'month', { name, mode: 'shadow', trialOf });
    const rig = await rigOn(kind, [
      budget(1000, 'month', { overflowTo: 'overage' }),
      budget(500, 'month', { name: 'overage' }),
      trial('mild', 'allowance', 800),
      trial('strict', 'allowance', 500),
      trial('less', 'overage', 100),
    ]);
    const overAfter = async (cost: number) =>
      (await rig.check(cost)).limits.filter(({ exceeded }) => exceeded).map(({ name }) => name);
    expect(await overAfter(600)).toEqual([]);
    expect(await overAfter(300)).toEqual(['strict', 'less']);
    expect(await overAfter(1)).toEqual(['mild', 'strict', 'less']);
  });

  it("weighs a trial of a budget against the real one's balance", async () => {
    const real = budget(1000);
    const rig = await rigOn(kind, [real]);
    await rig.check(600);
    rig.edit([real, budget(500, 'month', { name: 'trial', mode: 'shadow', trialOf: 'allowance' })]);
    expect((await rig.check(1)).limits).toMatchObject([
      { remaining: 399, exceeded: false },
      { name: 'trial', quota: 500, debt: 100, exceeded: true, trialOf: 'allowance' },
    ]);
  });
});
