import { FRAMEWORKS, startNest } from './frameworks';
import { Controller, Get, Inject } from '@nestjs/common';
import { Weir } from '@weir/sdk';
import { Quota, SkipQuota, WeirModule } from '@weir/sdk/nestjs';
import { bucket, budget } from '@weir/testing/limits';
import { ADMIN_TOKEN } from '@weir/testing/stores';
import { until } from '@weir/testing/until';
import { holdSleeps, useWeir } from './setting';

const setting = useWeir();
const { keyWith, balanceOf } = setting;
const clientOptions = () => ({
  url: setting.proxy.url,
  token: ADMIN_TOKEN,
  timeoutMs: 20_000,
  onError() {},
});
const as = (key) => ({ 'x-api-key': key.secret });

let app;
afterEach(() => app?.stop());

describe.each(Object.keys(FRAMEWORKS))('%s', (framework) => {
  const handle = jest.fn(({ keyId, tenantId, metadata, waitMs }) => ({
    keyId,
    tenantId,
    metadata,
    waitMs,
  }));
  async function start(options = {}, client = {}) {
    handle.mockClear();
    app = await FRAMEWORKS[framework]({ ...clientOptions(), ...client }, options, handle);
  }
  /** Sends a request that must wait for a permit, with the clock stopped. */
  async function queueOne(signal) {
    const key = await keyWith([bucket(1, 1, 50_000)]);
    await start({ identify: () => ({ keyId: key.id }), maxWaitMs: 60_000 });
    await setting.client().check({ keyId: key.id });
    const { decided, advance } = holdSleeps();
    const response = app.send('/', { signal });
    const [{ waitMs }] = await decided(1);
    return { advance, waitMs, response };
  }
  async function outcome(headers) {
    const response = await app.get(headers);
    expect(response.headers.get('content-type')).toMatch(/^application\/problem\+json/);
    return [
      response.status,
      (await response.json()).code,
      response.headers.get('www-authenticate'),
    ];
  }

  test('gives the handler the identity, charges once, then answers 429', async () => {
    const key = await keyWith([budget(3)], { metadata: { tier: 'trial' } });
    await start({ cost: async () => 2 });

    const allowed = await app.get({ authorization: `bearer ${key.secret}` });
    expect(await allowed.json()).toMatchObject({
      keyId: key.id,
      tenantId: key.tenantId,
      metadata: key.metadata,
    });
    expect(allowed.headers.get('ratelimit')).toMatch(/^"allowance";r=1;t=\d+;a=1;w=\d+$/);
    expect(allowed.headers.get('ratelimit-policy')).toMatch(/^"allowance";q=3;w=\d+$/);

    const refused = await app.get(as(key));
    expect(refused.status).toBe(429);
    expect(Number(refused.headers.get('retry-after'))).toBeGreaterThan(0);
    expect(await refused.json()).toMatchObject({
      code: 'budget_exhausted',
      'violated-policies': ['allowance'],
    });
    expect(handle).toHaveBeenCalledTimes(1);
  });

  test('with chargeIf, budgets pay by the status or a hang-up, and buckets always', async () => {
    const key = await keyWith([budget(100), bucket(4, 1, 3_600_000)]);
    const chargeIf = jest.fn((status) => status < 500);
    await start({ chargeIf });
    const usedOnceClosed = async () => {
      await until(async () => (await balanceOf(key)).held === 0);
      return (await balanceOf(key)).used;
    };
    const fail = () => {
      throw new Error('Broken');
    };

    expect((await app.get(as(key))).headers.get('ratelimit')).toContain('"allowance";r=99');
    expect(await usedOnceClosed()).toBe(1);
    handle.mockImplementationOnce(fail);
    expect((await app.get(as(key))).status).toBe(500);
    expect(await usedOnceClosed()).toBe(1);

    const client = new AbortController();
    handle.mockImplementationOnce(async () => {
      client.abort();
      await until(app.hasLostAClient);
      fail();
    });
    await app.send('/', { headers: as(key), signal: client.signal }).catch(() => undefined);
    expect(await usedOnceClosed()).toBe(2);

    chargeIf.mockImplementationOnce(fail);
    expect((await app.get(as(key))).status).toBe(200);
    expect(await usedOnceClosed()).toBe(3);
    expect(await outcome(as(key))).toEqual([429, 'rate_limited', null]);
    expect(chargeIf.mock.calls).toEqual([[200], [500], [200]]);
  });

  test('answers 401, 403 and 503 without running the handler', async () => {
    await start({ scope: 'search' });
    const keyThat = async (fields, tenant) => as(await keyWith([], fields, tenant));

    for (const headers of [{}, as({ secret: 'wk_unknown' }), as({ secret: 'k'.repeat(600) })]) {
      expect(await outcome(headers)).toEqual([401, 'key_unknown', 'Bearer']);
    }
    expect(await outcome(await keyThat({ status: 'disabled' }))).toEqual([
      401,
      'key_disabled',
      'Bearer',
    ]);
    expect(await outcome(await keyThat({}))).toEqual([403, 'scope_missing', null]);
    expect(await outcome(await keyThat({ scopes: ['search'] }, { status: 'suspended' }))).toEqual([
      403,
      'tenant_suspended',
      null,
    ]);
    setting.proxy.faults.push('badGateway');
    expect(await outcome(await keyThat({ scopes: ['search'] }))).toEqual([
      503,
      'unavailable',
      null,
    ]);
    expect(handle).not.toHaveBeenCalled();
  });

  test("the service's own wrong token is 500, not the client's 401", async () => {
    await start({}, { token: 'wt_wrong' });
    expect((await app.get(as(await keyWith()))).status).toBe(500);
    expect(handle).not.toHaveBeenCalled();
  });

  test('identifies callers in its own way, and delays instead of refusing', async () => {
    const { advance, waitMs, response } = await queueOne();
    await advance(waitMs - 1);
    expect(handle).not.toHaveBeenCalled();
    await advance(1);
    expect((await response).status).toBe(200);
  });

  test('a request whose client leaves while it is queued does not run its handler', async () => {
    const leaving = new AbortController();
    const { advance, waitMs, response } = await queueOne(leaving.signal);
    const ended = response.catch(() => {});
    leaving.abort();
    await until(app.hasLostAClient);
    await advance(waitMs);
    await ended;
    expect(handle).not.toHaveBeenCalled();
  });

  test('options can read the body, and then the handler can', async () => {
    const key = await keyWith();
    const bodyOf = (request) => (request.json ? request.json() : request.body);
    await start({
      cost: async (request) => (await bodyOf(request)).pages,
      labels: async (request) => ({ user: (await bodyOf(request)).user }),
    });
    const body = { pages: 7, user: 'u_1' };
    expect(await (await app.post(as(key), body)).json()).toEqual(body);
    expect((await balanceOf(key)).used).toBe(7);
  });

  test('limits a route with no key by a label, whose bad value is a 400', async () => {
    const site = await setting
      .client()
      .tenants.create({ name: 'Site', limits: [{ ...budget(1), per: ['ip'] }] });
    await start({
      identify: () => ({ tenantId: site.id }),
      labels: ({ headers }) => ({ ip: headers.get?.('x-real-ip') ?? headers['x-real-ip'] }),
    });
    const statuses = [];
    for (const ip of ['203.0.113.1', '::ffff:203.0.113.1', '203.0.113.2', 'x'.repeat(300)]) {
      statuses.push((await app.get({ 'x-real-ip': ip })).status);
    }
    expect(statuses).toEqual([200, 429, 200, 400]);
  });

  test('a preflight runs no handler, and its 401 says that CORS goes first', async () => {
    await start();
    const headers = { origin: 'https://app.example', 'access-control-request-method': 'POST' };
    const response = await app.send('/', { method: 'OPTIONS', headers });
    expect(response.status).toBe(401);
    expect((await response.json()).detail).toContain('CORS');
    expect((await (await app.get(headers)).json()).detail).not.toContain('CORS');
    expect(handle).not.toHaveBeenCalled();
  });

  test('a misspelt option throws at set-up', async () => {
    app = undefined;
    await expect(start({ scopes: ['export'] })).rejects.toThrow('no option "scopes"');
  });
});

test('Nest takes options from the route, the controller and the module, in that order', async () => {
  @Controller()
  @Quota({ cost: 10 })
  class AppController {
    constructor(@Inject(Weir) readonly weir) {}
    @Get('inherits') inherits() {}
    @Get('own') @Quota({ cost: 1 }) own() {}
    @Get('open') @SkipQuota() open() {
      return this.weir instanceof Weir;
    }
  }
  const key = await keyWith();
  const defaults = { cost: 100, identify: ({ headers }) => headers['x-own-key'] };
  const useFactory = async () => ({ ...clientOptions(), defaults });
  app = await startNest(AppController, WeirModule.forRootAsync({ useFactory }));

  for (const path of ['/inherits', '/own']) await app.get({ 'x-own-key': key.secret }, path);
  expect((await balanceOf(key)).used).toBe(11);
  expect(await (await app.get({}, '/open')).json()).toBe(true);
});

test('Nest can guard only the routes that are decorated', async () => {
  @Controller()
  class AppController {
    @Get('plain') plain() {}
    @Get('guarded') @Quota() guarded() {}
  }
  app = await startNest(
    AppController,
    WeirModule.forRoot({ ...clientOptions(), protect: 'decorated' }),
  );
  const responses = [await app.get({}, '/plain'), await app.get({}, '/guarded')];
  expect(responses.map(({ status }) => status)).toEqual([200, 401]);
});
