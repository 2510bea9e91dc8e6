import { bucket, budget } from '@weir/testing/limits';
import supertest from 'supertest';
import { balanceOf } from './accounts';
import { startWeir, type Weir } from './harness';

let weir: Weir;

beforeAll(async () => {
  weir = await startWeir();
});
afterAll(() => weir.stop());

async function gateWith(gate?: object, role = 'enforce') {
  const { secret } = await weir.api.create('/v1/access-tokens', { name: 'Gateway', role, gate });
  return (method = 'get', path = '') =>
    supertest(weir.url)[method](`/v1/gate${path}`).set('x-weir-token', secret);
}

it("charges the token's cost for any method, path and body, never the client's", async () => {
  const key = await weir.api.createKey({ limits: [budget(100)] });
  const gate = await gateWith({ cost: 5 });
  const { headers } = await gate()
    .set('x-api-key', key.secret)
    .set('authorization', 'Bearer other')
    .expect(200);
  expect(headers).toMatchObject({
    'x-weir-code': 'ok',
    'x-weir-key-id': key.id,
    'x-weir-tenant-id': key.tenantId,
  });

  const asClient = (method, path) => gate(method, path).auth(key.secret, { type: 'bearer' });
  await asClient('post', '/orders/1?cost=0').send({ cost: 0 }).expect(200);
  await asClient('put', '/').type('image/png').send(Buffer.alloc(1000)).expect(200);
  await asClient('head', '/a').expect(200);
  await asClient('propfind', '/100%').expect(200);
  expect((await balanceOf(weir.api, key)).used).toBe(25);
});

it.each([
  [undefined, 429],
  [{ refusalStatus: 403 }, 403],
])('with settings %j refuses with %i and a problem for the client', async (settings, status) => {
  const key = await weir.api.createKey({}, { limits: [bucket(1, 1, 5000)] });
  const gate = await gateWith(settings);
  await gate().set('x-api-key', key.secret).expect(200);
  const refused = await gate()
    .set('x-api-key', key.secret)
    .expect(status)
    .expect('retry-after', '5')
    .expect('x-weir-code', 'rate_limited');
  expect(refused.body).toMatchObject({
    status,
    code: 'rate_limited',
    'violated-policies': ['tenant.rate'],
  });
  expect(refused.text).not.toContain(key.tenantId);
});

it("tells a client's fault from the gateway's", async () => {
  const key = await weir.api.createKey({ scopes: ['read'] });
  const gate = await gateWith({ scope: 'write' });
  await gate().expect(401).expect('x-weir-code', 'key_unknown');
  await gate().set('x-api-key', key.secret).expect(403).expect('x-weir-code', 'scope_missing');
  await weir.api.post(`/v1/keys/${key.id}/revoke`);
  await gate().set('x-api-key', key.secret).expect(401).expect('x-weir-code', 'key_revoked');

  await gate().set('x-weir-token', 'wt_wrong').set('x-api-key', key.secret).expect(500);
  await supertest(weir.url).get('/v1/gate').expect(500);
  await (await gateWith(undefined, 'viewer'))().expect(500).expect('x-weir-code', 'forbidden');
});

it('passes no preflight and charges none, with a key or a keyless tenant', async () => {
  const key = await weir.api.createKey({ limits: [budget(5)] });
  const preflight = { origin: 'https://app.example', 'access-control-request-method': 'POST' };
  for (const gate of [await gateWith(), await gateWith({ keylessTenantId: key.tenantId })]) {
    await gate('options', '/orders')
      .set(preflight)
      .expect(401, /must answer it/);
    await gate('options').set(preflight).set('x-api-key', key.secret).expect(401);
  }
  expect((await balanceOf(weir.api, key)).used).toBe(0);
});

it('shows a chain once, and no limit that the call skipped', async () => {
  const lifetime = (name: string, amount: number) => ({
    ...budget(amount),
    name,
    period: 'lifetime',
  });
  const limits = [
    { ...lifetime('included', 3), overflowTo: 'credit' },
    lifetime('credit', 10),
    { ...lifetime('export', 0), meter: 'exports', whenUnnamed: 'skip' },
  ];
  const key = await weir.api.createKey({ limits });
  await (
    await gateWith({ cost: 5 })
  )()
    .set('x-api-key', key.secret)
    .expect('ratelimit', '"included";r=8;a=8')
    .expect('ratelimit-policy', '"included";q=13');
});

describe('labels', () => {
  const onceEach = (name: string, fields = {}) => ({ ...budget(1), per: [name], ...fields });

  it.each([
    ['ip', 'X-Forwarded-For', '198.51.100.1, 203.0.113.9', '203.0.113.9'],
    ['ip', 'X-Real-IP', '[2001:db8:1:2::7]:443', '2001:db8:1:2::/64'],
    ['path', 'X-Forwarded-Uri', `/${'./'.repeat(300)}Sign-In/?a=b`, '/sign-in'],
    ['user', 'X-User', 'u'.repeat(300), 'u'.repeat(256)],
    ['user', 'X-User', Buffer.from('José').toString('latin1'), 'José'],
  ])('reads %s from %s as the API would have it (%#)', async (name, header, sent, value) => {
    const key = await weir.api.createKey({ limits: [onceEach(name)] });
    const gate = await gateWith({ labels: { [name]: header } });
    await gate().set('x-api-key', key.secret).set(header, sent).expect(200);
    await weir.api.post('/v1/check', { key: key.secret, labels: { [name]: value } }).expect(429);
    await gate().set('x-api-key', key.secret).expect(200);
  });

  it('decides a request with no key for the keyless tenant, and gives it no identity', async () => {
    const site = await weir.api.create('/v1/tenants', { name: 'Site', limits: [onceEach('ip')] });
    const gate = await gateWith({ keylessTenantId: site.id, labels: { ip: 'X-Real-IP' } });
    const from = (ip: string) => gate().set('x-real-ip', ip);
    await from('203.0.113.1')
      .expect(200)
      .expect('x-weir-key-id', '')
      .expect('x-weir-tenant-id', '');
    await from('203.0.113.1').expect(429);

    for (const wrong of ['wk_unknown', 'k'.repeat(600)]) {
      await from('203.0.113.2').set('x-api-key', wrong).expect(401);
    }
    const key = await weir.api.createKey();
    await from('203.0.113.3').set('x-api-key', key.secret).expect('x-weir-key-id', key.id);
    await from('203.0.113.2').expect(200);
  });

  it("counts a request with a key once against the keyless tenant's limits by label", async () => {
    const signIns = { ...budget(3), name: 'sign-ins', per: ['ip'], when: { path: '/sign-in' } };
    const own = await weir.api.createKey({}, { limits: [signIns, budget(1)] });
    const other = await weir.api.createKey({ limits: [budget(100)] });
    const labels = { ip: 'X-Real-IP', path: 'X-Forwarded-Uri' };
    const gate = await gateWith({ keylessTenantId: own.tenantId, labels });
    const send = ({ secret }, path = '/sign-in') =>
      gate().set({ 'x-api-key': secret, 'x-real-ip': '203.0.113.1', 'x-forwarded-uri': path });

    await send(own).expect(200);
    await send(other)
      .expect(200)
      .expect('ratelimit', /^"allowance";r=99;[^,]*$/);
    await send(other).expect(200);
    const refusal = await send(other).expect(429);
    expect(refusal.body['violated-policies']).toEqual(['tenant.sign-ins']);
    await send({ secret: 'wk_unknown' }).expect(401);
    await send(other, '/about').expect(200);
    expect((await balanceOf(weir.api, other)).used).toBe(3);
    // The limit that keys do not meet has kept its balance.
    await gate().expect(429);

    await weir.api.delete(`/v1/keys/${own.id}`).expect(204);
    await weir.api.delete(`/v1/tenants/${own.tenantId}`).expect(204);
    await send(other).expect(200);
  });

  it('lets no spelling or padding of a path escape a limit, or gain an exemption', async () => {
    const limits = [
      onceEach('path', { when: { path: ['/auth/sign-in', '/shops/*/export'] } }),
      { ...budget(0), name: 'files', when: { path: '/files/*' }, unless: { path: '*.png' } },
    ];
    const key = await weir.api.createKey({ limits });
    const gate = await gateWith({ labels: { path: 'X-Forwarded-Uri' } });
    const statusOf = async (path: string) =>
      (await gate().set({ 'x-api-key': key.secret, 'x-forwarded-uri': path })).status;
    const padding = '0'.repeat(300);

    for (const path of ['/auth/sign-in', `/shops/${padding}/export`, '/files/a.png']) {
      expect([path, await statusOf(path)]).toEqual([path, 200]);
    }
    for (const path of [
      '/auth%2Fsign-in',
      '/auth/sign-in;x=1',
      `/auth;${padding}/sign-in`,
      `/shops/${padding}/export`,
      '/files/secret;.png',
      `${'/files/'.padEnd(252, 'a')}.png/secret`,
    ]) {
      expect([path, await statusOf(path)]).toEqual([path, 429]);
    }
  });

  it('refuses settings that cannot work, or would reach too far', async () => {
    const [own, other] = [await weir.api.createKey(), await weir.api.createKey()];
    const faultOf = async (gate: object, tenantId?: string) => {
      const token = { name: 'Gateway', role: 'enforce', tenantId, gate };
      return (await weir.api.post('/v1/access-tokens', token).expect(400)).body.errors[0].path;
    };
    const keyless = 'gate.keylessTenantId';
    expect(await faultOf({ keylessTenantId: own.tenantId, scope: 'read' })).toBe(keyless);
    expect(await faultOf({ keylessTenantId: 'ten_none' })).toBe(keyless);
    expect(await faultOf({ keylessTenantId: other.tenantId }, own.tenantId)).toBe(keyless);
    expect(await faultOf({ labels: { user: 'X User' } })).toBe('gate.labels.user');
    expect(await faultOf({ labels: { user: 'authorization' } })).toBe('gate.labels.user');
  });
});

it('holds a queued request while later ones are refused', async () => {
  const key = await weir.api.createKey({ limits: [bucket(1, 1, 700)] });
  const gate = await gateWith({ maxWaitMs: 700 });
  await gate().set('x-api-key', key.secret).expect(200);
  const order: number[] = [];
  const send = async () => order.push((await gate().set('x-api-key', key.secret)).status);
  await Promise.all([send(), send()]);
  expect(order).toEqual([429, 200]);
});

it('queues for no longer than the gateway will wait, nor than the token allows', async () => {
  const key = await weir.api.createKey({ limits: [bucket(1, 1, 50_000)] });
  const send = async (maxWaitMs: number, patienceMs: string) =>
    (
      await (
        await gateWith({ maxWaitMs })
      )().set({ 'x-api-key': key.secret, 'x-weir-max-wait-ms': patienceMs })
    ).status;
  expect([await send(0, ''), await send(60_000, '25000'), await send(1, '60000')]).toEqual([
    200, 429, 429,
  ]);
});
