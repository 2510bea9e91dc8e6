import { describeWith } from '@weir/testing/describe-with';
import { bucket, budget } from '@weir/testing/limits';
import { startWeirProcess, type WeirProcess } from '@weir/testing/weir-process';
import { freshStores } from '@weir/testing/stores';
import { flood, totalsOf } from './accounts';

describeWith('postgres', 'redis')('two processes on one Redis', () => {
  let one: WeirProcess;
  let two: WeirProcess;

  beforeAll(async () => {
    const stores = await freshStores();
    [one, two] = await Promise.all([startWeirProcess({ stores }), startWeirProcess({ stores })]);
  });
  afterAll(() => Promise.all([one.stop(), two.stop()]));

  it('admit exactly the limit, and report the same numbers', async () => {
    const key = await one.api.createKey({ limits: [budget(5, 'lifetime')] });
    expect(await flood([one.api, two.api], { key: key.secret }, 1000)).toEqual({
      ok: 5,
      budget_exhausted: 995,
    });
    for (const { api } of [one, two]) {
      expect(await totalsOf(api, key)).toEqual({
        allowed: 5,
        rejected: 995,
        rejectedBy: { budget_exhausted: 995 },
        cost: { permits: 5 },
      });
    }
  });

  it('obey each edit on the next decision, while calls keep coming', async () => {
    const limitsOf = (capacity: number) => [bucket(capacity, 100, 86_400_000)];
    const plan = await one.api.create('/v1/plans', { name: 'Plan', limits: limitsOf(10) });
    const key = await one.api.createKey({ planId: plan.id });
    const traffic = flood([one.api, two.api], { key: key.secret, cost: 0 }, 600);
    for (let capacity = 11; capacity < 26; capacity++) {
      await one.api.patch(`/v1/plans/${plan.id}`, { limits: limitsOf(capacity) }).expect(200);
      const { body } = await two.api.post('/v1/check', { key: key.secret, cost: 0 });
      expect(body.limits[0].quota).toBe(capacity);
    }
    expect(await traffic).toEqual({ ok: 600 });
  });

  it('both refuse a key or an access token revoked through one', async () => {
    const key = await one.api.createKey();
    const token = await one.api.create('/v1/access-tokens', { name: 'Service', role: 'enforce' });
    const check = ({ api }: WeirProcess) =>
      api.as(token.secret).post('/v1/check', { key: key.secret });
    await Promise.all([check(one).expect(200), check(two).expect(200)]);
    await one.api.post(`/v1/keys/${key.id}/revoke`).expect(200);
    await Promise.all([check(one).expect(403), check(two).expect(403)]);
    await one.api.delete(`/v1/access-tokens/${token.id}`).expect(204);
    await Promise.all([check(one).expect(401), check(two).expect(401)]);
  });

  it('both know an imported key that one had found unknown', async () => {
    const { tenantId } = await one.api.createKey();
    const key = 'legacy_0123456789abcdef0123456789';
    await two.api.post('/v1/check', { key }).expect(403);
    await one.api
      .post(`/v1/keys/import?tenantId=${tenantId}`, [{ name: 'Legacy', key }])
      .expect(200);
    await two.api.post('/v1/check', { key }).expect(200);
  });

  it('log no secret', async () => {
    const key = await one.api.createKey();
    await one.api.post(`/v1/check?key=${key.secret}`, { key: key.secret, extra: key.secret });
    expect(one.output() + two.output()).not.toMatch(/w[kt]_\w{10}/);
  });
});
