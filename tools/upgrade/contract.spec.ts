import { Weir } from '@weir/sdk';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { describeWith } from '../testing/describe-with';
import { bucket, budget } from '../testing/limits';
import { ADMIN_TOKEN } from '../testing/stores';
import { WEIR_BIN } from '../testing/weir-process';
import { firstRelease } from './first-release';
import { killEveryProcess, newStores, startRelease } from './installation';
import { breaks } from './openapi-breaks';
import { HOUR_MS } from './stored-data';

const releasedDocument = () => JSON.parse(fs.readFileSync(firstRelease().openapi, 'utf8'));

it.each([
  ['get /v1/me is gone', (_, paths) => delete paths['/v1/me']],
  ['.keyId is gone', (schemas) => delete schemas.Decision.properties.keyId],
  ['.limits may be absent', (schemas) => schemas.Decision.required.pop()],
  ['.allowed may be null', (schemas) => (schemas.Decision.properties.allowed.type = ['null'])],
  ['.scope is required', (schemas) => (schemas.CheckInput.required = ['scope'])],
  ['.key has a stricter maxLength', (schemas) => schemas.CheckInput.properties.key.maxLength--],
  ['parameters.format is gone', (_, paths) => paths['/v1/usage'].get.parameters.pop()],
])('the comparison of OpenAPI documents finds that "%s"', (finding, edit) => {
  const edited = releasedDocument();
  edit(edited.components.schemas, edited.paths);
  expect(breaks(releasedDocument(), edited)).toContainEqual(expect.stringContaining(finding));
});

describeWith('postgres', 'redis')('what programs were written against', () => {
  let weir, sdk, client;
  beforeAll(async () => {
    weir = await startRelease('new', await newStores());
    sdk = await import(firstRelease().sdk);
    client = new sdk.Weir({ url: weir.url, token: ADMIN_TOKEN, timeoutMs: 20_000 });
  }, 180_000);
  afterAll(killEveryProcess);

  it('has every route, field, code and header of the released OpenAPI document', async () => {
    const { body } = await weir.api.get('/openapi.json').expect(200);
    expect(breaks(releasedDocument(), body)).toEqual([
      'post /v1/plans/{id}/preview 200 application/json.current may be null',
      'post /v1/plans/{id}/preview 200 application/json.proposed may be null',
    ]);
  });

  it('has every released metric, flag and setting that the help names', async () => {
    const old = await startRelease('old', await newStores());
    const metricsOf = async ({ api }) => (await api.get('/metrics')).text.match(/^# TYPE .*/gm);
    expect(await metricsOf(weir)).toEqual(expect.arrayContaining(await metricsOf(old)));
    await old.stop();

    for (const command of ['serve', 'import', 'reset-password']) {
      const [released, current] = [firstRelease().bin, WEIR_BIN].map((bin) =>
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

  it("has today's SDK get the same from a released server, with its calls merged or not", async () => {
    const old = await startRelease('old', await newStores());
    for (const { url, api } of [old, weir]) {
      const today = new Weir({ url, token: ADMIN_TOKEN, timeoutMs: 20_000 });
      const { id: keyId } = await api.createKey({ limits: [budget(20, 'lifetime')] });
      const holds = await Promise.all([1, 2].map(() => today.reserve({ keyId, ttlMs: HOUR_MS })));
      await Promise.all(holds.map(({ reservationId }) => today.settle(reservationId, 4)));
      const checks = await Promise.all([1, 2, 3].map(() => today.check({ keyId, cost: 5 })));
      expect(checks.map(({ code, limits }) => `${code} ${limits[0].remaining}`)).toEqual([
        'ok 7',
        'ok 2',
        'budget_exhausted 2',
      ]);
    }
    await old.stop();
  }, 180_000);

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
    expect(await client.plans.update(plan.id, { limits: [] })).toMatchObject({ version: 2 });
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
