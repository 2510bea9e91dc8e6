import { bucket, budget, concurrency } from '@weir/testing/limits';
import { CAPS, DAY_MS, describeEngines, rigOn } from './rig';

describeEngines('reservations', (kind) => {
  it('grants no more than the budget holds, and charges the true cost', async () => {
    const rig = await rigOn(kind, [budget(100)]);
    const holds = await Promise.all(Array.from({ length: 10 }, () => rig.reserve(30)));
    const granted = holds.filter(({ allowed }) => allowed);
    expect(granted).toHaveLength(3);
    await Promise.all(granted.map((hold) => hold.settle(20)));
    expect(await rig.remaining()).toEqual([40]);
  });

  it('frees an abandoned hold by itself', async () => {
    const rig = await rigOn(kind, [], [budget(100)]);
    await rig.reserve(80, 60_000);
    expect(await rig.at(59_000).check(30)).toMatchObject({
      code: 'budget_exhausted',
      retryAfterMs: 1000,
    });
    expect((await rig.at(61_000).check(30)).allowed).toBe(true);
  });

  it('settles once: the same again is free, and anything else conflicts', async () => {
    const rig = await rigOn(kind, [
      budget(100, 'day', { meter: 'tokens' }),
      budget(9, 'day', { name: 'calls' }),
    ]);
    const hold = await rig.reserve({ tokens: 50 });
    expect((await hold.settle({ tokens: 130 })).limits).toMatchObject([
      { debt: 30 },
      { remaining: 8 },
    ]);
    expect(await hold.settle({ tokens: 130, permits: 1 })).toMatchObject({
      status: 'repeated',
      limits: [{ debt: 30 }, { remaining: 8 }],
    });
    for (const act of [() => hold.settle({ tokens: 1 }), hold.release, () => hold.extend(1)]) {
      expect((await act()).status).toBe('reservation_closed');
    }
  });

  it('charges a refilled bucket only the difference from the hold', async () => {
    const rig = await rigOn(kind, [bucket(100, 100, 1000)]);
    const hold = await rig.reserve(100);
    rig.at(5000);
    expect((await hold.settle(110)).limits[0].remaining).toBe(90);
  });

  it('gives everything back on release, buckets up to their capacity', async () => {
    const rig = await rigOn(kind, [bucket(10, 1, 1000), budget(10), concurrency(1)]);
    const hold = await rig.reserve(6);
    rig.at(3000);
    await hold.release();
    expect((await hold.release()).status).toBe('repeated');
    expect(await rig.remaining()).toEqual([10, 10, 1]);
    expect((await hold.settle(1)).status).toBe('reservation_closed');
  });

  it('settles for a day after expiry, in the period of the settlement', async () => {
    const rig = await rigOn(kind, [budget(100, 'day')]);
    const [early, late] = [await rig.reserve(10, 1000), await rig.reserve(10, 1000)];
    rig.at(1000);
    expect((await early.extend(1000)).status).toBe('reservation_expired');
    rig.at(DAY_MS + 999);
    expect((await early.settle(7)).limits[0].remaining).toBe(93);
    rig.at(DAY_MS + 1000);
    expect((await late.settle(7)).status).toBe('reservation_expired');
  });

  it('carries an open hold into the next period, and extends it from now', async () => {
    const rig = await rigOn(kind, [budget(100, 'hour')]);
    const hold = await rig.at(3_599_000).reserve(40, 2000);
    rig.at(3_600_500);
    await hold.extend(2000);
    expect(await rig.at(3_602_499).remaining()).toEqual([60]);
    expect(await rig.at(3_602_500).remaining()).toEqual([100]);
  });

  it('gives a slot to each reservation, whatever its cost, and none to a check', async () => {
    const rig = await rigOn(kind, [concurrency(2)]);
    expect(await rig.burst(5)).toBe(5);
    const first = await rig.reserve(50);
    await rig.reserve(0, 1000);
    expect((await rig.reserve(0)).code).toBe('concurrency_limited');
    expect((await rig.check()).code).toBe('concurrency_limited');
    await first.settle();
    expect(await rig.remaining()).toEqual([1]);
    expect(await rig.at(1000).remaining()).toEqual([2]);
  });

  it("starts a queued reservation's time when its wait ends", async () => {
    const rig = await rigOn(kind, [bucket(1, 1, 1000)]);
    await rig.check();
    expect(await rig.reserve(1, 500, { maxWaitMs: 1000 })).toMatchObject({
      waitMs: 1000,
      expiresAt: '2027-01-15T12:00:01.500Z',
    });
  });

  it("caps a tenant's open holds", async () => {
    const rig = await rigOn(kind, []);
    for (let count = 0; count < CAPS.maxHolds; count++) await rig.reserve(1, 1000);
    expect(await rig.reserve()).toMatchObject({ code: 'too_many_holds', retryAfterMs: null });
    expect((await rig.at(1000).reserve()).allowed).toBe(true);
  });
});
