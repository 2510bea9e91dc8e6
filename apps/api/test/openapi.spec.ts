import { DECISION_STATUS, PROBLEM_STATUS, routes } from '@weir/contracts';
import { bucket, budget, concurrency } from '@weir/testing/limits';
import { describeWith } from '@weir/testing/describe-with';
import { ADMIN_TOKEN } from '@weir/testing/stores';
import { until } from '@weir/testing/until';
import fs from 'node:fs';
import { chromium } from 'playwright-core';
import supertest from 'supertest';
import { findProgram } from '../../../tools/testing/programs.mjs';
import { startWeir } from './harness';
import { openApiChecker } from './openapi-checker';

const committed = fs.readFileSync('openapi.json', 'utf8');
const { operations, resolve, faultsOf, faultsOfAnswer } = openApiChecker(JSON.parse(committed));

let weir;
beforeAll(async () => {
  weir = await startWeir({ env: { WEIR_WEBHOOKS_ALLOW_PRIVATE: 'true' } });
});
afterAll(() => weir.stop());

test('the committed openapi.json is current (`npm run openapi` rewrites it)', async () => {
  const { text } = await supertest(weir.url).get('/openapi.json').expect(200);
  expect(JSON.parse(committed)).toEqual(JSON.parse(text));
});

test('every example fits its schema', () => {
  const examples = operations.flatMap(({ operationId, requestBody, responses }) =>
    [requestBody, ...Object.values(responses).map(resolve)]
      .flatMap((part) => Object.values(part?.content ?? {}))
      .flatMap(({ schema, example, examples = {} }) =>
        [example, ...Object.values(examples).map((named) => resolve(named).value)]
          .filter((value) => value !== undefined)
          .map((value) => ({ operationId, faults: faultsOf(schema, value) })),
      ),
  );
  expect(examples.length).toBeGreaterThan(operations.length);
  expect(examples.filter(({ faults }) => faults.length > 0)).toEqual([]);
});

test('docs/api.md names every code', () => {
  const page = fs.readFileSync('docs/api.md', 'utf8');
  const codes = Object.keys({ ...DECISION_STATUS, ...PROBLEM_STATUS });
  expect(codes.filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});

test('real answers fit the document, on every operation', async () => {
  const browser = supertest.agent(weir.url);
  const succeeded = new Set();
  async function call(
    name,
    { id, grantId, body, query = {}, token = ADMIN_TOKEN, headers = {} } = {},
    status?,
  ) {
    const operation = operations.find(({ operationId }) => operationId === name);
    const request = (token ? supertest(weir.url) : browser)[operation.method](
      operation.path.replace('{id}', id).replace('{grantId}', grantId),
    );
    if (token) request.auth(token, { type: 'bearer' });
    const answer = await request.set(headers).query(query).send(body);
    const expected = status ?? routes[name]?.status ?? 200;
    expect([name, answer.status, faultsOfAnswer(operation, answer)]).toEqual([name, expected, []]);
    if (answer.ok) succeeded.add(name);
    return answer.body;
  }

  const limits = [bucket(5, 1, 1000), budget(100), concurrency(3)];
  const plan = await call('createPlan', { body: { name: 'Starter', limits } });
  const tenant = await call('createTenant', { body: { name: 'Search', limits, externalId: 'a' } });
  const newKey = {
    tenantId: tenant.id,
    planId: plan.id,
    name: 'Key',
    scopes: ['a'],
    metadata: { a: 1 },
  };
  const { id: keyId, secret: key } = await call('createKey', { body: newKey });
  const access = await call('createAccessToken', {
    body: { name: 'Edge', role: 'enforce', gate: { cost: 0 } },
  });
  const operator = await call('inviteOperator', {
    body: { email: 'viewer@example.com', name: 'Viewer', role: 'viewer' },
  });
  const webhook = await call('createWebhook', {
    body: { url: `${weir.url}/nowhere`, events: ['key.expiring'] },
  });
  const prices = [{ rates: { tokens: 2 } }];
  const priceList = await call('createPriceList', {
    body: { name: 'Models', meter: 'credits', prices },
  });
  await call('listPriceListVersions', { id: priceList.id });
  await call('listUnpricedCalls', { id: priceList.id });

  await call('check', { body: { key, idempotencyKey: 'a' } });
  await call('check', { body: { key, idempotencyKey: 'a', cost: 2 } }, 409);
  await call('check', { body: { key, cost: 5 } }, 429);
  await call('check', { body: { key: 'wk_unknown' } }, 403);
  await call('check', { body: { key, cost: -1 } }, 400);
  await call('check', { body: { key }, token: 'wt_wrong' }, 401);
  await call('check', { body: { key: 'k'.repeat(1 << 20) } }, 413);
  await call('check', { body: 'key', headers: { 'content-type': 'text/plain' } }, 415);
  await call('callBatch', { body: { calls: [{ release: { id: 'res_none' } }] } });
  await call('checkBatch', { body: { checks: [{ key }, { key, cost: 6 }] } });
  await call('charge', { body: { key, cost: { tokens: 3 } } });
  await call('simulate', { body: { limits, calls: [{ atMs: 0 }] } });
  await call('getOwnBalance', { token: key });
  await call('getOwnBalance', { token: 'wk_unknown' }, 401);
  await call('gate', { token: key, headers: { 'x-weir-token': access.secret } });
  await call('gate', { token: key, headers: { 'x-weir-token': 'wt_wrong' } }, 500);
  await call('gate', { token: 'wk_unknown', headers: { 'x-weir-token': access.secret } }, 401);

  const reserve = async () => (await call('reserve', { body: { key, ttlMs: 1000 } })).reservationId;
  const [settled, released] = [await reserve(), await reserve()];
  await call('extend', { id: settled, body: { ttlMs: 2000 } });
  await call('settle', { id: settled, body: { cost: 0 } });
  await call('release', { id: settled }, 409);
  await call('release', { id: 'res_unknown' }, 404);

  const grant = { limitName: 'allowance', amount: 5, idempotencyKey: 'a' };
  for (const [noun, id] of Object.entries({ Key: keyId, Tenant: tenant.id })) {
    const { grantId } = await call(`grantTo${noun}`, { id, body: grant });
    await call(`void${noun}Grant`, { id, grantId });
    await call(`reset${noun}Limit`, { id, body: { limitName: 'rate' } });
    await call(`get${noun}Balance`, { id });
    await call(`list${noun}Holds`, { id });
    await call(`list${noun}Grants`, { id });
  }
  await call('release', { id: released });

  await until(
    async () =>
      (await call('getUsage', { query: { groupBy: 'key', period: 'current' } })).totals.rejected,
  );
  await call('getUsage', { query: { format: 'csv' } });
  await call('listRefusedCalls');
  await call('listLabelNames');
  await call('listRefusals', { query: { period: 'current' } });
  await call('previewPlan', { id: plan.id, body: { limits: [budget(1)] } });
  await call('listPlanVersions', { id: plan.id });
  await call('importKeys', {
    query: { tenantId: tenant.id, dryRun: true },
    body: [{ name: 'Old', key: 'sk_0123456789abcdef0123' }],
  });
  await call('apply', { body: { plans: [{ externalId: 'pro', name: 'Pro', limits }] } });
  await call('search', { body: { q: 'Search' } });
  await call('rotateWebhook', { id: webhook.id, body: {} });
  await call('testWebhook', { id: webhook.id });
  await call('listDeliveries', { id: webhook.id });
  await call('resendDeliveries', { id: webhook.id, body: {} });
  const leaver = { email: 'leaver@example.com', name: 'Leaver', role: 'viewer' };
  const { id: leaverId } = await call('inviteOperator', { body: leaver });
  await call('removeOperator', { id: leaverId, body: { withdraw: [] } });
  await call('rotateKey', { id: keyId, body: { graceMs: 1000 } });
  for (const name of [
    'listBudgetOutlooks',
    'listLoggedCalls',
    'listStatements',
    'listAuditEvents',
    'getHealth',
    'getStarted',
    'getReadiness',
    'getMetrics',
    'getOpenApi',
  ]) {
    await call(name);
  }

  const spareLink = await call('createPortalLink', { id: tenant.id, body: {} });
  await call('listPortalLinks', { id: tenant.id });
  await call('withdrawPortalLink', { id: spareLink.id });
  await call('withdrawPortalLinks', { id: tenant.id });
  await call('eraseEndUser', { id: tenant.id, body: { labels: { user: 'gone' } } });
  const { url } = await call('createPortalLink', { id: tenant.id, body: { keys: {} } });
  await call('openPortal', { token: null, body: { token: url.split('#')[1] } });
  const own = await call('createPortalKey', { token: null, body: { name: 'Own' } });
  for (const [name, { access, method }] of Object.entries(routes)) {
    if (access === 'portal' && method === 'GET') await call(name, { token: null });
  }
  for (const name of ['rotatePortalKey', 'revokePortalKey', 'closePortal']) {
    await call(name, { token: null, id: own.id });
  }

  const token = (await call('renewOperatorLink', { id: operator.id })).link.split('#')[1];
  const password = 'a long enough password';
  await call('inspectLink', { token: null, body: { token } });
  await call('redeemLink', { token: null, body: { token, password } });
  await call('redeemLink', { token: null, body: { token, password } }, 410);
  await call('getSession', { token: null });
  await call('changePassword', {
    token: null,
    body: { currentPassword: password, newPassword: `${password}!` },
  });
  await call('signOut', { token: null });
  await call('signIn', { token: null, body: { email: operator.email, password } }, 401);
  await call('signIn', { token: null, body: { email: operator.email, password: `${password}!` } });

  await call('createTenant', { body: { name: 'Twin', externalId: 'a' } }, 409);
  await call('updatePlan', { id: plan.id, body: { name: 'Stale', version: 9 } }, 409);
  await call('deletePlan', { id: plan.id }, 409);
  await call('getKey', { id: 'key_unknown' }, 404);
  await call('listKeys', { token: access.secret }, 403);

  const ids = {
    Key: keyId,
    Plan: plan.id,
    PriceList: priceList.id,
    Webhook: webhook.id,
    Operator: operator.id,
    AccessToken: access.id,
    Tenant: tenant.id,
  };
  for (const [noun, id] of Object.entries(ids)) {
    await call(`list${noun}s`);
    if (`get${noun}` in routes) await call(`get${noun}`, { id });
    if (`update${noun}` in routes) await call(`update${noun}`, { id, body: {} });
    if (noun === 'Key') await call('revokeKey', { id });
    await call(`delete${noun}`, { id });
  }

  const untried = operations
    .map(({ operationId }) => operationId)
    .filter((name) => !succeeded.has(name));
  // These two only redirect, and need a provider.
  expect(untried).toEqual(['startSingleSignOn', 'finishSingleSignOn']);
});

describeWith('chromium')('/docs', () => {
  test('shows the operations, with nothing from elsewhere and no error', async () => {
    const browser = await chromium.launch({ executablePath: findProgram('chromium') });
    try {
      const page = await browser.newPage();
      const complaints = [];
      page.on(
        'request',
        (request) => request.url().startsWith(weir.url) || complaints.push(request.url()),
      );
      page.on(
        'console',
        (message) => message.type() === 'error' && complaints.push(message.text()),
      );
      await page.goto(`${weir.url}/docs`);
      await page.getByText(routes.check.summary).click();
      await page.getByText('A bucket has too few permits.').waitFor();
      expect(await page.locator('.opblock').count()).toBe(operations.length);
      expect(complaints).toEqual([]);
    } finally {
      await browser.close();
    }
  });
});
