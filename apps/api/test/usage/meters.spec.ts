import { budget } from '@weir/testing/limits';
import { parse } from 'csv-parse/sync';
import { startWeir, type Weir } from '../harness';
import { compact, insertDeltas, query, report } from './deltas';
import { fold } from './facts';

const MINUTE = 60_000;
const meters = (length: number, prefix = 'm') => Array.from({ length }, (_, at) => prefix + at);

let weir: Weir;
beforeAll(async () => (weir = await startWeir()));
afterAll(() => weir.stop());

async function keyCounting(meter: string) {
  const limits = [budget(1e6, 'month', { meter, whenUnnamed: 'skip' })];
  const plan = await weir.api.create('/v1/plans', { name: 'Metered', limits });
  return weir.api.createKey({ planId: plan.id });
}

async function expectBounded(tenantId: string, cost: object) {
  for (const parameters of [{ tenantId }, { tenantId, groupBy: 'key' }, { groupBy: 'tenant' }]) {
    const usage = await report(weir, parameters);
    const own = usage.groups?.find((group) => [group.id, group.tenantId].includes(tenantId));
    expect(usage.otherMeters).toBe(true);
    expect((own ?? usage.totals).cost).toMatchObject(cost);
    expect(Object.keys((own ?? usage.totals).cost)).toHaveLength(256 + Object.keys(cost).length);
  }
  const { text } = await weir.api
    .get('/v1/usage')
    .query({ tenantId, groupBy: 'key', format: 'csv' });
  const [row] = parse(text, { columns: true, bom: true });
  expect(row['cost._other']).toBe(String(cost['_other']));
}

it("sums a tenant's meters past 256, except those that a limit counts", async () => {
  const { id: keyId, tenantId } = await keyCounting('tokens');
  const other = await weir.api.createKey();
  const calls = (names: string[]) =>
    fold(
      weir,
      names.map((name) => ({ tenantId, keyId, cost: { [name]: 2 }, labels: { user: 'a' } })),
    );
  await calls(meters(256));
  expect(await report(weir, { tenantId })).not.toHaveProperty('otherMeters');
  await calls([...meters(744, 'late'), 'tokens', 'm0']);
  await fold(weir, [{ tenantId: other.tenantId, cost: { late0: 5 } }]);

  const cost = { permits: 1002, tokens: 2, _other: 1488 };
  await expectBounded(tenantId, cost);
  weir.clock.advance(20 * MINUTE);
  await compact(weir);
  await expectBounded(tenantId, cost);
  expect((await report(weir, { tenantId, 'label.user': 'a' })).totals.cost).toMatchObject({
    ...cost,
    m0: 4,
  });
  expect((await report(weir, { tenantId: other.tenantId })).totals.cost).toEqual({
    permits: 1,
    late0: 5,
  });
  await fold(weir, [{ tenantId, cost: { m1: 9 } }]);
  expect(
    (await report(weir, { tenantId, groupBy: 'label.user', sort: 'cost.m1' })).groups,
  ).toMatchObject([
    { id: null, allowed: 1, cost: { m1: 9 } },
    { id: 'a', allowed: 1002, cost: { ...cost, m1: 2 } },
  ]);
  const { rows } = await query(weir, 'SELECT DISTINCT meter FROM usage_days WHERE tenant_id = $1', [
    tenantId,
  ]);
  expect(rows).toHaveLength(259);
});

it('does the same with the meters that format 1 stored', async () => {
  const { id: keyId, tenantId } = await keyCounting('zTokens');
  const atMs = weir.clock.nowMs() - 30 * MINUTE;
  const stored = [...meters(1000), 'zTokens'].map((meter) => ({ meter, calls: 0, cost: 2 }));
  await insertDeltas(
    weir,
    stored.map((delta) => ({ atMs, tenantId, keyId, ...delta })),
  );

  await expectBounded(tenantId, { zTokens: 2, _other: 1488 });
  await compact(weir);
  await expectBounded(tenantId, { zTokens: 2, _other: 1488 });
});

it('refuses a report of too many meters, and still serves each tenant', async () => {
  const tenants = await Promise.all(
    meters(40).map((name) => weir.api.create('/v1/tenants', { name })),
  );
  const atMs = weir.clock.nowMs();
  await insertDeltas(
    weir,
    tenants.flatMap(({ id, name }) =>
      meters(256, `${name}_`).map((meter) => ({ atMs, tenantId: id, meter, calls: 0 })),
    ),
  );
  const { body } = await weir.api.get('/v1/usage?groupBy=key&format=csv').expect(400);
  expect(body.detail).toBe('The report would have more than 10,000 meters. Choose one tenant.');
  const { totals } = await report(weir, { tenantId: tenants[0].id });
  expect(Object.keys(totals.cost)).toHaveLength(256);
});
