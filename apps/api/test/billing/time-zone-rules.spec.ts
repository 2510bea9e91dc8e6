import { budget } from '@weir/testing/limits';
import { StoredBounds } from '../../src/books/stored-bounds.job';
import { ManualClock, startWeir, type Weir } from '../harness';
import { compact, query, report } from '../usage/deltas';

// A process has one set of rules. So a tenant is moved, behind Weir's back, to a zone an hour away.
const CASES = [
  { name: 'later', zone: 'Etc/GMT-1', becomes: 'Etc/GMT', old: '31T23', next: '03-01T00' },
  { name: 'earlier', zone: 'Etc/GMT-2', becomes: 'Etc/GMT-3', old: '31T22', next: '02-28T21' },
  { name: 'moved before', zone: 'Etc/GMT-4', becomes: 'Etc/GMT-3', old: '31T20', next: '02-28T21' },
];
const at = (time: string) => `2027-${time}:00:00.000Z`;

let weir: Weir;
afterAll(() => weir.stop());

it('keeps the months, days and periods that were stored under other time zone rules', async () => {
  weir = await startWeir({ clock: new ManualClock('2026-11-10T12:00:00Z') });
  const limits = [budget(100, 'month', { name: 'monthly' }), budget(50, 'day', { name: 'daily' })];
  const ids: string[] = [];
  for (const { name, zone } of CASES) {
    const timeZone = name === 'moved before' ? 'UTC' : zone;
    const { id } = await weir.api.create('/v1/tenants', { name, timeZone, limits });
    await weir.api.patch(`/v1/tenants/${id}`, { timeZone: zone }).expect(200);
    ids.push(id);
  }
  const statementsOf = async (tenantId: string, more = {}) =>
    (await report(weir, { tenantId, ...more }, '/v1/statements')).items;
  async function callAt(time: string) {
    weir.clock.set(at(time));
    for (const tenantId of ids) {
      await weir.api.post('/v1/check', { tenantId, labels: { user: 'a' } }).expect(200);
      await statementsOf(tenantId);
    }
    weir.clock.advance(20 * 60_000);
    await compact(weir);
  }
  for (const time of ['01-01T02', '01-31T12']) await callAt(time);
  const before = await Promise.all(ids.map((id) => statementsOf(id)));

  await weir.app.get(StoredBounds).keep('other');
  for (const [place, { zone, becomes }] of CASES.entries()) {
    await query(
      weir,
      'UPDATE tenants SET calendar = replace(calendar::text, $2, $3)::jsonb, time_zone = $3 WHERE id = $1',
      [ids[place], zone, becomes],
    );
  }
  await weir.stop();
  weir = await startWeir({ stores: weir.stores, clock: weir.clock });

  for (const [place, tenantId] of ids.entries()) {
    expect(await statementsOf(tenantId)).toEqual(before[place]);
    const grant = { limitName: 'monthly', amount: 5, idempotencyKey: 'g' };
    const { body } = await weir.api.post(`/v1/tenants/${tenantId}/grants`, grant).expect(200);
    const resetMs = Date.parse(at(`01-${CASES[place].old}`)) - weir.clock.nowMs();
    expect(body.limits).toMatchObject([
      { used: 2, quota: 105, resetMs },
      { used: 1, resetMs },
    ]);
  }

  // Between the two midnights of each tenant, and then after them all.
  for (const time of ['01-31T20', '01-31T21', '01-31T23', '02-01T12']) await callAt(time);
  for (const [place, tenantId] of ids.entries()) {
    const { old, next } = CASES[place];
    const inJanuary = [4, 4, 2][place];
    const used = 6 - inJanuary;
    const balance = await weir.api.get(`/v1/tenants/${tenantId}/balance`);
    expect(balance.body.limits).toMatchObject([{ used, quota: 100 }, { used }]);
    const [february, january, ...earlier] = await statementsOf(tenantId);
    expect(earlier).toEqual(before[place].slice(1));
    expect([january, february]).toMatchObject([
      { from: before[place][0].from, to: at(`01-${old}`), final: true, allowed: inJanuary },
      { from: at(`01-${old}`), to: at(next), final: false, allowed: used },
    ]);
    expect(january.budgets).toMatchObject([{ charged: inJanuary }, { charged: inJanuary }]);
    expect(await statementsOf(tenantId, { period: '2027-01' })).toEqual([january]);
    for (const filter of [{}, { 'label.user': 'a' }]) {
      const usage = await report(weir, { tenantId, period: '2027-01', interval: 'day', ...filter });
      expect(usage).toMatchObject({ from: january.from, to: january.to });
      const allowed = usage.series.map((day) => day.allowed);
      expect(allowed).toEqual([1, ...Array(29).fill(0), inJanuary - 1]);
    }
  }
}, 120_000);
