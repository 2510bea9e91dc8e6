import type { Access } from '@weir/contracts';
import { ADMIN_TOKEN } from '@weir/testing/stores';
import { until } from '@weir/testing/until';
import type { FastifyInstance } from 'fastify';
import diagnostics from 'node:diagnostics_channel';
import supertest from 'supertest';
import { startWeir, type Weir } from '../harness';
import { type Receiver, startReceiver } from '../management/webhook-receiver';
import {
  type Aim,
  type Furnished,
  furnishTenant,
  MARK,
  OWN_CREDENTIALS,
  PUBLIC_ROUTES,
  samples,
} from './route-samples';

const served: { name: string; url: string; access?: Access }[] = [];
const tokens: Record<string, string> = {};
let weir: Weir;
let receiver: Receiver;
let tenant: Furnished;

function recordRoutes(message: unknown) {
  (message as { fastify: FastifyInstance }).fastify.addHook(
    'onRoute',
    ({ method, url, config }) => {
      for (const one of [method].flat()) {
        // Fastify serves HEAD with the handler and the config of GET.
        const name = `${one === 'HEAD' ? 'GET' : one} ${url}`;
        served.push({ name, url, access: config?.route?.access });
      }
    },
  );
}

beforeAll(async () => {
  diagnostics.subscribe('fastify.initialization', recordRoutes);
  weir = await startWeir({ env: { WEIR_WEBHOOKS_ALLOW_PRIVATE: 'true' } });
  diagnostics.unsubscribe('fastify.initialization', recordRoutes);
  receiver = await startReceiver();
  tenant = await furnishTenant(weir.api, receiver.url);
  weir.clock.advance(1000);

  const other = await weir.api.create('/v1/tenants', { name: 'Other' });
  for (const [scope, tenantId] of Object.entries({
    platform: null,
    own: tenant.tenantId,
    other: other.id,
  })) {
    for (const role of ['enforce', 'viewer', 'admin']) {
      const token = await weir.api.create('/v1/access-tokens', { name: role, role, tenantId });
      tokens[`${scope} ${role}`] = token.secret;
    }
  }
  await until(async () => (await weir.api.get('/v1/usage')).body.totals.rejected === 1);
});
afterAll(() => Promise.all([weir.stop(), receiver.stop()]));

function send(name: string, { id = '', grantId = '', query = {}, body }: Aim, token?: string) {
  const [method, path] = name.split(' ');
  const request = supertest(weir.url)[method.toLowerCase()](
    path.replace(':id', id).replace(':grantId', grantId),
  );
  return request
    .set(token ? { authorization: `Bearer ${token}` } : {})
    .query(query)
    .send(body);
}

function everyRequest() {
  return Object.entries(samples(tenant)).flatMap(([name, [access, ...aims]]) =>
    aims.map((aim) => ({ name, access, aim })),
  );
}

/** Every change is audited, and every charge moves the tenant's balance. */
async function state() {
  const paths = ['audit-events?pageSize=1', `tenants/${tenant.tenantId}/balance`];
  paths.push(`keys/${tenant.keyId}/holds`, `webhooks/${tenant.webhookId}/deliveries`);
  return Promise.all(
    paths.map(async (path) => (await weir.api.get(`/v1/${path}`).expect(200)).body),
  );
}

/** A caller's own unknown keys count as its own refusals, so only the furnished one tells. */
function showsTenant(text: string) {
  const marks = [MARK, tenant.tenantId, tenant.keyId, tenant.planId];
  return marks.some((mark) => text.includes(mark)) || /budget_exhausted|\b777\b/.test(text);
}

it('has every route declare its access, and gives each a sample request', () => {
  const sampled = samples(tenant);
  const expected = (name: string) => {
    if (PUBLIC_ROUTES.includes(name)) return 'public';
    return name.includes(' /v1/portal/') ? 'portal' : sampled[name]?.[0];
  };
  expect(served.filter(({ access }) => access === undefined)).toEqual([]);
  const ordinary = served.filter(({ url }) => !OWN_CREDENTIALS.includes(url));
  expect(ordinary.filter(({ name, access }) => access !== expected(name))).toEqual([]);
  expect(served.map(({ name }) => name)).toEqual(expect.arrayContaining(Object.keys(sampled)));
});

it('refuses no token, a wrong one, an API key and every role that is too low', async () => {
  const tooLow = {
    decide: ['platform viewer', 'own viewer'],
    read: ['platform enforce', 'own enforce'],
    write: ['platform enforce', 'platform viewer', 'own enforce', 'own viewer'],
    monitor: ['platform enforce', 'own enforce', 'own viewer', 'own admin'],
    platform: ['platform enforce', 'platform viewer', 'own enforce', 'own viewer', 'own admin'],
  };
  const before = await state();
  for (const [name, [access, sample]] of Object.entries(samples(tenant))) {
    const aim = access === 'platform' ? { ...sample, id: tenant.tenantId } : sample;
    for (const token of [undefined, 'wt_wrong', tenant.secret]) {
      expect([name, (await send(name, aim, token)).body.code]).toEqual([name, 'unauthorized']);
    }
    for (const caller of tooLow[access]) {
      const { body } = await send(name, aim, tokens[caller]);
      expect([name, caller, body.code]).toEqual([name, caller, 'forbidden']);
    }
  }
  expect(await state()).toEqual(before);
});

it("neither shows nor changes anything for another tenant's admin", async () => {
  const before = await state();
  for (const { name, access, aim } of everyRequest()) {
    const { status, body, text } = await send(name, aim, tokens['other admin']);
    const namesResource = aim.id ?? aim.query?.tenantId;
    const absent = status === (access === 'monitor' ? 403 : 404) || body.code === 'key_unknown';
    const faults = {
      shows: showsTenant(text),
      fails: status >= 500,
      finds: !!namesResource && !absent,
    };
    expect([name, aim, faults]).toEqual([name, aim, { shows: false, fails: false, finds: false }]);
  }
  expect(await state()).toEqual(before);
});

it("shows no tenant's data on a public route", async () => {
  for (const name of PUBLIC_ROUTES) {
    const { text = '' } = await send(name, {});
    const shown = [MARK, tenant.tenantId, tenant.keyId].filter((mark) => text.includes(mark));
    expect([name, shown]).toEqual([name, []]);
  }
});

it('keeps a portal session to the portal, and the portal to its sessions', async () => {
  const { url } = await weir.api.create(`/v1/tenants/${tenant.tenantId}/portal-links`, {
    keys: {},
  });
  const opened = await send('POST /v1/portal/open', { body: { token: url.split('#')[1] } });
  const secret = opened.headers['set-cookie'][0].match(/^weir_portal=([^;]+)/)[1];
  const cookie = `weir_portal=${secret}; weir_session=${secret}`;
  await send('GET /v1/portal/session', {}).set({ cookie }).expect(200);

  const before = await state();
  const others = ['GET /v1/me', 'POST /v1/auth/password'].map((name) => ({ name, aim: {} }));
  for (const { name, aim } of [...everyRequest(), ...others]) {
    for (const token of [undefined, secret]) {
      const { body } = await send(name, aim, token).set({ cookie });
      expect([name, body.code]).toEqual([name, 'unauthorized']);
    }
  }
  for (const name of PUBLIC_ROUTES) {
    const { text = '' } = await send(name, {}).set({ cookie });
    expect([name, text.includes(MARK)]).toEqual([name, false]);
  }
  await send('GET /v1/gate', {}, tenant.secret).set({ cookie, 'x-weir-token': secret }).expect(500);
  for (const { name } of served.filter(({ access }) => access === 'portal')) {
    for (const token of [undefined, ADMIN_TOKEN, tenant.secret]) {
      const { body } = await send(name, { id: tenant.keyId }, token);
      expect([name, body.code]).toEqual([name, 'unauthorized']);
    }
  }
  expect(await state()).toEqual(before);
});

it('keeps the gate, /v1/me and the password to their own credentials', async () => {
  const gate = (path: string, token = '') =>
    supertest(weir.url).get(path).set({ 'x-weir-token': token, 'x-api-key': tenant.secret });
  const before = await state();
  for (const path of ['/v1/gate', '/v1/gate/any/path']) {
    await gate(path).expect(500);
    await gate(path, tokens['own viewer']).expect(500);
    await gate(path, tokens['other admin']).expect(401).expect('x-weir-code', 'key_unknown');
  }
  expect(await state()).toEqual(before);
  await gate('/v1/gate', tokens['own enforce']).expect(200);

  await send('GET /v1/me', {}, ADMIN_TOKEN).expect(401);
  await send('GET /v1/me', {}, tenant.secret).expect(200);
  await send('POST /v1/auth/password', {}).expect(401);
  await send('POST /v1/auth/password', {}, ADMIN_TOKEN).expect(403);
});

it('stops serving metrics to a token as soon as it is revoked', async () => {
  const { id, secret } = await weir.api.create('/v1/access-tokens', { name: 'P', role: 'viewer' });
  await weir.api.as(secret).get('/metrics').expect(200);
  await weir.api.delete(`/v1/access-tokens/${id}`).expect(204);
  await weir.api.as(secret).get('/metrics').expect(401);
});

it('serves the same requests to the lowest role that may make them', async () => {
  const lowest = {
    monitor: 'platform viewer',
    decide: 'own enforce',
    read: 'own viewer',
    write: 'own admin',
  };
  for (const { name, access, aim } of everyRequest()) {
    const { ok, text } = await send(name, aim, tokens[lowest[access] ?? 'platform admin']);
    expect([name, ok || text]).toEqual([name, true]);
  }
});
