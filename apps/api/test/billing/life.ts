import { budget } from '@weir/testing/limits';
import { until } from '@weir/testing/until';
import { TakeoverJob } from '../../src/manage/plans/takeover.job';
import { Restarts } from '../../src/manage/tenants/restarts.job';
import { Ledger } from '../../src/sync/ledger.service';
import type { Weir } from '../harness';
import { compact, report, seeded } from '../usage/deltas';
import { chain } from './plans';

export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;
export const iso = (atMs: number) => new Date(atMs).toISOString();

const STEPS = 120;
const METER = { meter: 'tokens', whenUnnamed: 'skip' };
const link = (name: string, amount: number, period: 'month' | 'year' | 'lifetime', more = {}) =>
  budget(amount, period, { name, ...METER, ...more });
const TO_CREDIT = { overflowTo: 'credit' };
const PLANS = {
  Free: [link('included', 30, 'month', TO_CREDIT), link('credit', 0, 'lifetime')],
  Pro: chain(40, 60, METER),
  Rolling: [
    link('included', 50, 'month', { ...TO_CREDIT, rollover: { max: 70 } }),
    ...chain(0, null, METER).slice(1),
  ],
  Annual: [link('included', 120, 'year', TO_CREDIT), ...chain(0, 40, METER).slice(1)],
};

/**
 * A customer's random life. It keeps its own record of what the answers said was charged and when,
 * of its plans, and of its restarts. `loseState` takes the engine's balances away.
 */
export async function live(weir: Weir, seed: number, loseState?: () => Promise<unknown>) {
  const { api, clock, app } = weir;
  const random = seeded(seed * 7919);
  const upTo = (most: number) => 1 + Math.floor(random() * most);
  const pick = <Item>(items: Item[]) => items[upTo(items.length) - 1];

  const planIds: string[] = [];
  for (const [name, limits] of Object.entries(PLANS)) {
    planIds.push((await api.create('/v1/plans', { name, limits })).id);
  }
  const key = await api.createKey({}, { planId: pick(planIds), callLogDays: 400 });
  const { tenantId } = key;
  const path = `/v1/tenants/${tenantId}`;
  const tenures = [{ planId: (await api.get(path)).body.planId, atMs: clock.nowMs() }];
  const restartsMs: number[] = [];
  const calls: { atMs: number; tokens: number; allowed: number; rejected: number }[] = [];
  const holds: { id: string; endMs: number }[] = [];
  const grantIds: string[] = [];
  let next: { planId: string; at: string; restartMonth?: boolean } | undefined;

  const note = (call: object) =>
    calls.push({ atMs: clock.nowMs(), tokens: 0, allowed: 0, rejected: 0, ...call });
  const takeOne = <Item>(items: Item[]) => items.splice(upTo(items.length) - 1, 1)[0];
  const otherPlan = () => pick(planIds.filter((id) => id !== tenures.at(-1).planId));
  const patch = async (fields: object) => (await api.patch(path, fields).expect(200)).body;
  const currentMonth = async () =>
    (await report(weir, { tenantId, period: 'current' }, '/v1/statements')).items[0];
  const finishJobs = () =>
    app
      .get(TakeoverJob)
      .run()
      .then(() => app.get(Restarts).finish());

  async function decide(route: string, fields: object = {}) {
    const tokens = upTo(25);
    const subject = pick([{ key: key.secret }, { tenantId }]);
    const { body, status } = await api.post(route, { ...subject, cost: { tokens }, ...fields });
    expect([200, 201, 429]).toContain(status);
    return { ...body, tokens };
  }
  async function check() {
    const { allowed, tokens } = await decide('/v1/check');
    note(allowed ? { tokens, allowed: 1 } : { rejected: 1 });
  }
  const charge = async () => note({ tokens: (await decide('/v1/charges')).tokens });
  async function reserve() {
    const { allowed, reservationId } = await decide('/v1/reservations', { ttlMs: DAY });
    note(allowed ? { allowed: 1 } : { rejected: 1 });
    if (allowed) holds.push({ id: reservationId, endMs: clock.nowMs() + DAY });
  }
  async function close() {
    const hold = takeOne(holds);
    if (!hold) return;
    const { id, endMs } = hold;
    if (random() < 0.3) return api.post(`/v1/reservations/${id}/release`);
    const tokens = upTo(40);
    const { status } = await api.post(`/v1/reservations/${id}/settle`, { cost: { tokens } });
    expect(clock.nowMs() < endMs ? [200] : [200, 404, 409]).toContain(status);
    if (status === 200) note({ tokens });
  }

  async function grant() {
    const terms = pick([
      { amount: upTo(30) },
      { amount: -upTo(10) },
      { amount: upTo(20), limitName: 'included' },
      { amount: upTo(40), expiresAt: iso(clock.nowMs() + upTo(48) * HOUR) },
      { amount: upTo(40), expiresAt: iso(clock.nowMs() + upTo(40) * DAY) },
    ]);
    const body = { limitName: 'credit', idempotencyKey: String(random()), ...terms };
    const { grantId } = (await api.post(`${path}/grants`, body).expect(200)).body;
    if (terms.amount > 0) grantIds.push(grantId);
  }
  async function voidGrant() {
    const id = takeOne(grantIds);
    if (!id) return;
    const send = async () => (await api.post(`${path}/grants/${id}/void`, {}).expect(200)).body;
    expect((await send()).voided).toBe((await send()).voided);
  }
  const reset = () => api.post(`${path}/reset`, { limitName: 'included' }).expect(200);

  async function changePlan() {
    const [planId, restartMonth, atMs] = [otherPlan(), random() < 0.5, clock.nowMs()];
    const { from } = await currentMonth();
    await patch({ planId, restartMonth });
    tenures.push({ planId, atMs });
    next = undefined;
    if (!restartMonth) return;
    const restartMs = Math.max(atMs, Date.parse(from) + 1);
    restartsMs.push(restartMs);
    // A call belongs to the month whose limits decided it, even in the restart's own millisecond.
    for (const call of calls) if (call.atMs === restartMs) call.atMs--;
    clock.set(iso(restartMs));
  }
  async function schedulePlan() {
    const at = pick([undefined, iso(clock.nowMs() + upTo(3) * 1000), iso(clock.nowMs() + DAY)]);
    const nextPlan = { planId: otherPlan(), at, restartMonth: random() < 0.5 };
    next = (await patch({ nextPlan: random() < 0.85 ? nextPlan : null })).nextPlan;
  }
  function edit() {
    const limits = pick([
      [],
      [link('included', upTo(80), 'month')],
      [link('overage', 15, 'month')],
    ]);
    const hasOverage = [tenures.at(-1), next].every((one) => one?.planId !== planIds[0]);
    return patch(
      pick([
        { limits: hasOverage ? limits : [], allowDormantCredit: true },
        { billingDay: pick([1, 2, 15, 31]) },
        { timeZone: pick(['UTC', 'America/New_York', 'Asia/Kathmandu']) },
      ]),
    );
  }

  async function goTo(atMs: number) {
    clock.set(iso(Math.max(atMs, clock.nowMs())));
    if (!next || Date.parse(next.at) > clock.nowMs()) return;
    tenures.push({ planId: next.planId, atMs: Date.parse(next.at) });
    if (next.restartMonth) restartsMs.push(Date.parse(next.at));
    next = undefined;
    if (random() < 0.5) await finishJobs();
  }
  const wait = () => goTo(clock.nowMs() + pick([1000, 1000, HOUR, 3 * DAY, 12 * DAY]));
  async function waitForMonthEnd() {
    const { to } = await currentMonth();
    await goTo(Date.parse(to) + pick([-1, 0, HOUR]));
  }
  async function tidy() {
    await compact(weir);
    await app.get(Ledger).sync();
    await app.get(Ledger).compactTotals();
    await app.get(Ledger).pruneTotals();
  }
  async function loseAndCompare() {
    const balance = async () => (await api.get(`${path}/balance`).expect(200)).body;
    await finishJobs();
    const before = await balance();
    await loseState();
    expect(await until(balance)).toEqual(before);
  }

  const often = [check, check, check, check, check, check, reserve, reserve, close, close];
  const credit = [grant, grant, voidGrant, charge, reset];
  const plans = [changePlan, changePlan, schedulePlan, edit];
  const time = [wait, wait, waitForMonthEnd, tidy];
  clock.advance(1000);
  for (let step = 1; step <= STEPS; step++) {
    await pick([...often, ...credit, ...plans, ...time])();
    if (loseState && step % 40 === 0) await loseAndCompare();
  }
  await goTo(clock.nowMs() + 40 * DAY);
  await finishJobs();
  return { tenantId, calls, tenures, restartsMs };
}
