// One of everything that every earlier format stores, and the means to read it all back.
import supertest from 'supertest';
import { followLink, PASSWORD } from '../../apps/api/test/management/browser-session';
import { type ApiClient, apiClient } from '../testing/api-client';
import { bucket, budget, concurrency } from '../testing/limits';
import type { WeirProcess } from '../testing/weir-process';
import { steady, zoneAtNoon } from './comparing';
import type { Format } from './releases';

export const DAY_MS = 86_400_000;
export const HOUR_MS = 3_600_000;

const PLAN_LIMITS = [
  budget(1000),
  bucket(300, 1, DAY_MS),
  concurrency(20),
  budget(0, 'lifetime', { name: 'credit', meter: 'tokens', whenUnnamed: 'skip' }),
  budget(5, 'day', { name: 'trial', mode: 'shadow' }),
];

export type StoredData = Awaited<ReturnType<typeof storeEverything>>;

export async function storeEverything({ api, url }: WeirProcess) {
  const plan = await api.create('/v1/plans', { name: 'Pro', limits: [budget(10)] });
  await api.patch(`/v1/plans/${plan.id}`, { limits: PLAN_LIMITS }).expect(200);
  const tenant = await api.create('/v1/tenants', {
    name: 'Café Zürich',
    externalId: 'customer-1',
    timeZone: zoneAtNoon(),
    billingDay: 31,
    limits: [budget(5000, 'week', { name: 'shared' })],
  });
  const newKey = (name: string, fields = {}) =>
    api.create('/v1/keys', { tenantId: tenant.id, planId: plan.id, name, ...fields });
  const key = await newKey('Live', { scopes: ['search'], metadata: { tier: 2 } });
  const rotated = await newKey('Rotated', { limits: [budget(3)] });
  const revoked = await newKey('Revoked');
  const imported = { name: 'Imported', key: 'sk_0123456789abcdef0123' };
  await api.post(`/v1/keys/import?tenantId=${tenant.id}&planId=${plan.id}`, [imported]).expect(200);

  const grant = { limitName: 'credit', amount: 900, idempotencyKey: 'payment-1' };
  await api.post(`/v1/keys/${key.id}/grants`, grant).expect(200);
  const topUp = { limitName: 'shared', amount: 70, idempotencyKey: 'top-up' };
  await api.post(`/v1/tenants/${tenant.id}/grants`, topUp).expect(200);
  await api.post('/v1/check', { key: key.secret, cost: 40 }).expect(200);
  await api.post(`/v1/keys/${key.id}/reset`, { limitName: 'allowance' }).expect(200);
  await api.post('/v1/check', { key: key.secret, cost: { permits: 2, tokens: 100 } }).expect(200);
  await api.post('/v1/check', { key: key.secret, scope: 'export' }).expect(403);
  await api.post('/v1/check', { key: rotated.secret, cost: 4 }).expect(429);
  await api.post('/v1/charges', { keyId: revoked.id, cost: { tokens: 25 } }).expect(200);
  await api.post(`/v1/keys/${revoked.id}/revoke`).expect(200);
  const rotation = await api.post(`/v1/keys/${rotated.id}/rotate`, { graceMs: DAY_MS });

  const token = await api.create('/v1/access-tokens', {
    name: 'Edge',
    role: 'enforce',
    tenantId: tenant.id,
    gate: { cost: 3, scope: 'search' },
  });
  await api.create('/v1/webhooks', { url: `${url}/nowhere`, events: ['key.deleted'] });
  const invite = (email: string) =>
    api.create('/v1/operators', { email, name: 'Operator', role: 'admin' });
  const browser = await followLink(url, (await invite('active@example.com')).link);
  const invitation = await invite('invited@example.com');

  const secrets = [key.secret, rotated.secret, rotation.body.secret, imported.key];
  const cookie = browser.jar.getCookies({ domain: '127.0.0.1', path: '/' }).toValueString();
  return { plan, tenant, key, rotated, revoked, secrets, grant, token, cookie, invitation };
}

const LISTS = ['tenants', 'plans', 'keys', 'access-tokens', 'operators', 'webhooks'];

export async function readPaths(api: ApiClient, paths: string[]) {
  const answers = {};
  for (const path of paths) {
    answers[path] = steady((await api.get(path).expect(200)).body);
    // With labels, `lastAt` was the start of a quarter-hour, and is now its end.
    if (!/usage\/refusals.*label/.test(path)) continue;
    for (const item of answers[path].items) delete item.lastAt;
  }
  return answers;
}

/** The reports that a format has, from a day before `fromMs` to a day after `toMs`. */
export function reportPaths(format: Format, fromMs: number, toMs = fromMs) {
  const [from, to] = [fromMs - DAY_MS, toMs + DAY_MS].map((ms) => new Date(ms).toISOString());
  const range = `from=${from}&to=${to}`;
  const usage = `/v1/usage?${range}&interval=${fromMs === toMs ? 'hour' : 'day'}`;
  const paths = [
    ...['tenant', 'key', 'plan', 'limit', 'code'].map((groupBy) => `${usage}&groupBy=${groupBy}`),
    `/v1/usage/refusals?${range}`,
  ];
  if (format === 1) return paths;
  return [
    ...paths,
    ...['label.user', 'key,label.model', 'label.user,code'].map(
      (groupBy) => `${usage}&groupBy=${groupBy}`,
    ),
    `${usage}&label.user=zo%C3%AB&groupBy=label.model`,
    `/v1/usage/refusals?${range}&label.user=zo%C3%AB`,
    '/v1/usage/labels',
    `/v1/refusals?${range}`,
    '/v1/statements',
    '/v1/statements?period=current',
  ];
}

/** Every list and report, by its path. */
export function readRecords(api: ApiClient, { plan, tenant, key }: StoredData, format: Format) {
  return readPaths(api, [
    ...reportPaths(format, Date.parse(tenant.createdAt)),
    ...(format > 1 ? [`/v1/keys/${key.id}/grants`, `/v1/tenants/${tenant.id}/grants`] : []),
    ...LISTS.map((list) => `/v1/${list}`),
    `/v1/plans/${plan.id}/versions`,
    // Not a webhook's events, from which the upgrade removes the URL's path.
    `/v1/audit-events?tenantId=${tenant.id}`,
    `/v1/audit-events?resourceId=${plan.id}`,
    '/v1/budgets?top=100',
  ]);
}

/** Every balance, by its path. */
export function readBalances(api: ApiClient, { tenant, key, rotated, revoked }: StoredData) {
  return readPaths(api, [
    ...[key, rotated, revoked].map(({ id }) => `/v1/keys/${id}/balance`),
    `/v1/tenants/${tenant.id}/balance`,
  ]);
}

/** Uses every secret, password, session and link that was stored. */
export async function expectCredentialsToWork({ api, url }: WeirProcess, data: StoredData) {
  for (const key of data.secrets) await api.post('/v1/check', { key, cost: 0 }).expect(200);
  const refusal = await apiClient(url, data.token.secret).post('/v1/check', {
    key: data.revoked.secret,
  });
  expect(refusal.body.code).toBe('key_revoked');
  await supertest(url)
    .get('/v1/gate')
    .set({ 'x-weir-token': data.token.secret, 'x-api-key': data.key.secret })
    .expect(200);

  const session = await supertest(url).get('/v1/auth/session').set('cookie', data.cookie);
  expect(session.body.operator).toMatchObject({ email: 'active@example.com' });
  await supertest(url)
    .post('/v1/auth/sign-in')
    .send({ email: 'active@example.com', password: PASSWORD })
    .expect(200);
  await followLink(url, data.invitation.link);
}
