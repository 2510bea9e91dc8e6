import { freePort } from '@weir/testing/child';
import { describeWith } from '@weir/testing/describe-with';
import { bucket, budget } from '@weir/testing/limits';
import { findProgram } from '../../tools/testing/programs.mjs';
import { startWeirProcess } from '@weir/testing/weir-process';
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import supertest from 'supertest';
import { startGateway } from './gateway-programs';

let weir;
let reached = [];
const backend = http.createServer(async (request, response) => {
  const { method, url, headers } = request;
  reached.push({ method, url, headers, body: await text(request) });
  if (url === '/accel') response.setHeader('X-Accel-Redirect', '/moved');
  response.writeHead(url === '/private' ? 403 : 200).end(`backend ${url}`);
});

beforeAll(async () => {
  weir = await startWeirProcess();
  await once(backend.listen(0, '127.0.0.1'), 'listening');
});
afterAll(() => Promise.all([weir.stop(), backend.close()]));
beforeEach(() => void (reached = []));

const used = async (key) => (await weir.api.get(`/v1/keys/${key.id}/balance`)).body.limits[0].used;
const keyWith = (limit, fields = {}, tenant = {}) =>
  weir.api.createKey({ limits: [limit], scopes: ['site'], ...fields }, tenant);

async function start(name, { gate = {}, ...overrides } = {}) {
  const fields = { name, role: 'enforce', gate: { scope: 'site', ...gate } };
  const { secret: token } = await weir.api.create('/v1/access-tokens', fields);
  const hosts = {
    weirHost: new URL(weir.url).host,
    backendHost: `127.0.0.1:${backend.address().port}`,
  };
  const gateway = await startGateway(name, { ...hosts, token, ...overrides });
  const get = (key, path = '/') => supertest(gateway.url).get(path).set('X-API-Key', key.secret);
  return { ...gateway, token, get };
}

async function withGateway(name, options, use) {
  const gateway = await start(name, options);
  try {
    await use(gateway);
  } finally {
    await gateway.stop();
  }
}

// Traefik is not in Debian, so its absence is not a skip.
const installed = ['nginx', 'caddy', ...(findProgram('traefik') ? ['traefik'] : [])];
const STATUS_WITHOUT_WEIR = { nginx: 503, caddy: 502, traefik: 500 };

for (const name of installed) {
  describeWith(name)(name, () => {
    let gateway;
    beforeAll(async () => void (gateway = await start(name)));
    afterAll(() => gateway.stop());

    test('a budget of 1 gives 200, then 429 with Retry-After', async () => {
      const key = await keyWith(budget(1));
      await gateway.get(key).expect(200, 'backend /');
      const refusal = await gateway.get(key, '/page.html').expect(429);

      expect(Number(refusal.headers['retry-after'])).toBeGreaterThan(0);
      expect(refusal.headers.ratelimit).toMatch(/^"allowance";r=0;t=\d+$/);
      expect(refusal.type).toBe('application/problem+json');
      expect(refusal.body).toMatchObject({ status: 429, code: 'budget_exhausted' });
      expect(reached).toHaveLength(1);
    });

    test('a request reaches the backend whole, with the identity and without the token', async () => {
      const key = await keyWith(budget(10));
      const body = 'x'.repeat(5000);
      await supertest(gateway.url)
        .put('/a?b=c')
        .auth(key.secret, { type: 'bearer' })
        .type('text')
        .send(body)
        .expect(200);

      const headers = { 'x-weir-key-id': key.id, 'x-weir-tenant-id': key.tenantId };
      expect(reached).toMatchObject([{ method: 'PUT', url: '/a?b=c', body, headers }]);
      expect(JSON.stringify(reached)).not.toContain(gateway.token);
      expect(await used(key)).toBe(1);
    });

    test('a client chooses neither its cost nor its identity', async () => {
      const key = await keyWith(budget(10));
      const free = await weir.api.create('/v1/access-tokens', {
        name: 'Free',
        role: 'enforce',
        gate: { cost: 0 },
      });
      await gateway
        .get(key, '/?cost=0')
        .set({
          'X-Weir-Token': free.secret,
          'X-Weir-Code': 'forged',
          'X-Weir-Key-Id': 'forged',
          'X-Weir-Tenant-Id': 'forged',
          X_Weir_Key_Id: 'forged',
          'X-Weir-Cost': '0',
        })
        .expect(200);

      expect(JSON.stringify(reached)).not.toMatch(/forged|wt_/);
      expect(reached[0].headers['x-weir-key-id']).toBe(key.id);
      expect(await used(key)).toBe(1);
    });

    test('a bad key is 401, and a missing scope or a suspended tenant 403', async () => {
      const missing = await supertest(gateway.url).get('/').set('X-Weir-Code', 'ok').expect(401);
      expect(missing.headers['www-authenticate']).toMatch(/^Bearer/);
      await gateway.get({ secret: 'wk_unknown' }).expect(401, /key_unknown/);
      await gateway
        .get(await keyWith(budget(1), { status: 'disabled' }))
        .expect(401, /key_disabled/);
      await gateway.get(await keyWith(budget(1), { scopes: [] })).expect(403, /scope_missing/);
      await gateway
        .get(await keyWith(budget(1), {}, { status: 'suspended' }))
        .expect(403, /tenant_suspended/);
      expect(reached).toEqual([]);
    });

    test("the backend's own 403 passes untouched", async () => {
      await gateway.get(await keyWith(budget(1)), '/private').expect(403, 'backend /private');
    });

    test('concurrent requests are admitted exactly', async () => {
      const key = await keyWith(bucket(7, 1, 3_600_000));
      const answers = await Promise.all(Array.from({ length: 20 }, () => gateway.get(key)));
      expect(answers.map(({ status }) => status).sort()).toEqual([
        ...Array(7).fill(200),
        ...Array(13).fill(429),
      ]);
    });

    test('nothing passes with a wrong access token, or without Weir', async () => {
      const key = await keyWith(budget(10));
      await withGateway(name, { token: 'wt_wrong' }, ({ get }) => get(key).expect(500));
      const weirHost = `127.0.0.1:${await freePort()}`;
      await withGateway(name, { weirHost }, ({ get }) =>
        get(key).expect(STATUS_WITHOUT_WEIR[name]),
      );
      expect(reached).toEqual([]);
    });
  });
}

describeWith('nginx')('nginx only', () => {
  test('with refusalStatus 403 the client still gets 429, and the error log stays quiet', () =>
    withGateway('nginx', { gate: { refusalStatus: 403 } }, async ({ get, output }) => {
      const key = await keyWith(budget(1));
      await get(key).expect(200).expect('RateLimit', /r=0/);
      await get(key)
        .expect(429, /budget_exhausted/)
        .expect('Retry-After', /^\d+$/);
      expect(output()).not.toContain('[error]');
    }));

  test('an internal redirect is charged once, and keeps the identity', () => {
    const locations =
      'location /files { try_files $uri /fallback; } location /denied { deny all; }';
    const edit = (config) => config.replace('location / {', `${locations} location / {`);
    return withGateway('nginx', { edit }, async ({ get }) => {
      const key = await keyWith(budget(2));
      await get(key, '/files/none')
        .expect(200, 'backend /fallback')
        .expect('RateLimit', /^"allowance";r=1;t=\d+$/);
      await get(key, '/accel').expect(200, 'backend /moved');
      expect(reached.map(({ headers }) => headers['x-weir-key-id'])).toEqual(Array(3).fill(key.id));
      expect(await used(key)).toBe(2);

      await get(key, '/files/none').expect(429);
      await get(key, '/_weir').expect(404);
      await get(await keyWith(budget(1)), '/denied').expect(403);
    });
  });
});
