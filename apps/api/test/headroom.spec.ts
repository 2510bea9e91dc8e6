import { budget } from '@weir/testing/limits';
import { Decisions } from '../src/decisions/decisions.service';
import {
  CROWDED_FOR_MS,
  Headroom,
  QUICK_CALLS_TO_CLEAR,
  SLOW_CALL_MS,
} from '../src/platform/jobs/headroom';
import { Jobs } from '../src/platform/jobs/jobs';
import { startWeir, type Weir } from './harness';

const times = (length: number, item) => Array.from({ length }, (_, at) => item(at));

afterEach(() => jest.restoreAllMocks());

describe('heavy work', () => {
  let nowMs: number;
  let headroom: Headroom;
  beforeEach(() => {
    nowMs = 1;
    headroom = new Headroom();
    jest.spyOn(performance, 'now').mockImplementation(() => nowMs);
  });

  /** Takes steps, each after the rest that the one before has earned, and answers those rests. */
  const restsAfter = (party: string, ...stepsMs: number[]) =>
    stepsMs.map((stepMs) => {
      nowMs += headroom.restMsOf(party) + stepMs;
      headroom.noteStep(party, stepMs);
      return headroom.restMsOf(party);
    });

  it('never rests while calls are quick', () => {
    headroom.noteCall(SLOW_CALL_MS);
    expect(restsAfter('busy', 500, 500)).toEqual([0, 0]);
  });

  it('takes the least rest that a step asks for, whatever others do', () => {
    headroom.noteStep('busy', 50, 100);
    expect(restsAfter('other', 0)).toEqual([0]);
    expect([headroom.restMsOf('busy'), headroom.isHeavy('busy')]).toEqual([100, true]);
  });

  it('has an eighth of the time once a call is slow, after what it had saved up', () => {
    headroom.noteCall(SLOW_CALL_MS + 1);
    expect(restsAfter('busy', 50, 50, 50, 50, 10)).toEqual([0, 0, 250, 350, 70]);
    expect(['busy', 'other'].map((party) => headroom.isHeavy(party))).toEqual([true, false]);
    expect(restsAfter('other', 20, 20, 20, 20)).toEqual([0, 0, 0, 0]);
    expect(restsAfter('busy', 5000)).toEqual([2000]);
  });

  it('goes at full speed again after many quick calls in a row, or after a while', () => {
    const noteQuick = (count: number) => times(count, () => headroom.noteCall(1));
    for (let round = 0; round < 2; round++) {
      headroom.noteCall(SLOW_CALL_MS + 1);
      noteQuick(QUICK_CALLS_TO_CLEAR - 1);
    }
    expect(restsAfter('busy', 500)).toEqual([2000]);
    noteQuick(1);
    expect(restsAfter('busy', 500)).toEqual([0]);

    headroom.noteCall(SLOW_CALL_MS + 1);
    nowMs += CROWDED_FOR_MS;
    expect(restsAfter('busy', 500)).toEqual([0]);
  });
});

describe('what counts as heavy', () => {
  let weir: Weir;
  let tenant: Weir['api'];
  let tenantId: string;
  let secret: string;
  let steps: jest.SpyInstance;
  let rests: jest.SpyInstance;
  const countOf = (spy: jest.SpyInstance) =>
    spy.mock.calls.filter(([party]) => party === tenantId).length;

  beforeAll(async () => {
    weir = await startWeir();
    tenantId = (await weir.api.create('/v1/tenants', { name: 'Tenant' })).id;
    const token = { name: 'Own', role: 'admin', tenantId };
    ({ secret } = await weir.api.create('/v1/access-tokens', token));
    tenant = weir.api.as(secret);
  });
  beforeEach(() => {
    steps = jest.spyOn(weir.app.get(Headroom), 'noteStep').mockReturnValue();
    rests = jest.spyOn(weir.app.get(Headroom), 'rest');
  });
  afterAll(() => weir.stop());

  it("is each part of a tenant's large batch, also one that is large by its labels", async () => {
    const parts = jest.spyOn(weir.app.get(Decisions), 'decide');
    const checks = times(300, (at) => ({
      tenantId,
      labels: Object.fromEntries(times(8, (name) => [`n${name}`, `${at}`.padEnd(250, 'x')])),
    }));
    await weir.api.post('/v1/check/batch', { checks }).expect(200);
    expect([parts.mock.calls.length, countOf(steps), countOf(rests)]).toEqual([3, 0, 0]);
    const { body } = await tenant.post('/v1/check/batch', { checks }).expect(200);
    expect(body.decisions).toHaveLength(300);
    expect([countOf(steps), countOf(rests)]).toEqual([3, 3]);
  });

  it('is no single call, at the gate either, and no small batch: their times tell whether there is room', async () => {
    const calls = jest.spyOn(weir.app.get(Headroom), 'noteCall');
    await tenant.post('/v1/check', { tenantId }).expect(200);
    await tenant.post('/v1/check/batch', { checks: times(100, () => ({ tenantId })) }).expect(200);
    await tenant.get('/v1/gate').set('x-weir-token', secret).expect(401);
    expect([calls.mock.calls.length, countOf(steps), countOf(rests)]).toEqual([3, 0, 0]);
  });

  it('rests for 15 seconds at most within one batch', async () => {
    const limits = times(64, (at) => budget(1e9, 'day', { name: `l${at}` }));
    const { id: keyId } = await tenant.create('/v1/keys', { name: 'Costly', limits });
    await tenant.post('/v1/check/batch', { checks: times(200, () => ({ keyId })) }).expect(200);
    const longestMs = rests.mock.calls.flatMap(([party, ms]) => (party === tenantId ? ms : []));
    expect(longestMs.length).toBeGreaterThan(8);
    expect(longestMs.reduce((sum, ms) => sum + ms)).toBeCloseTo(15_000);
  });

  it("is a tenant's request with a large body or answer, after which its next one rests", async () => {
    const when = { user: times(64, (at) => `${at}`.padEnd(250, 'x')) };
    const limitsOf = (count: number) =>
      times(count, (at) => budget(1, 'day', { name: `l${at}`, when }));
    const { id } = await tenant.create('/v1/keys', { name: 'Large', limits: limitsOf(5) });
    await tenant.get(`/v1/keys/${id}`).expect(200);
    await weir.api.get(`/v1/keys/${id}`).expect(200);
    await tenant.get('/v1/plans').expect(200);
    expect([countOf(steps), countOf(rests)]).toEqual([2, 0]);

    await tenant.patch(`/v1/keys/${id}`, { limits: limitsOf(20) }).expect(200);
    const leastRestsMs = steps.mock.calls.flatMap(([party, , ms]) =>
      party === tenantId ? ms : [],
    );
    expect(leastRestsMs).toEqual([0, 0, 100]);

    jest.spyOn(weir.app.get(Headroom), 'isHeavy').mockReturnValue(true);
    for (const api of [tenant, weir.api]) {
      for (const path of ['/v1/plans', '/v1/usage']) await api.get(path).expect(200);
    }
    expect(countOf(rests)).toBe(2);
  });
});

it('a job that goes on and on leaves a shutdown the time to save usage', async () => {
  const jobs = new Jobs({} as never);
  await new Promise((started) => jobs.repeat('Testing', 0, () => new Promise(() => started(true))));
  jest.useFakeTimers();
  const stopped = jest.fn();
  void jobs.beforeApplicationShutdown().then(stopped);
  await jest.advanceTimersByTimeAsync(3000).finally(jest.useRealTimers);
  expect(stopped).toHaveBeenCalled();
});
