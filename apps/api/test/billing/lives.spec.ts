import { describeWith } from '@weir/testing/describe-with';
import { startRedis } from '@weir/testing/redis-server';
import { embeddedStores, freshStores } from '@weir/testing/stores';
import { startWeir, type Weir } from '../harness';
import { report } from '../usage/deltas';
import { DAY, HOUR, iso, live } from './life';

/** `LIVES=30 npm test -- lives` searches harder. */
const seedsFrom = (first: number, count: number) =>
  Array.from({ length: Number(process.env.LIVES ?? count) }, (_, place) => first + place);
const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);

/** What each budget paid, leaving out those that paid nothing. */
function byName(payments: [name: string, amount: number][]) {
  const totals: Record<string, number> = {};
  for (const [name, amount] of payments) if (amount) totals[name] = (totals[name] ?? 0) + amount;
  return totals;
}

let weir: Weir;

async function expectBooksToBalance(seed: number, loseState?: () => Promise<unknown>) {
  weir.clock.set(`${2026 + 2 * seed}-01-15T12:00:00Z`);
  const bornMs = weir.clock.nowMs();
  const { tenantId, calls, tenures, restartsMs } = await live(weir, seed, loseState);
  const nowMs = weir.clock.nowMs();
  const list = async (path: string, query = {}) =>
    (await report(weir, { tenantId, pageSize: 1000, ...query }, path)).items;
  const months = (await list('/v1/statements')).reverse();

  const bounds = [months[0].from, ...months.map(({ to }) => to)];
  expect(months.map(({ from }) => from)).toEqual(bounds.slice(0, -1));
  expect(bounds).toEqual([...new Set(bounds)].sort());
  expect(bounds).toEqual(expect.arrayContaining(restartsMs.map(iso)));
  expect([bounds[0] <= iso(bornMs), iso(nowMs) < bounds.at(-1)]).toEqual([true, true]);

  for (const { from, to, allowed, rejected, cost, budgets, plans, late, final } of months) {
    const [fromMs, toMs] = [Date.parse(from), Date.parse(to)];
    const made = calls.filter(({ atMs }) => fromMs <= atMs && atMs < toMs);
    const total = (figure: string) => sum(made.map((call) => call[figure]));
    const tokens = total('tokens');
    const paid = byName(budgets.map(({ name, charged }) => [name, charged]));
    expect({ from, allowed, rejected, tokens: cost.tokens ?? 0, late, final }).toEqual({
      ...{ from, allowed: total('allowed'), rejected: total('rejected'), tokens },
      final: toMs + HOUR <= nowMs,
    });
    expect([from, sum(Object.values(paid))]).toEqual([from, tokens]);

    const logged = await list('/v1/call-log', { from, to });
    const payments = logged.flatMap(({ paidBy }) => paidBy.map((one) => [one.name, one.amount]));
    expect([from, sum(logged.map(({ cost }) => cost.tokens ?? 0)), byName(payments)]).toEqual([
      from,
      tokens,
      paid,
    ]);

    // A report's range is widened to its grain, so it cannot end at a restart.
    if (!restartsMs.includes(fromMs) && !restartsMs.includes(toMs)) {
      const { totals } = await report(weir, { tenantId, from, to });
      expect(totals).toMatchObject({ allowed, rejected, cost });
    }

    const joined = plans.flatMap((plan) => [plan.from, plan.to]);
    const seams = plans.slice(1).flatMap((plan) => [plan.from, plan.from]);
    if (toMs > bornMs) expect(joined).toEqual([iso(Math.max(fromMs, bornMs)), ...seams, to]);
    for (const plan of plans) {
      const during = [Date.parse(plan.from), Math.min(Date.parse(plan.to) - 1, nowMs)];
      const had = during.map((atMs) => tenures.findLast((one) => one.atMs <= atMs).planId);
      expect([plan.from, ...had]).toEqual([plan.from, plan.planId, plan.planId]);
    }
  }

  const { totals } = await report(weir, { tenantId, from: iso(bornMs - 2 * DAY) });
  expect([totals.allowed, totals.rejected, totals.cost.tokens]).toEqual(
    ['allowed', 'rejected', 'tokens'].map((figure) => sum(calls.map((call) => call[figure]))),
  );
  expect(sum(months.map(({ cost }) => cost.tokens ?? 0))).toBe(totals.cost.tokens);
  // A life in which no call overflowed would prove little.
  const payers = months.flatMap(({ budgets }) => budgets.filter(({ charged }) => charged > 0));
  expect(new Set(payers.map(({ name }) => name)).size).toBeGreaterThan(1);
  await weir.api.delete(`/v1/tenants/${tenantId}?revokeKeys=true`).expect(204);
}

describeWith('postgres', 'redis')('the books balance through losses of Redis', () => {
  let redis: Awaited<ReturnType<typeof startRedis>>;
  beforeAll(async () => {
    redis = await startRedis();
    weir = await startWeir({ stores: { ...(await freshStores()), REDIS_URL: redis.url } });
  });
  afterAll(async () => {
    await weir.stop();
    await redis.destroy();
  });

  it.each(seedsFrom(1, 2))('in life %i', (seed) =>
    expectBooksToBalance(seed, () => redis.send('flushall')),
  );
});

describe('the books balance, embedded', () => {
  beforeAll(async () => (weir = await startWeir({ stores: await embeddedStores() })));
  afterAll(() => weir.stop());

  it.each(seedsFrom(51, 1))('in life %i', (seed) => expectBooksToBalance(seed));
});
