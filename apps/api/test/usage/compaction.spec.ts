import { Calendar } from '@weir/engine';
import { embeddedStores, freshStores } from '@weir/testing/stores';
import { startWeir, type Weir } from '../harness';
import { compact, type Delta, insertDeltas, query, report, seeded } from './deltas';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const iso = (atMs: number) => new Date(atMs).toISOString();
const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);

const ZONES = [
  { timeZone: 'UTC', billingDay: 1 },
  { timeZone: 'America/New_York', billingDay: 31 },
  { timeZone: 'Asia/Kathmandu', billingDay: 15 },
  { timeZone: 'Australia/Lord_Howe', billingDay: 5 },
];

describe.each([
  ['servers', freshStores, 24],
  ['embedded', embeddedStores, 4],
])('compaction, %s', (_, stores, rounds) => {
  let weir: Weir;
  const tenants: { id: string; keyIds: string[]; calendar: Calendar; timeZone: string }[] = [];
  const history: Delta[] = [];
  const random = seeded(7);
  const pick = <Item>(items: Item[]) => items[Math.floor(random() * items.length)];
  const ago = () => random() * pick([2 * MINUTE, HOUR, 3 * DAY, 40 * DAY, 70 * DAY]);

  const add = (deltas: Delta[]) => {
    history.push(...deltas);
    return insertDeltas(weir, deltas);
  };
  const someDeltas = (count: number) =>
    Array.from({ length: count }, (): Delta => {
      const { id, keyIds } = pick(tenants);
      const code = pick(['ok', 'ok', 'rate_limited']);
      const calls = pick([1, 2, 30, -1]);
      const atMs = Math.floor((weir.clock.nowMs() - ago()) / 1000) * 1000;
      const cost = code === 'ok' ? calls * 7 : 0;
      return { atMs, tenantId: id, keyId: pick([...keyIds, '']), code, calls, cost };
    });
  const figuresOf = (deltas: Delta[]) => [
    sum(deltas.filter((d) => d.code === 'ok').map((d) => d.calls)),
    sum(deltas.filter((d) => d.code !== 'ok').map((d) => d.calls)),
    sum(deltas.map((d) => d.cost)),
  ];
  const shown = (totals) => [totals.allowed, totals.rejected, totals.cost.permits ?? 0];
  const summed = (parts) => [0, 1, 2].map((at) => sum(parts.map((part) => shown(part)[at])));
  const between = (fromMs: number, toMs: number, tenantId?: string) =>
    history.filter(
      (d) => d.atMs >= fromMs && d.atMs < toMs && d.tenantId === (tenantId ?? d.tenantId),
    );

  beforeAll(async () => {
    weir = await startWeir({ stores: await stores() });
    weir.clock.set('2027-03-01T00:00:00Z');
    for (const zone of ZONES) {
      const first = await weir.api.createKey({}, zone);
      const second = await weir.api.create('/v1/keys', { tenantId: first.tenantId, name: 'Key' });
      const calendar = Calendar.fixed(zone.timeZone, zone.billingDay);
      tenants.push({ id: first.tenantId, keyIds: [first.id, second.id], calendar, ...zone });
    }
  });
  afterAll(() => weir.stop());

  it('reports any range exactly, whenever usage arrives and compaction runs', async () => {
    for (let round = 0; round < rounds; round++) {
      weir.clock.advance(Math.floor(random() * pick([MINUTE, 20 * MINUTE, DAY, 9 * DAY])));
      await add(someDeltas(150));
      if (random() < 0.7) await compact(weir);
      await add(someDeltas(20));

      const nowMs = weir.clock.nowMs();
      const [fromMs, toMs] = [nowMs - ago(), pick([nowMs + 1, nowMs - ago()])].sort(
        (a, b) => a - b,
      );
      const interval = pick(toMs - fromMs < 2 * HOUR ? ['minute', 'hour'] : ['day', 'month']);
      const range = { from: iso(fromMs), to: iso(toMs), interval };

      const byTenant = await report(weir, { ...range, groupBy: 'tenant' });
      const expected: Delta[] = [];
      for (const { id, keyIds } of tenants) {
        const own = await report(weir, { ...range, tenantId: id, groupBy: 'key' });
        expect(Date.parse(own.from)).toBeLessThanOrEqual(fromMs);
        expect(Date.parse(own.to)).toBeGreaterThanOrEqual(Math.floor(toMs));
        const deltas = between(Date.parse(own.from), Date.parse(own.to), id);
        expected.push(...deltas);
        expect(shown(own.totals)).toEqual(figuresOf(deltas));
        expect(summed(own.groups)).toEqual(figuresOf(deltas));
        expect(summed(byTenant.groups.filter((group) => group.id === id))).toEqual(
          figuresOf(deltas),
        );
        own.series.forEach((slot, index) => {
          const endMs = Date.parse(own.series[index + 1]?.start ?? own.to);
          const inSlot = deltas.filter((d) => d.atMs >= Date.parse(slot.start) && d.atMs < endMs);
          if (interval !== 'minute' || fromMs > nowMs - 2 * DAY) {
            if (interval !== 'hour' || fromMs > nowMs - 35 * DAY) {
              expect(shown(slot)).toEqual(figuresOf(inSlot));
            }
          }
        });
        if (id === tenants[round % tenants.length].id) {
          const ofKey = await report(weir, { ...range, keyId: keyIds[0] });
          expect(shown(ofKey.totals)).toEqual(
            figuresOf(deltas.filter((d) => d.keyId === keyIds[0])),
          );
        }
      }
      expect(shown(byTenant.totals)).toEqual(figuresOf(expected));
      const byCode = await report(weir, { ...range, groupBy: 'code' });
      expect(summed(byCode.groups)).toEqual(figuresOf(expected));

      const period = pick(['current', 'previous']);
      const billed = await report(weir, { period, groupBy: 'tenant' });
      expect(shown(billed.totals)).toEqual(summed(billed.groups));
      for (const { id, calendar } of tenants) {
        const current = calendar.periodAt('month', nowMs);
        const month =
          period === 'current' ? current : calendar.periodAt('month', current.startMs - 1);
        expect(summed(billed.groups.filter((group) => group.id === id))).toEqual(
          figuresOf(between(month.startMs, month.endMs, id)),
        );
      }
    }
  }, 120_000);

  const allTime = async () =>
    shown((await report(weir, { from: '2026-01-01T00:00:00Z', interval: 'month' })).totals);

  it('loses nothing when it fails before its commit', async () => {
    await query(weir, 'ALTER TABLE usage_compaction ADD CONSTRAINT broken CHECK (false) NOT VALID');
    await add(someDeltas(100));
    weir.clock.advance(HOUR);
    await expect(compact(weir)).rejects.toThrow(/broken/);
    expect(await allTime()).toEqual(figuresOf(history));
    await query(weir, 'ALTER TABLE usage_compaction DROP CONSTRAINT broken');
    await compact(weir);
    expect(await allTime()).toEqual(figuresOf(history));
  });

  it('counts once while two processes compact and reports run', async () => {
    const { stores, clock } = weir;
    const other = stores.DATABASE_URL ? await startWeir({ stores, clock }) : weir;
    for (let round = 0; round < 4; round++) {
      await add(someDeltas(300));
      weir.clock.advance(10 * MINUTE);
      const [first, , , last] = await Promise.all([
        allTime(),
        compact(weir),
        compact(other),
        allTime(),
      ]);
      expect([first, last]).toEqual([figuresOf(history), figuresOf(history)]);
    }
    if (other !== weir) await other.stop();
  });

  it('stores a row for a key and a minute, however many calls it had', async () => {
    weir.clock.advance(HOUR);
    const startMs = Math.floor(weir.clock.nowMs() / MINUTE) * MINUTE - 2 * MINUTE;
    const [keyId] = tenants[0].keyIds;
    const call = { tenantId: tenants[0].id, keyId, code: 'ok', calls: 1, cost: 1 };
    await add(Array.from({ length: 600 }, (_, at) => ({ ...call, atMs: startMs + at * 100 })));
    await compact(weir);
    const { rows } = await query(
      weir,
      'SELECT calls FROM usage_rollups WHERE minutes = 1 AND key_id = $1 AND start = $2',
      [keyId, iso(startMs)],
    );
    expect(rows).toEqual([{ calls: '600' }]);
  });

  it('drops demand, then minutes, then quarter-hours, with totals unchanged', async () => {
    const kept = async (advanceMs: number) => {
      weir.clock.advance(advanceMs);
      await compact(weir);
      expect(await allTime()).toEqual(figuresOf(history));
      const { rows } = await query(
        weir,
        `SELECT 'deltas' AS name FROM usage_deltas UNION SELECT 'demand' FROM usage_demand
         UNION SELECT minutes || ' min' FROM usage_rollups UNION SELECT 'days' FROM usage_days`,
      );
      return rows.map(({ name }) => name).sort();
    };
    expect(await kept(23 * HOUR)).toEqual(['1 min', '15 min', '60 min', 'days', 'demand']);
    expect(await kept(2 * HOUR)).toEqual(['1 min', '15 min', '60 min', 'days']);
    expect(await kept(25 * HOUR)).toEqual(['15 min', '60 min', 'days']);
    expect(await kept(36 * DAY)).toEqual(['days']);
  });
});
