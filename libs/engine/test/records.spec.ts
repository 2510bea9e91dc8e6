import { bucket, budget, concurrency } from '@weir/testing/limits';
import { CAPS, DAY_MS, describeEngines, rigOn } from './rig';

const keyed = (id, fingerprint = 'same', keepMs = 600_000) => ({
  idempotency: { id: `id ${id}`, fingerprint, keepMs },
});

describeEngines('records', (kind) => {
  it('remembers allowed calls by idempotency key, for a time', async () => {
    const rig = await rigOn(kind, [budget(1000)]);
    expect((await rig.check(5000, keyed(0))).status).toBe('refused');
    for (const id of [0, 1]) await rig.check(1, keyed(id));

    expect(await rig.check(1, keyed(0))).toMatchObject({
      status: 'repeated',
      limits: [{ remaining: 999 }],
    });
    expect((await rig.check(2, keyed(0, 'other'))).code).toBe('idempotency_conflict');
    expect(await rig.at(600_000).check(1, keyed(0))).toMatchObject({
      status: 'done',
      limits: [{ remaining: 997 }],
    });
    await rig.shard.sweep();
    expect((await rig.check(1, keyed(0))).status).toBe('repeated');
  });

  it('drops the oldest that Postgres has, and then has keys that it lacks looked up', async () => {
    const rig = await rigOn(kind, [budget(1000)]);
    const charge = (id, isLookedUp) => rig.charge(1, { ...keyed(id, 'same', DAY_MS), isLookedUp });
    for (let id = 0; id < 100; id++) await charge(id, false);
    await rig.shard.ledger.sweep(rig.shard.name);
    expect((await charge(0, false)).status).toBe('repeated');

    await rig.shard.sweep();
    expect((await charge(100 - CAPS.maxRecords, false)).status).toBe('repeated');
    for (const id of [99 - CAPS.maxRecords, 'new']) {
      expect((await charge(id, false)).status).toBe('needs_lookup');
    }
    expect(await charge(0, true)).toMatchObject({
      status: 'repeated',
      limits: [{ remaining: 999 }],
    });
    expect((await charge('new', true)).status).toBe('done');
    expect((await rig.check(1, { ...keyed('brief'), isLookedUp: false })).status).toBe('done');
    expect(await rig.remaining()).toEqual([898]);

    rig.at(DAY_MS);
    expect((await charge(1, false)).status).toBe('done');
  });

  it('asks again if a record was dropped after its look-up', async () => {
    const rig = await rigOn(kind, [budget(1000)], [], { maxRecords: 1 });
    for (const id of ['a', 'b']) await rig.charge(1, keyed(id));
    await rig.shard.sweep();
    const [{ operation }] = rig.shard.journal();
    const [outcome] = await rig.shard.run([{ ...operation, lookup: { epoch: 1, seq: 0 } }]);
    expect(outcome.status).toBe('needs_lookup');
  });

  it('closes a hold once, whether its record is here, dropped or lost', async () => {
    const rig = await rigOn(kind, [budget(1000)], [], { maxRecords: 1 });
    const [settled, released] = [await rig.reserve(3), await rig.reserve(3)];
    const expired = await rig.reserve(5, 10);
    await settled.settle(2);
    await released.release();
    for (const lose of [() => rig.at(20_000).shard.sweep(), () => rig.shard.recover()]) {
      await lose();
      expect((await settled.settle(2)).status).toBe('repeated');
      for (const act of [() => settled.settle(3), settled.release, released.settle]) {
        expect((await act()).status).toBe('reservation_closed');
      }
    }
    expect((await expired.settle(7)).status).toBe('done');
    expect(rig.shard.doubled).toEqual([]);
  });

  it('has what open holds took after a recovery, and gives it back once', async () => {
    const perUser = budget(50, 'day', { name: 'user', per: ['user'] });
    const rig = await rigOn(kind, [budget(100), concurrency(1), bucket(100, 1, DAY_MS), perUser]);
    const labels = { user: 'a' };
    const hold = await rig.reserve(40, 60_000, { labels });
    await rig.shard.recover();
    expect(await rig.remaining(labels)).toEqual([60, 0, 60, 10]);
    expect((await hold.extend(90_000)).status).toBe('done');
    await rig.at(70_000).shard.recover();
    expect(await rig.remaining(labels)).toEqual([60, 0, 60, 10]);
    expect(await rig.at(90_000).remaining(labels)).toEqual([100, 1, 100, 50]);
  });
});
