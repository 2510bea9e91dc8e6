import { execFileSync } from 'node:child_process';
import { describeWith } from '../testing/describe-with';
import { bucket, budget } from '../testing/limits';
import { ADMIN_TOKEN } from '../testing/stores';
import { WEIR_BIN } from '../testing/weir-process';
import { killEveryProcess, newStores, startRelease, startToday } from './installation';
import { buildReleases, LAST_FORMAT, releaseOf } from './releases';
import { HOUR_MS } from './stored-data';

/** Each has its upgrade step in the changelog. */
const REMOVED_METRICS = ['weir_record_window_seconds'];

beforeAll(buildReleases, 600_000);

describeWith('postgres', 'redis')('what programs were written against', () => {
  let weir, sdk, client;
  beforeAll(async () => {
    weir = await startToday(await newStores());
    sdk = await import(releaseOf(LAST_FORMAT).sdk);
    client = new sdk.Weir({ url: weir.url, token: ADMIN_TOKEN, timeoutMs: 20_000 });
  }, 180_000);
  afterAll(killEveryProcess);

  it('has every released metric, flag and setting that the help names', async () => {
    const old = await startRelease(LAST_FORMAT, await newStores());
    const metricsOf = async ({ api }) => (await api.get('/metrics')).text.match(/^# TYPE .*/gm);
    const kept = await metricsOf(weir);
    const removed = (await metricsOf(old)).filter((line) => !kept.includes(line));
    expect(removed.map((line) => line.split(' ')[2])).toEqual(REMOVED_METRICS);
    await old.stop();

    for (const command of ['serve', 'import', 'reset-password']) {
      const [released, current] = [releaseOf(LAST_FORMAT).bin, WEIR_BIN].map((bin) =>
        execFileSync(process.execPath, [bin, command, '--help'], { encoding: 'utf8' }),
      );
      const names = released.match(/--[a-z-]+|\b[A-Z]+_[A-Z_]+\b/g) ?? [];
      expect(names.filter((name) => !current.includes(name))).toEqual([]);
    }
  }, 180_000);

  it('decides for the released SDK', async () => {
    const key = await weir.api.createKey({ limits: [budget(100, 'lifetime')] });
    const checks = await Promise.all(
      [1, 2, 200].map((cost) => client.check({ key: key.secret, cost })),
    );
    expect(checks.map(({ code }) => code)).toEqual(['ok', 'ok', 'budget_exhausted']);
    expect(sdk.httpRefusal(checks[2])).toMatchObject({ status: 429 });
    expect(await client.check({ key: 'wk_unknown' })).toMatchObject({ code: 'key_unknown' });

    const keyId = key.id;
    await client.acquire({ keyId, cost: 4 });
    await client.charge({ keyId, cost: 8 });
    await client.withReservation({ keyId, cost: 50 }, async ({ setCost }) => setCost(16));
    const { reservationId } = await client.reserve({ keyId, cost: 60, ttlMs: HOUR_MS });
    await client.extend(reservationId, HOUR_MS);
    await expect(client.acquire({ keyId, cost: 99, maxWaitMs: 0 })).rejects.toThrow(
      sdk.RefusedError,
    );
    await client.release(reservationId);
    await expect(client.settle(reservationId, 1)).rejects.toMatchObject({
      code: 'reservation_closed',
    });

    const own = await new sdk.Weir({ url: weir.url, token: key.secret, timeoutMs: 20_000 }).me();
    expect(own.limits).toMatchObject([{ used: 31, held: 0 }]);
    expect((await client.usage.get({ keyId })).totals.cost).toEqual({ permits: 31 });
    expect(await client.usage.csv({ keyId })).toMatch(/^from,to,allowed,[^]*,31\r\n/);
  });

  it('is managed by the released SDK', async () => {
    const limits = [budget(100), bucket(10, 1, HOUR_MS)];
    const tenant = await client.tenants.create({ name: 'Managed', limits });
    const plan = await client.plans.create({ name: 'Starter', limits });
    const key = await client.keys.create({ tenantId: tenant.id, planId: plan.id, name: 'Live' });
    await client.check({ keyId: key.id, cost: 7 });
    for (const [owners, { id }] of [
      [client.keys, key],
      [client.tenants, tenant],
    ]) {
      await owners.grant(id, { limitName: 'allowance', amount: 5, idempotencyKey: 'a' });
      await owners.reset(id, 'rate');
      const balance = await owners.balance(id);
      expect(balance.limits.slice(0, 2)).toMatchObject([
        { used: 7, granted: 5 },
        { remaining: 10 },
      ]);
    }
    const { secret } = await client.keys.rotate(key.id, { graceMs: 0 });
    expect((await client.search(secret)).items).toMatchObject([{ id: key.id }]);
    const file = 'name,key\nImported,sk_0123456789abcdef0123\n';
    expect(await client.keys.import(file, { tenantId: tenant.id })).toMatchObject({ imported: 1 });
    const names = [];
    for await (const { name } of client.keys.list({ tenantId: tenant.id, pageSize: 1 }))
      names.push(name);
    expect(names.sort()).toEqual(['Imported', 'Live']);

    expect(await client.plans.preview(plan.id, limits)).toHaveProperty('proposed');
    expect(
      await client.plans.update(plan.id, {
        limits: [...limits, budget(1, 'day', { name: 'daily' })],
      }),
    ).toMatchObject({ version: 2 });
    const simulated = await client.simulate({ limits, calls: [{ atMs: 0, cost: 11 }] });
    expect(simulated.decisions).toMatchObject([{ code: 'cost_too_large' }]);
    await expect(client.plans.delete(plan.id)).rejects.toMatchObject({ code: 'plan_in_use' });
    await expect(
      client.plans.create({ name: 'Bad', limits: [bucket(0, 1, 1)] }),
    ).rejects.toMatchObject({
      code: 'invalid_request',
      errors: [{ path: 'limits.0.capacity' }],
    });
  });
});
