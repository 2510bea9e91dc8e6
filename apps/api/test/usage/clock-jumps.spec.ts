import { SettledTime } from '../../src/platform/time/settled-time';
import { startWeir, type Weir } from '../harness';
import { compact, report } from './deltas';
import { fold } from './facts';

const MINUTE = 60_000;
const DAY = 86_400_000;

describe('SettledTime', () => {
  let aheadMs: number;
  let time: SettledTime;
  const daysAhead = () => Math.round((time.nowMs() - Date.now()) / DAY) + 0;
  const readFor = (minutes: number) => Array.from({ length: minutes * 4 }, () => time.read());
  beforeEach(() => {
    aheadMs = 0;
    time = new SettledTime({ nowMs: () => Date.now() + aheadMs } as never, undefined as never);
    time.read();
  });

  it('believes a jump ahead only once it has lasted ten minutes', () => {
    aheadMs = 40 * DAY;
    readFor(9);
    expect(daysAhead()).toBe(0);
    readFor(1);
    expect(daysAhead()).toBe(40);
  });

  it('follows the clock back at once', () => {
    aheadMs = -3 * DAY;
    expect(daysAhead()).toBe(-3);
  });
});

// A test's clock is believed at once, so this is what happens when a jump does last.
describe.each([3, 40, 4000])('after compaction has run %d days ahead', (days) => {
  let weir: Weir;
  beforeAll(async () => (weir = await startWeir()));
  afterAll(() => weir.stop());

  it('an invoice of 140 calls shows 140, and later usage has its minutes again', async () => {
    const { id: keyId, tenantId } = await weir.api.createKey({}, { timeZone: 'Asia/Kolkata' });
    const calls = (count: number, agoMs: number) =>
      fold(weir, [
        { tenantId, keyId, count, atMs: weir.clock.nowMs() - agoMs, labels: { user: 'a' } },
      ]);
    weir.clock.advance(7 * MINUTE);
    await calls(100, 5 * DAY);
    await calls(20, 3 * MINUTE);
    await compact(weir);
    await calls(10, 0);

    weir.clock.advance(days * DAY);
    await compact(weir);
    weir.clock.advance(-days * DAY + MINUTE);
    await calls(10, 0);

    const from = new Date(weir.clock.nowMs() - 6 * DAY).toISOString();
    for (const step of [() => undefined, () => compact(weir)]) {
      weir.clock.advance(2 * MINUTE);
      await step();
      for (const range of [{ period: 'current' }, { from }, { from, tenantId, interval: 'day' }]) {
        for (const more of [
          { groupBy: 'key' },
          { groupBy: 'label.user' },
          { 'label.user': 'a', groupBy: 'tenant' },
        ]) {
          const { totals, groups } = await report(weir, { ...range, ...more });
          expect([totals.allowed, ...groups.map(({ allowed }) => allowed)]).toEqual([140, 140]);
        }
      }
      expect((await report(weir, { tenantId })).totals.allowed).toBe(40);
    }

    weir.clock.advance(3 * DAY);
    await calls(1, 2 * MINUTE);
    await compact(weir);
    const lately = new Date(weir.clock.nowMs() - 3 * MINUTE).toISOString();
    const { series } = await report(weir, { tenantId, from: lately });
    expect(series.map(({ allowed }) => allowed)).toEqual([0, 1, 0, 0]);
  });
});
