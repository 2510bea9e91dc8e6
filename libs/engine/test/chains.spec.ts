import { effectiveLimits, limitsSchema } from '@weir/contracts';
import { budget } from '@weir/testing/limits';
import { grantBalanceId, NEVER_MS } from '../src';
import { DAY_MS, describeEngines, limitSetOf, rigOn, START_MS } from './rig';

const CHAIN = [
  budget(10, 'month', { name: 'included', overflowTo: 'credit' }),
  budget(0, 'lifetime', { name: 'credit', overflowTo: 'overage' }),
  budget(5, 'month', { name: 'overage' }),
];
const CREDIT = 'credit:permits:lifetime';

const paid = async (rig) => (await rig.limits()).map(({ used }) => used).join('/');
const grant = (rig, granted: number) =>
  rig.shard.adjust([
    {
      kind: 'budget',
      tenantId: 'ten_1',
      ownerId: 'key_1',
      balanceId: CREDIT,
      periodEndMs: NEVER_MS,
      used: 0,
      granted,
    },
  ]);
const expiring = (amount: number, days: number) => ({
  balanceId: grantBalanceId('key_1', CREDIT, `in ${days} days`),
  amount,
  expiresAtMs: START_MS + days * DAY_MS,
});

describeEngines('chains', (kind) => {
  it('pays in order, splits a cost, and refuses what the whole chain cannot cover', async () => {
    const rig = await rigOn(kind, CHAIN);
    await grant(rig, 4);
    const seen = [];
    for (const cost of [8, 8, 4, 3])
      seen.push((await rig.check(cost)).allowed && (await paid(rig)));
    expect(seen).toEqual(['8/0/0', '10/4/2', false, '10/4/5']);
    expect((await rig.check()).limits).toMatchObject([
      { name: 'included', exceeded: true, overflowTo: 'credit' },
      { name: 'credit', exceeded: false, overflowTo: 'overage' },
      { name: 'overage', exceeded: false },
    ]);
  });

  it('counts holds against the whole chain, and never lets them choose who pays', async () => {
    const rig = await rigOn(kind, CHAIN);
    const hold = await rig.reserve(10);
    await rig.check(3);
    expect((await rig.limits()).map(({ held }) => held)).toEqual([7, 0, 3]);
    expect(await rig.check(3)).toMatchObject({ code: 'budget_exhausted', retryAfterMs: 1000 });
    await hold.release();
    expect(await paid(rig)).toBe('3/0/0');
  });

  it('puts a settlement past the end on the last budget', async () => {
    const rig = await rigOn(kind, CHAIN);
    const { limits } = await (await rig.reserve(10)).settle(20);
    expect([await paid(rig), limits[2].debt]).toEqual(['10/0/10', 5]);
  });

  it('leaves what overage has paid when credit comes', async () => {
    const rig = await rigOn(kind, CHAIN);
    await rig.check(12);
    await grant(rig, 6);
    await rig.check(1);
    expect(await paid(rig)).toBe('10/1/2');
  });

  it('spends what expires soonest first, and loses the rest by the clock', async () => {
    const rig = await rigOn(kind, CHAIN);
    await rig.check(10);
    await grant(rig, 5);
    rig.edit(CHAIN, { grants: [expiring(5, 7), expiring(5, 3)] });
    await rig.at(2 * DAY_MS).check(7);
    await rig.reserve(8, 6 * DAY_MS);
    const credit = async (days: number) => (await rig.at(days * DAY_MS).limits())[1];
    expect(await credit(2)).toMatchObject({ quota: 15, used: 7, held: 8, remaining: 0 });
    expect(await credit(3)).toMatchObject({ quota: 10, used: 2, held: 8 });
    expect(await credit(7)).toMatchObject({ quota: 5, used: 0, held: 5 });
    expect(await credit(8)).toMatchObject({ remaining: 5, resetMs: null });
  });

  it('tells the soonest time at which the cost fits', async () => {
    const rig = await rigOn(kind, CHAIN);
    await rig.at('2027-01-31T23:59:59Z').check(15);
    expect((await rig.check(1)).retryAfterMs).toBe(1000);
    expect((await rig.check(16)).retryAfterMs).toBe(null);
  });

  it('does not count on credit that expires before a renewal', async () => {
    const rig = await rigOn(kind, CHAIN);
    await rig.check(15);
    rig.edit(CHAIN, { grants: [expiring(2, 1), expiring(3, 30)] });
    expect((await rig.check(18)).retryAfterMs).toBe(16.5 * DAY_MS);
    expect((await rig.check(19)).retryAfterMs).toBe(null);
  });

  describe('with a hold of 80 that a grant of 100 admitted', () => {
    const HOUR_MS = DAY_MS / 24;
    const limits = [
      budget(0, 'lifetime', { name: 'credit', overflowTo: 'overage' }),
      budget(50, 'month', { name: 'overage' }),
    ];
    const promotion = { ...expiring(100, 1), expiresAtMs: START_MS + HOUR_MS };
    const overage = async (rig) => (await rig.limits()).at(-1).used;
    async function holding(chain = limits, grant = promotion) {
      const rig = await rigOn(kind, []);
      rig.edit(chain, { grants: [grant] });
      return { rig, hold: await rig.reserve(80, 2 * HOUR_MS) };
    }

    it.each([
      ['while it is open', HOUR_MS],
      ['after it has expired too', 20 * HOUR_MS],
    ])('has the grant pay what was reserved, %s', async (_, settledAtMs) => {
      const { rig, hold } = await holding();
      await rig.at(settledAtMs).shard.sweep();
      const { limits } = await hold.settle(90);
      expect(limits.map(({ name, quota }) => [name, quota])).toEqual([
        ['credit', 0],
        ['overage', 50],
      ]);
      expect(await overage(rig)).toBe(10);
    });

    it('has it pay no more than it had left, whatever is swept meanwhile', async () => {
      const { rig, hold } = await holding();
      const other = await rig.reserve(20, 2 * HOUR_MS);
      await rig.check(30);
      await rig.at(HOUR_MS).shard.sweep();
      await hold.settle(60);
      await rig.at(HOUR_MS + 60_000).shard.sweep();
      await other.settle(20);
      expect(await overage(rig)).toBe(10);
    });

    it.each([
      ['before the expiry', HOUR_MS - 1, 0],
      ['after the expiry', HOUR_MS, 40],
    ])('minds an extension %s, through a recovery', async (_, extendedAtMs, unpaid) => {
      const { rig, hold } = await holding();
      rig.at(extendedAtMs);
      await hold.extend(HOUR_MS);
      await rig.shard.recover();
      rig.at(3 * HOUR_MS);
      await hold.settle(40);
      expect(await overage(rig)).toBe(unpaid);
    });

    it('has it pay before a budget that has renewed, and after one that has not', async () => {
      for (const [period, used] of [
        ['hour', '0/0/0'],
        ['month', '10/0/0'],
      ]) {
        const included = budget(10, period, { name: 'included', overflowTo: 'credit' });
        const { rig, hold } = await holding([included, ...limits]);
        rig.at(HOUR_MS);
        await hold.settle(80);
        expect(await paid(rig)).toBe(used);
      }
    });

    it('does not let it pay a hold from before it was granted', async () => {
      const { rig, hold } = await holding(limits, { ...promotion, createdAtMs: START_MS + 1 });
      rig.at(HOUR_MS);
      await hold.settle(30);
      expect(await overage(rig)).toBe(30);
    });
  });

  it('keeps credit through any number of renamings', async () => {
    const rig = await rigOn(kind, []);
    await grant(rig, 7);
    for (let name = 0; name < 70; name++) {
      rig.edit([budget(10, 'lifetime', { name: `n${name}` })]);
      await rig.check();
    }
    rig.edit(CHAIN);
    expect(await rig.remaining()).toEqual([10, 7, 5]);
  });

  it("says what was asked and what is left, if that is above the chain's whole quota", async () => {
    const rig = await rigOn(kind, CHAIN);
    await rig.check(4);
    expect((await rig.check(15)).aboveQuota).toBeUndefined();
    expect(await rig.check(16)).toMatchObject({
      code: 'budget_exhausted',
      aboveQuota: { meter: 'permits', asked: 16, quota: 15, remaining: 11 },
    });
  });

  it("keeps the plan's link when an owner replaces a budget, unless it says null", async () => {
    const rig = await rigOn(kind, []);
    const replace = (fields) => {
      const own = [budget(20, 'month', { name: 'included', ...fields })];
      rig.edit(effectiveLimits(limitsSchema.parse(CHAIN), limitsSchema.parse(own)));
    };
    replace({ overflowTo: null });
    expect((await rig.check(22)).allowed).toBe(false);
    replace({});
    await rig.check(22);
    expect(await paid(rig)).toBe('20/0/2');
  });

  it('lets a scheduled plan take over by the clock, with the same balances', async () => {
    const rig = await rigOn(kind, []);
    rig.edit([budget(10)], { next: { atMs: START_MS + 1000, limits: limitSetOf([budget(4)]) } });
    await rig.check(3);
    expect(await rig.at(999).remaining()).toEqual([7]);
    expect(await rig.at(1000).remaining()).toEqual([1]);
  });
});
