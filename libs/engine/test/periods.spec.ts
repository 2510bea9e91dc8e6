import { budget } from '@weir/testing/limits';
import { Calendar, restartAt } from '../src';
import { describeEngines, limitSetOf, rigOn, START_MS } from './rig';

const [JANUARY_END, FEBRUARY_END] = ['02', '03'].map((month) => Date.parse(`2027-${month}-01`));
const BALANCE = { tenantId: 'ten_1', ownerId: 'key_1', balanceId: 'allowance:permits:month' };
const usage = (periodEndMs: number, used: number, fields = {}) => [
  { kind: 'budget' as const, ...BALANCE, periodEndMs, used, granted: 0, ...fields },
];

describeEngines('rollover', (kind) => {
  async function rollingSince(sinceMs: number) {
    const rig = await rigOn(kind, []);
    const limits = [budget(100, 'month', { rollover: { max: 50 } })];
    const parsed = limitSetOf(limits).limits;
    rig.edit(limits, { limitsAt: (atMs) => (atMs < sinceMs ? [] : parsed) });
    return rig;
  }

  it('follows usage that comes after the month is over, between 0 and its max', async () => {
    const rig = await rollingSince(START_MS);
    await rig.check(30);
    await rig.at('2027-02-01T00:01Z').check(10);
    const remaining = [];
    for (const used of [10, 30, 50, -10, -25, -60]) {
      await rig.shard.adjust(usage(JANUARY_END, used));
      remaining.push(...(await rig.remaining()));
    }
    expect(remaining).toEqual([140, 120, 90, 90, 105, 140]);
  });

  it('takes late usage of an idle month off what had rolled into that too', async () => {
    const rig = await rollingSince(START_MS);
    expect(await rig.at('2027-03-01T00:01Z').remaining()).toEqual([150]);
    await rig.shard.adjust(usage(FEBRUARY_END, 120));
    expect(await rig.remaining()).toEqual([130]);
  });
});

describeEngines('a restart of the month', (kind) => {
  const RESTART_MS = START_MS + 1000;
  // On the billing day, so that both months have one end.
  const calendar = new Calendar([
    { timeZone: 'UTC', billingDay: 15, sinceMs: 0 },
    restartAt(RESTART_MS, 'UTC'),
  ]);
  const labels = { user: 'a' };

  it.each([{}, { per: ['user'] }])('forgets usage and keeps holds, with %j', async (fields) => {
    const rig = await rigOn(kind, []);
    const trial = { name: 'trial', mode: 'shadow', trialOf: 'allowance' };
    const limits = [budget(100, 'month', fields), budget(200, 'month', { ...fields, ...trial })];
    rig.edit(limits, {}, calendar);
    await rig.check(20, { labels });
    const [settled, released] = [
      await rig.reserve(50, 60_000, { labels }),
      await rig.reserve(10, 60_000, { labels }),
    ];
    expect(await rig.at(1000).remaining(labels)).toEqual([40, 140]);
    expect(await rig.check(41, { labels })).toMatchObject({ allowed: false });
    await rig.shard.recover([...rig.shard.totals.values()]);
    expect(await rig.remaining(labels)).toEqual([40, 140]);
    await settled.settle(35);
    await released.release();
    expect(await rig.remaining(labels)).toEqual([65, 165]);
    await rig.shard.recover([...rig.shard.totals.values()].reverse());
    expect(await rig.remaining(labels)).toEqual([65, 165]);
  });

  it('leaves the new month alone when usage of the old comes late', async () => {
    const rig = await rigOn(kind, []);
    rig.edit([budget(100)], {}, calendar);
    await rig.at(1000).check(1);
    await rig.shard.adjust(usage(Date.parse('2027-02-15'), 30));
    expect(await rig.remaining()).toEqual([99]);
  });
});
