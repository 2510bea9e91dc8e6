import { bucket, budget } from '@weir/testing/limits';
import { embeddedStores, freshStores } from '@weir/testing/stores';
import { startWeir, type Weir } from './harness';

describe.each([
  ['servers', freshStores],
  ['embedded stores', embeddedStores],
])('checks on %s', (_name, stores) => {
  let weir: Weir;
  const check = (body: object) => weir.api.post('/v1/check', body);

  beforeAll(async () => {
    weir = await startWeir({ stores: await stores() });
  });
  afterAll(() => weir.stop());

  it('refuses past the limit, with the wait in the body and the headers', async () => {
    const key = await weir.api.createKey({ limits: [bucket(1, 1, 2000)] });
    await check({ key: key.secret }).expect(200);
    weir.clock.advance(100);

    const refused = await check({ key: key.secret })
      .expect(429)
      .expect('content-type', /^application\/json/);
    expect(refused.body).toMatchObject({
      allowed: false,
      code: 'rate_limited',
      keyId: key.id,
      tenantId: key.tenantId,
      retryAfterMs: 1900,
      limits: [
        {
          name: 'rate',
          owner: 'key',
          kind: 'bucket',
          quota: 1,
          remaining: 0,
          resetMs: 1900,
          exceeded: true,
        },
      ],
    });
    expect(refused.headers).toMatchObject({
      'retry-after': '2',
      ratelimit: '"rate";r=0;t=2;a=0;w=2',
      'ratelimit-policy': '"rate";q=1;w=2',
    });
    weir.clock.advance(1700);
    await check({ keyId: key.id }).expect(429).expect('retry-after', '1');
  });

  it("shares a tenant's limits among its keys, and applies only those to a tenant's call", async () => {
    const first = await weir.api.createKey({ limits: [budget(100)] }, { limits: [budget(3)] });
    const second = await weir.api.create('/v1/keys', { tenantId: first.tenantId, name: 'Second' });
    await check({ key: first.secret })
      .expect(200)
      .expect('ratelimit', /"tenant.allowance";r=2;/);
    await check({ key: second.secret }).expect(200);
    const { body } = await check({ tenantId: first.tenantId }).expect(200);
    expect(body.limits).toMatchObject([{ owner: 'tenant', remaining: 0 }]);

    await check({ key: first.secret }).expect(429);
    const balance = await weir.api.get(`/v1/keys/${first.id}/balance`);
    expect(balance.body.limits).toMatchObject([
      { owner: 'key', used: 1, remaining: 99, held: 0, granted: 0, debt: 0 },
      { owner: 'tenant', used: 3, remaining: 0 },
    ]);
  });

  it("puts a key's own limits over its plan's, and obeys a plan's edit at once", async () => {
    const plan = await weir.api.create('/v1/plans', {
      name: 'Plan',
      limits: [bucket(10, 1, 3_600_000), budget(1)],
    });
    const key = await weir.api.createKey({ planId: plan.id, limits: [budget(50)] });
    await check({ key: key.secret, cost: 6 }).expect(200);

    const remaining = async () =>
      (await weir.api.get(`/v1/keys/${key.id}/balance`)).body.limits.map((l) => l.remaining);
    await weir.api
      .patch(`/v1/plans/${plan.id}`, { limits: [bucket(100, 1, 3_600_000)] })
      .expect(200);
    expect(await remaining()).toEqual([94, 44]);
    await weir.api
      .patch(`/v1/plans/${plan.id}`, { limits: [bucket(20, 1, 3_600_000)] })
      .expect(200);
    expect(await remaining()).toEqual([20, 44]);
  });

  it('names the reason why a key cannot be used, and records it', async () => {
    const expiresAt = new Date(weir.clock.nowMs() + 1000).toISOString();
    const key = await weir.api.createKey({
      scopes: ['read'],
      metadata: { team: 'search' },
      expiresAt,
    });
    const codeOf = async (fields = {}) =>
      (await check({ key: key.secret, ...fields }).expect(403)).body.code;

    const { body } = await check({ key: key.secret, scope: 'read' }).expect(200);
    expect(body).toMatchObject({ retryAfterMs: 0, scopes: ['read'], metadata: { team: 'search' } });
    expect(await codeOf({ scope: 'write' })).toBe('scope_missing');
    await weir.api.patch(`/v1/tenants/${key.tenantId}`, { status: 'suspended' });
    expect(await codeOf()).toBe('tenant_suspended');
    weir.clock.advance(1000);
    expect(await codeOf()).toBe('key_expired');
    await weir.api.patch(`/v1/keys/${key.id}`, { status: 'disabled' });
    expect(await codeOf()).toBe('key_disabled');
    await weir.api.post(`/v1/keys/${key.id}/revoke`);
    expect(await codeOf()).toBe('key_revoked');
    await weir.api.delete(`/v1/keys/${key.id}`);
    expect(await codeOf()).toBe('key_unknown');
    expect((await check({ keyId: key.id })).body.code).toBe('key_unknown');

    const usage = await weir.api.get(`/v1/usage?keyId=${key.id}`);
    expect(usage.body.totals).toMatchObject({ allowed: 1, rejected: 5 });
  });

  it('gives a rotated key two secrets and one balance until the grace ends', async () => {
    const key = await weir.api.createKey({ limits: [budget(10)] });
    await check({ key: key.secret }).expect(200);
    const rotated = (await weir.api.post(`/v1/keys/${key.id}/rotate`, { graceMs: 5000 })).body;
    await check({ key: rotated.secret }).expect(200);
    weir.clock.advance(4999);
    expect((await check({ key: key.secret })).body.limits[0].remaining).toBe(7);
    weir.clock.advance(1);
    expect((await check({ key: key.secret })).body.code).toBe('key_unknown');
    await check({ key: rotated.secret }).expect(200);
  });

  it("keeps a tenant's access token to its tenant, and stops a revoked one", async () => {
    const [own, other] = [await weir.api.createKey(), await weir.api.createKey()];
    const token = await weir.api.create('/v1/access-tokens', {
      name: 'Service',
      role: 'enforce',
      tenantId: own.tenantId,
    });
    const service = weir.api.as(token.secret);
    await service.post('/v1/check', { key: own.secret }).expect(200);
    for (const body of [{ key: other.secret }, { keyId: other.id }, { tenantId: other.tenantId }]) {
      const refused = await service.post('/v1/check', body).expect(403);
      expect(refused.body).toEqual({
        allowed: false,
        code: 'key_unknown',
        retryAfterMs: null,
        limits: [],
      });
    }
    await weir.api.delete(`/v1/access-tokens/${token.id}`).expect(204);
    await service.post('/v1/check', { key: own.secret }).expect(401);
  });

  it("decides a batch independently, and each key's calls in order", async () => {
    const [one, two] = [
      await weir.api.createKey({ limits: [budget(5)] }),
      await weir.api.createKey(),
    ];
    const checks = [
      { key: one.secret, cost: 3, idempotencyKey: 'a' },
      { key: 'wk_nobody' },
      { keyId: one.id, cost: 3 },
      { key: two.secret },
      { key: one.secret, cost: 2 },
      { key: one.secret, cost: 1, idempotencyKey: 'a' },
    ];
    const { body } = await weir.api.post('/v1/check/batch', { checks }).expect(200);
    expect(body.decisions.map(({ code }) => code)).toEqual([
      'ok',
      'key_unknown',
      'budget_exhausted',
      'ok',
      'ok',
      'idempotency_conflict',
    ]);
    await weir.api.post('/v1/check/batch', { checks: [] }).expect(200, { decisions: [] });
  });

  it('answers a repeat with the first decision while the key is valid', async () => {
    const key = await weir.api.createKey({ limits: [budget(10)] });
    const call = { key: key.secret, cost: 4, idempotencyKey: 'order 1' };
    const first = await check(call).expect(200);
    await check({ key: key.secret }).expect(200);
    await weir.api.patch(`/v1/keys/${key.id}`, { limits: [bucket(5, 1, 1000), budget(20)] });
    weir.clock.advance(599_999);

    await check(call).expect(200, first.body);
    const conflict = await check({ ...call, cost: 5 })
      .expect(409)
      .expect('content-type', /problem\+json/);
    expect(conflict.body.code).toBe('idempotency_conflict');
    expect((await weir.api.get(`/v1/usage?keyId=${key.id}`)).body.totals).toMatchObject({
      allowed: 2,
      cost: { permits: 5 },
    });
    await weir.api.post(`/v1/keys/${key.id}/revoke`);
    await check(call).expect(403);
  });

  it.each([
    [{}, 'key'],
    [{ key: 'a', keyId: 'b' }, 'key'],
    [{ key: 'a\0' }, 'key'],
    [{ key: 'a', cost: -1 }, 'cost'],
    [{ key: 'a', cost: 1.5 }, 'cost'],
    [{ key: 'a', cost: 1e15 }, 'cost'],
    [{ key: 'a', cost: '1' }, 'cost'],
    [{ key: 'a', cost: { tokens: -1 } }, 'cost.tokens'],
    [{ key: 'a', maxWaitMs: 60_001 }, 'maxWaitMs'],
    [{ key: 'a', costs: 2 }, 'costs'],
  ])('refuses %j, naming %s', async (body, path) => {
    const single = await check(body).expect(400);
    expect(single.body).toMatchObject({ code: 'invalid_request', errors: [{ path }] });
    const batch = await weir.api
      .post('/v1/check/batch', { checks: [{ key: 'a' }, body] })
      .expect(400);
    expect(batch.body.errors[0].path).toBe(`checks.1.${path}`);
  });

  it('refuses malformed and oversized bodies', async () => {
    const raw = (text: string) => weir.api.post('/v1/check').type('json').send(text);
    expect((await raw('{"key": "wk_secret').expect(400)).text).not.toContain('wk_secret');
    expect((await raw(`"${'x'.repeat(1024 * 1024)}"`).expect(413)).body.code).toBe(
      'body_too_large',
    );
    await weir.api.post('/v1/check').type('form').send('key=a').expect(415);
    await weir.api.post('/v1/check/batch', { checks: Array(1001).fill({ key: 'a' }) }).expect(400);
  });

  it('shows a key holder its own balances for free', async () => {
    const key = await weir.api.createKey({ limits: [budget(10)] });
    await check({ key: key.secret, cost: 3 });
    const holder = weir.api.as(key.secret);
    await holder.get('/v1/me').expect(200);
    expect((await holder.get('/v1/me')).body).toMatchObject({
      keyId: key.id,
      limits: [{ remaining: 7 }],
    });
    await weir.api.post(`/v1/keys/${key.id}/revoke`);
    await holder.get('/v1/me').expect(401);
  });

  it.each(['PST', 'IST', '+02:00', 'Mars/Olympus'])(
    'refuses the time zone %s',
    async (timeZone) => {
      const { body } = await weir.api.post('/v1/tenants', { name: 'Tenant', timeZone }).expect(400);
      expect(body.errors[0].path).toBe('timeZone');
    },
  );

  it('never revives a secret that rotations have retired', async () => {
    const { tenantId } = await weir.api.createKey();
    const rows = [{ name: 'Legacy', key: 'legacy_0123456789abcdef0123456789' }];
    const importRows = () =>
      weir.api.post(`/v1/keys/import?tenantId=${tenantId}`, rows).expect(200);
    await importRows();
    const { keyId } = (await check({ key: rows[0].key }).expect(200)).body;
    for (const graceMs of [60_000, 0]) await weir.api.post(`/v1/keys/${keyId}/rotate`, { graceMs });
    expect((await importRows()).body.imported).toBe(0);
    await check({ key: rows[0].key }).expect(403);
  });

  it('simulates calls without a key', async () => {
    const calls = [3, 2, 3, 3].map((cost, second) => ({ atMs: second * 1000, cost }));
    const { body } = await weir.api
      .post('/v1/simulate', { limits: [bucket(5, 1, 1000)], calls })
      .expect(200);
    expect(body.decisions.map(({ allowed, limits }) => [allowed, limits[0].remaining])).toEqual([
      [true, 2],
      [true, 1],
      [false, 2],
      [true, 0],
    ]);
  });
});
