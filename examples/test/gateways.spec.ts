import { freePort } from '@weir/testing/child';
import { describeWith } from '@weir/testing/describe-with';
import { bucket, budget } from '@weir/testing/limits';
import { once } from 'node:events';
import http from 'node:http';
import supertest from 'supertest';
import { GATEWAY_NAMES } from './gateway-programs';
import { useGateways } from './gateway-setting';

const setting = useGateways();
const { reached, used, keyWith, start, withGateway } = setting;

const FORGED = {
  'X-Weir-Code': 'forged',
  'X-Weir-Key-Id': 'forged',
  'X-Weir-Tenant-Id': 'forged',
  X_Weir_Key_Id: 'forged',
};
const STATUS_WITHOUT_WEIR = { nginx: 503, caddy: 502, traefik: 500, envoy: 503 };
const PAGE = 'https://app.example.com';

for (const name of GATEWAY_NAMES) {
  describeWith(name)(name, () => {
    let gateway;
    beforeAll(async () => void (gateway = await start(name)));
    afterAll(() => gateway.stop());

    test('a budget of 1 gives 200, then 429 with Retry-After', async () => {
      const key = await keyWith(budget(1));
      await gateway.get(key).expect(200, 'backend /');
      const refusal = await gateway.get(key, '/page.html').expect(429);

      expect(Number(refusal.headers['retry-after'])).toBeGreaterThan(0);
      expect(refusal.headers.ratelimit).toMatch(/^"allowance";r=0;t=\d+;a=0;w=\d+$/);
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
      const free = await setting.weir.api.create('/v1/access-tokens', {
        name: 'Free',
        role: 'enforce',
        gate: { cost: 0 },
      });
      await gateway
        .get(key, '/?cost=0')
        .set({ ...FORGED, 'X-Weir-Token': free.secret, 'X-Weir-Cost': '0' })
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

    test('a preflight is answered for the named origin, and none reaches the backend', async () => {
      const key = await keyWith(budget(10));
      const preflight = {
        origin: PAGE,
        'access-control-request-method': 'PUT',
        'access-control-request-headers': 'x-api-key',
      };
      const send = (method, headers) => supertest(gateway.url)[method]('/').set(headers);
      const allowed = await send('options', preflight).send('a body');
      expect([allowed.ok, allowed.text]).toEqual([true, '']);
      expect(allowed.headers).toMatchObject({
        'access-control-allow-origin': PAGE,
        'access-control-allow-methods': expect.stringContaining('PUT'),
        'access-control-allow-headers': expect.stringMatching(/x-api-key/i),
      });
      await send('options', { ...preflight, 'X-API-Key': key.secret });
      const other = await send('options', { ...preflight, origin: `${PAGE}.other.example` });
      expect(other.ok && other.headers['access-control-allow-origin']).toBeFalsy();

      await send('options', { origin: PAGE }).expect(401);
      await send('options', { 'access-control-request-method': 'POST' }).expect(401);
      await send('get', { ...preflight, 'X-Forwarded-Method': 'OPTIONS' }).expect(401);
      expect(reached).toEqual([]);
      expect(await used(key)).toBe(0);
    });

    test('the most limits that a key and its tenant may have pass, and refuse', async () => {
      const limitsOf = (last) =>
        Array.from({ length: 64 }, (_, index) => ({
          ...budget(index === 63 ? last : 999_999_999_999_999),
          name: String(index).padEnd(64, 'x'),
        }));
      const key = await keyWith(undefined, { limits: limitsOf(5) }, { limits: limitsOf(1) });
      await gateway.get(key).expect(200, 'backend /');
      await gateway
        .get(key)
        .expect(429)
        .expect('RateLimit', /^"tenant.63x+";r=0;/);
    });

    test('a WebSocket upgrade is checked, and then carries messages', async () => {
      const key = await keyWith(budget(1));
      const headers = { connection: 'Upgrade', upgrade: 'websocket', 'x-api-key': key.secret };
      const [, socket] = await once(http.get(gateway.url, { headers }), 'upgrade');
      socket.write('ping');
      expect(String(await once(socket, 'data'))).toBe('ping');
      socket.destroy();
      expect(reached[0].headers['x-weir-key-id']).toBe(key.id);
      await supertest(gateway.url).get('/').set(headers).expect(429);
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
      await withGateway(name, { token: 'wt_wrong' }, ({ get }) =>
        get(key).expect(name === 'envoy' ? 503 : 500),
      );
      const weirHost = `127.0.0.1:${await freePort()}`;
      await withGateway(name, { weirHost }, ({ get }) =>
        get(key).expect(STATUS_WITHOUT_WEIR[name]),
      );
      expect(reached).toEqual([]);
    });
  });
}

describeWith('traefik')('Traefik only', () => {
  test('a request that would queue for longer than Traefik waits is refused at once', () =>
    withGateway('traefik', { gate: { maxWaitMs: 60_000 } }, async ({ get }) => {
      const key = await keyWith(bucket(1, 1, 50_000));
      await get(key).expect(200);
      await get(key).set('X-Weir-Max-Wait-Ms', '60000').expect(429);
    }));
});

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
        .expect('RateLimit', /^"allowance";r=1;t=\d+;a=1;w=\d+$/);
      await get(key, '/accel').expect(200, 'backend /moved');
      expect(reached.map(({ headers }) => headers['x-weir-key-id'])).toEqual(Array(3).fill(key.id));
      expect(await used(key)).toBe(2);

      await get(key, '/files/none').expect(429);
      await get(key, '/_weir').expect(404);
      await get(await keyWith(budget(1)), '/denied').expect(403);
    });
  });
});
