import { budget } from '@weir/testing/limits';
import { describeWith } from '@weir/testing/describe-with';
import { Redis } from 'ioredis';
import { DAY_MS, describeEngines, rigOn } from './rig';

const perUser = (amount: number, fields = {}) =>
  budget(amount, 'month', { per: ['user'], ...fields });
const as = (user: string, fields = {}) => ({ labels: { user }, ...fields });
const range = (length: number) => Array.from({ length }, (_, at) => at);

describeEngines("a tenant's room", (kind) => {
  it('counts a charge that had no room against its balance, then and later', async () => {
    const daily = budget(9, 'day', { name: 'daily', per: ['user'], when: { user: 'a' } });
    const limits = [perUser(10, { overflowTo: 'more' }), perUser(10, { name: 'more' })];
    const rig = await rigOn(kind, [daily], limits, { maxBalances: 1 });
    await rig.charge(11, as('first'));
    await rig.charge(8, as('late'));
    expect((await rig.charge(1, as('late', { isLookedUp: false }))).status).toBe('needs_totals');
    await rig.charge(5, as('late'));
    expect(await rig.remaining({ user: 'late' })).toEqual([0, 7]);
    expect((await rig.check(1, as('late'))).code).toBe('too_many_balances');

    rig.useKey('key_2');
    expect((await rig.check(8, as('late'))).code).toBe('budget_exhausted');
    expect((await rig.check(7, as('late'))).code).toBe('ok');
    expect(await rig.remaining({ user: 'late' })).toEqual([0, 0]);
  });

  it('takes no look-up that lacks a later charge or change', async () => {
    const rig = await rigOn(kind, [perUser(10)], [], { maxBalances: 1 });
    for (const user of ['first', 'late', 'late']) await rig.charge(1, as(user));
    const { operation } = rig.shard.journal().at(-1);
    const statusWith = async (seq, revision) =>
      (await rig.shard.run([{ ...operation, totals: { epoch: 1, seq, revision, totals: [] } }]))[0]
        .status;
    expect([await statusWith(2, 0), await statusWith(3, 1), await statusWith(3, 0)]).toEqual([
      'needs_totals',
      'needs_totals',
      'done',
    ]);
  });

  it('is bounded in all, however many limits it names', async () => {
    const limits = range(10).map((at) => perUser(5, { name: `l${at}`, when: { user: `${at}-*` } }));
    const rig = await rigOn(kind, limits, [], { maxBalances: 3 });
    const codes = [];
    for (const at of range(10)) codes.push((await rig.check(1, as(`${at}-a`))).code);
    expect(codes.filter((code) => code === 'ok')).toHaveLength(6);
    expect((await rig.useKey('key_2').check(1, as('9-a'))).code).toBe('ok');
  });

  it('never lets shadow limits take the room of an enforced one', async () => {
    const shadows = range(5).map((at) => perUser(5, { name: `s${at}`, mode: 'shadow' }));
    const real = perUser(5, { name: 'real', when: { user: 'real' } });
    const rig = await rigOn(kind, [...shadows, real], [], { maxBalances: 10 });
    for (const at of range(20)) await rig.check(1, as(String(at)));
    expect((await rig.check(1, as('real'))).code).toBe('ok');
  });

  it('leaves out what a recovery has no room for, and still knows it', async () => {
    const rig = await rigOn(kind, [perUser(100)], [], { maxBalances: 1 });
    for (const at of range(20)) await rig.charge(at + 1, as(String(at)));
    await rig.shard.recover([...rig.shard.totals.values()]);
    const statuses = [];
    for (const at of range(20)) {
      expect(await rig.remaining({ user: String(at) })).toEqual([99 - at]);
      statuses.push((await rig.check(0, as(String(at), { isLookedUp: false }))).status);
    }
    expect(statuses.filter((status) => status === 'done')).toHaveLength(4);
  });
});

describeWith('redis')('one script call', () => {
  it('expires only some holds, and decides nothing for their tenant until all have gone', async () => {
    const rig = await rigOn('redis', [budget(500)], [], { maxHolds: 500 });
    await Promise.all(range(500).map(() => rig.reserve(1, 1000)));
    const statuses = [];
    rig.at(1000);
    while (statuses.at(-1) !== 'done') statuses.push((await rig.check(500)).status);
    expect(statuses).toEqual(['expiring', 'expiring', 'done']);
  });

  it('keeps the terms of repeatable calls only as long as their records', async () => {
    const rig = await rigOn('redis', [], [], { maxRecords: 10 });
    const keyed = (id) => ({ idempotency: { id: `${id}`, fingerprint: '', keepMs: DAY_MS } });
    for (const at of range(50)) {
      rig.edit([budget(1000 + at)]);
      await rig.charge(1, keyed(at));
    }
    await rig.shard.sweep();
    const redis = new Redis(process.env.TEST_REDIS_URL);
    const fields = await redis.hkeys(`weir:v1:${rig.shard.namespace}:{${rig.shard.name}}:records`);
    redis.disconnect();
    expect(fields.filter((field) => field.startsWith('memo:'))).toHaveLength(10);
    expect((await rig.charge(1, keyed(0))).limits).toMatchObject([{ quota: 1000 }]);
  });
});
