import { routes } from '@weir/contracts';
import { budget } from '@weir/testing/limits';
import { Settings } from '../../src/platform/settings';
import { startWeir, type Weir } from '../harness';
import { newBrowser, tokenOf } from '../management/browser-session';

const MINUTE_MS = 60_000;
const READS = Object.values(routes)
  .filter(({ access, method }) => access === 'portal' && method === 'GET')
  .map(({ path }) => path);

let weir: Weir;
beforeAll(async () => {
  weir = await startWeir();
});
afterAll(() => weir.stop());

const newTenant = async (fields = {}) =>
  (await weir.api.create('/v1/tenants', { name: 'Customer', ...fields })).id;
const linkTo = (tenantId: string, fields = {}, api = weir.api) =>
  api.create(`/v1/tenants/${tenantId}/portal-links`, fields);
const open = ({ url }, browser = newBrowser(weir.url)) =>
  browser.post('/v1/portal/open').send({ token: tokenOf(url) });
const makeKey = (browser) => browser.post('/v1/portal/keys').send({ name: 'Mine' });

async function visit(tenantId: string, fields = {}, api = weir.api) {
  const browser = newBrowser(weir.url);
  await open(await linkTo(tenantId, fields, api), browser).expect(200);
  return browser;
}

it('opens a link once, within 10 minutes, for an hour', async () => {
  const tenantId = await newTenant();
  const [raced, late] = [await linkTo(tenantId), await linkTo(tenantId)];
  await newBrowser(weir.url)
    .get('/v1/portal/session')
    .set('cookie', `weir_portal=${tokenOf(late.url)}`)
    .expect(401);
  weir.clock.advance(10 * MINUTE_MS - 1);
  const answers = await Promise.all([open(raced), open(raced), open(raced)]);
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 410, 410]);
  weir.clock.advance(1);
  await open(late).expect(410);

  const browser = await visit(tenantId);
  weir.clock.advance(60 * MINUTE_MS - 1);
  await browser.get('/v1/portal/session').expect(200);
  weir.clock.advance(1);
  await browser.get('/v1/portal/session').expect(401);
});

it("refuses a link that leads back to a script, or to another tenant's plan", async () => {
  const path = `/v1/tenants/${await newTenant()}/portal-links`;
  const plan = await weir.api.create('/v1/plans', { name: 'Theirs', tenantId: await newTenant() });
  await weir.api.post(path, { returnUrl: 'javascript:alert(1)' }).expect(400);
  await weir.api.post(path, { keys: { planId: plan.id } }).expect(400);
});

it('shows nothing that is for operators, and nothing of another tenant', async () => {
  const inner = { externalId: 'hidden-id', metadata: { hidden: 1 } };
  const limits = [
    budget(2),
    budget(1, 'month', { name: 'hidden-trial', mode: 'shadow' }),
    budget(1, 'day', { name: 'daily', per: ['ip', 'user'] }),
  ];
  const plan = await weir.api.create('/v1/plans', {
    name: 'Pro',
    externalId: 'hidden-plan',
    limits,
  });
  const labels = { path: '/hidden' };
  const key = await weir.api.createKey(
    { ...inner, labels, planId: plan.id },
    { ...inner, planId: plan.id },
  );
  const other = await weir.api.createKey(
    { name: 'hidden key' },
    { name: 'hidden tenant', limits: [budget(0)] },
  );
  await weir.api.post('/v1/check', { keyId: other.id }).expect(429);
  for (const [user, status] of [
    ['a', 200],
    ['a', 429],
    ['b', 200],
  ]) {
    await weir.api
      .post('/v1/check', { keyId: key.id, labels: { user, ip: '203.0.113.9' } })
      .expect(status);
  }
  const { body: log } = await weir.api.get(`/v1/refusals?tenantId=${key.tenantId}&shadow=true`);
  expect(log.items).not.toEqual([]);

  const browser = await visit(key.tenantId, { keys: { planId: plan.id, labels } });
  const answers = {};
  for (const path of READS) {
    const { text, body } = await browser.get(path).expect(200);
    expect(text).not.toMatch(/hidden|shadow|metadata|plan_|203\.0|"ip"|"path"/i);
    answers[path.split('/').at(-1)] = body;
    await browser.get(path).query({ tenantId: other.tenantId }).expect(401);
  }
  for (const report of ['usage', 'breakdown', 'statements']) {
    const { text } = await browser.get(`/v1/portal/${report}?format=csv`).expect(200);
    expect(text).not.toMatch(/hidden|shadow|degraded|external|plan_/i);
  }
  expect(answers).toMatchObject({
    balance: {
      planName: 'Pro',
      limits: [
        { name: 'allowance', remaining: 0, renewsAt: '2027-02-01T00:00:00.000Z' },
        { name: 'daily', per: ['user'], varies: true },
      ],
    },
    'key-balances': { items: [{ id: key.id, limits: [{ used: 2 }, { varies: true }] }] },
    breakdown: { items: [{ allowed: 2, rejected: 1 }], labels: ['user'] },
    usage: { totals: { allowed: 2, rejected: 1 } },
    refusals: {
      items: [{ code: 'budget_exhausted', labels: { user: 'a' }, limit: { name: 'daily' } }],
    },
    statements: { items: [{ allowed: 2, rejected: 1, plans: [{ name: 'Pro' }] }] },
    keys: { items: [{ id: key.id, changeable: false }] },
  });
  expect((await makeKey(browser).expect(201)).text).not.toMatch(/hidden|plan_/);
  for (const path of ['/v1/portal/usage', '/v1/portal/breakdown', '/v1/portal/refusals']) {
    await browser.get(path).query({ keyId: other.id }).expect(404);
    for (const query of [
      'shadow=true',
      'label.ip=203.0.113.9',
      'label=ip',
      'groupBy=plan',
      'limit=hidden-trial',
    ]) {
      await browser.get(`${path}?${query}`).expect(400);
    }
  }
  await browser.post(`/v1/portal/keys/${other.id}/revoke`).expect(404);
});

it('tells when credit expires', async () => {
  const tenantId = await newTenant({ limits: [budget(5, 'lifetime')] });
  const expiresAt = '2027-03-01T00:00:00.000Z';
  const grant = { limitName: 'allowance', amount: 10, idempotencyKey: 'gift', expiresAt };
  expect((await weir.api.post(`/v1/tenants/${tenantId}/grants`, grant)).ok).toBe(true);
  await weir.api.post('/v1/check', { tenantId, cost: 3 }).expect(200);
  const [limit] = (await (await visit(tenantId)).get('/v1/portal/balance')).body.limits;
  expect([limit.remaining, limit.expiring]).toEqual([12, [{ remaining: 7, expiresAt }]]);
  expect(limit.renewsAt).toBeUndefined();
});

it('makes keys exactly as the link fixes them, and audits that', async () => {
  const tenantId = await newTenant();
  const planId = (await weir.api.create('/v1/plans', { name: 'Free' })).id;
  const terms = { planId, scopes: ['read'], labels: { team: 'a' } };
  const browser = await visit(tenantId, { keys: terms });
  await browser
    .post('/v1/portal/keys')
    .send({ name: 'Wide', scopes: ['admin'] })
    .expect(400);
  await makeKey(browser).set('sec-fetch-site', 'cross-site').expect(403);
  await makeKey(await visit(tenantId)).expect(403);

  const { id, secret } = (await makeKey(browser).expect(201)).body;
  expect((await weir.api.get(`/v1/keys/${id}`)).body).toMatchObject({ ...terms, tenantId });
  await weir.api.post('/v1/check', { key: secret, scope: 'read' }).expect(200);
  const { items } = (await weir.api.get(`/v1/audit-events?resourceId=${id}`)).body;
  expect(items).toMatchObject([{ action: 'key.created', actor: { type: 'portal' } }]);
});

it('rotates only keys that a portal made on the same terms', async () => {
  const tenantId = await newTenant();
  const planId = (await weir.api.create('/v1/plans', { name: 'Pro' })).id;
  const terms = { scopes: ['a', 'b'], labels: { team: 'a' } };
  const { id } = (await makeKey(await visit(tenantId, { keys: terms }))).body;
  const differences = [{ planId }, { scopes: ['a'] }, { labels: { team: 'b' } }, { labels: null }];
  for (const keys of [null, ...differences.map((change) => ({ ...terms, ...change }))]) {
    const browser = await visit(tenantId, { keys });
    await browser.post(`/v1/portal/keys/${id}/rotate`).expect(403);
  }

  const browser = await visit(tenantId, { keys: { ...terms, scopes: ['b', 'a'] } });
  const issued = await weir.api.create('/v1/keys', { ...terms, tenantId, name: 'Issued' });
  await browser.post(`/v1/portal/keys/${issued.id}/rotate`).expect(403);
  await browser.post(`/v1/portal/keys/${id}/rotate`).expect(200);
  await browser.post(`/v1/portal/keys/${id}/revoke`).expect(200);
  await browser.post(`/v1/portal/keys/${id}/revoke`).expect(200);
  await browser.post(`/v1/portal/keys/${id}/rotate`).expect(409);
});

it("revokes any of the tenant's keys, if the link allows keys at all", async () => {
  const { id, tenantId, secret } = await weir.api.createKey({ scopes: ['admin'] });
  const path = `/v1/portal/keys/${id}/revoke`;
  await (await visit(tenantId)).post(path).expect(403);
  await (await visit(tenantId, { keys: { max: 0 } })).post(path).expect(200);
  expect((await weir.api.post('/v1/check', { key: secret })).body.code).toBe('key_revoked');
});

it('keeps a session for each tenant, and leads a spent link back to its own', async () => {
  const [first, second] = [await newTenant(), await newTenant()];
  const [browser, link] = [newBrowser(weir.url), await linkTo(first, { keys: {} })];
  await open(link, browser).expect(200);
  await open(await linkTo(second), browser).expect(200);
  const shown = async (query = {}) =>
    (await browser.get('/v1/portal/session').query(query)).body.tenantId;
  expect([await shown({ tenantId: first }), await shown()]).toEqual([first, second]);
  await makeKey(browser).query({ tenantId: first }).set('idempotency-key', 'a').expect(201);
  await makeKey(browser).query({ tenantId: first }).set('idempotency-key', 'a').expect(201);
  expect((await weir.api.get(`/v1/keys?tenantId=${first}`)).body.items).toHaveLength(1);

  expect((await open(link, browser).expect(200)).body.tenantId).toBe(first);
  await open(link).expect(410);
  await open(link, await visit(second)).expect(410);
  await browser.post('/v1/portal/close').query({ tenantId: first }).expect(204);
  await open(link, browser).expect(410);
  expect([await shown({ tenantId: first }), await shown()]).toEqual([undefined, second]);
});

it('splits usage by a label, also as a file in local time and dollars', async () => {
  const tenantId = await newTenant({ timeZone: 'Asia/Kolkata' });
  for (const user of ['=a', '=a', undefined]) {
    const call = { tenantId, labels: { user }, cost: { microUsd: 1_250_000 } };
    await weir.api.post('/v1/check', call).expect(200);
  }
  const browser = await visit(tenantId);
  const path = '/v1/portal/breakdown?label=user&period=current';
  expect((await browser.get(path)).body.items).toMatchObject([
    { name: '=a', allowed: 2, cost: { microUsd: 2_500_000 } },
    { name: null, allowed: 1 },
  ]);
  expect((await browser.get(`${path}&format=csv`)).text.split('\r\n').slice(0, 2)).toEqual([
    '\uFEFFfrom,to,timeZone,label.user,allowed,rejected,dollars,cost.permits',
    "2027-01-01 00:00,2027-02-01 00:00,Asia/Kolkata,'=a,2,0,2.500000,2",
  ]);
  const days = await browser.get('/v1/portal/usage?period=current&interval=day&format=csv');
  expect(days.text).toContain('2027-01-15 00:00,2027-01-16 00:00,Asia/Kolkata,3,0,3.750000,3');
});

describe('with a next plan', () => {
  const [MID_MONTH, MONTH_END] = ['2027-01-25T00:00:00.000Z', '2027-02-01T00:00:00.000Z'];
  const renews = (at: string, amount: number | null) => ({ at, change: 'renews', amount });

  it.each([
    [budget(10), {}, renews(MONTH_END, 10)],
    [budget(null), {}, renews(MONTH_END, null)],
    [budget(100), {}, undefined],
    [budget(10), { at: '2027-03-01T00:00:00Z' }, undefined],
    [budget(10), { at: MID_MONTH }, { at: MID_MONTH, change: 'resizes', amount: 10 }],
    [budget(100), { at: MID_MONTH, restartMonth: true }, renews(MID_MONTH, 100)],
    [budget(100, 'week'), {}, { at: MONTH_END, change: 'ends' }],
  ])('of %j and %j, tells what becomes of 100 a month', async (limit, when, scheduled) => {
    const pro = await weir.api.create('/v1/plans', { name: 'Pro', limits: [budget(100)] });
    const free = await weir.api.create('/v1/plans', { name: 'Free', limits: [limit] });
    const tenantId = await newTenant({ planId: pro.id });
    const nextPlan = { planId: free.id, ...when };
    await weir.api.patch(`/v1/tenants/${tenantId}`, { nextPlan }).expect(200);
    const { body } = await (await visit(tenantId)).get('/v1/portal/balance');
    expect(body).toMatchObject({ planName: 'Pro', nextPlan: { name: 'Free' } });
    expect(body.limits[0].scheduled).toEqual(scheduled);
  });
});

it('keeps to max when two sessions ask at once', async () => {
  const tenantId = await newTenant();
  const browsers = [
    await visit(tenantId, { keys: { max: 2 } }),
    await visit(tenantId, { keys: { max: 2 } }),
  ];
  const answers = await Promise.all([...browsers, ...browsers, ...browsers].map(makeKey));
  expect(answers.map(({ status }) => status).sort()).toEqual([201, 201, 409, 409, 409, 409]);

  const { id } = answers.find(({ ok }) => ok).body;
  await browsers[0].post(`/v1/portal/keys/${id}/revoke`).expect(200);
  await makeKey(browsers[1]).expect(201);
});

describe('a revoked key', () => {
  async function customer() {
    const plan = await weir.api.create('/v1/plans', { name: 'Free', limits: [budget(10, 'day')] });
    const tenantId = await newTenant();
    const terms = { keys: { planId: plan.id, max: 1 } };
    const browser = await visit(tenantId, terms);
    const key = (await makeKey(browser).expect(201)).body;
    const revoke = () => browser.post(`/v1/portal/keys/${key.id}/revoke`).expect(200);
    return { browser, key, revoke, visitAgain: () => visit(tenantId, terms) };
  }

  it('counts towards max until the budget that it used renews', async () => {
    const { browser, key, revoke, visitAgain } = await customer();
    await weir.api.post('/v1/check', { key: key.secret, cost: 10 }).expect(200);
    await revoke();
    expect((await makeKey(browser).expect(409)).body.code).toBe('too_many_keys');
    const second = await visitAgain();
    expect((await second.get('/v1/portal/session')).body.keys).toEqual({ count: 1, max: 1 });
    await makeKey(second).expect(409);
    weir.clock.advance(24 * 60 * MINUTE_MS);
    await makeKey(await visitAgain()).expect(201);
  });

  it.each([
    ['settle', { cost: 10 }, 409],
    ['release', {}, 201],
  ])('counts while it holds, and after a %s as it paid', async (verb, body, status) => {
    const { browser, key, revoke } = await customer();
    const held = await weir.api.post('/v1/reservations', {
      keyId: key.id,
      cost: 10,
      ttlMs: 60_000,
    });
    await revoke();
    await makeKey(browser).expect(409);
    await weir.api.post(`/v1/reservations/${held.body.reservationId}/${verb}`, body).expect(200);
    await makeKey(browser).expect(status);
  });
});

it("lists a tenant's links and sessions, and withdraws one or all", async () => {
  const [tenantId, otherId] = [await newTenant(), await newTenant()];
  const path = `/v1/tenants/${tenantId}/portal-links`;
  const [used, unused] = [await linkTo(tenantId, { keys: {} }), await linkTo(tenantId)];
  const [browser, bystander] = [newBrowser(weir.url), await visit(otherId)];
  await open(used, browser).expect(200);
  const token = await weir.api.create('/v1/access-tokens', { name: 'Gone', role: 'admin' });
  await linkTo(tenantId, {}, weir.api.as(token.secret));
  await weir.api.delete(`/v1/access-tokens/${token.id}`).expect(204);
  expect((await weir.api.get(path)).body.items).toMatchObject([
    { id: unused.id, opened: false, makesKeys: false, expiresAt: unused.expiresAt },
    { id: used.id, opened: true, makesKeys: true, issuerId: 'WEIR_ADMIN_TOKEN' },
  ]);

  await weir.api.delete(`/v1/portal-links/${used.id}`).expect(204);
  await makeKey(browser).expect(401);
  await weir.api.delete(`/v1/portal-links/${used.id}`).expect(404);
  const later = await visit(tenantId);
  await weir.api.delete(path).expect(204);
  await later.get('/v1/portal/session').expect(401);
  await open(unused).expect(410);
  await bystander.get('/v1/portal/session').expect(200);
  const [event] = (await weir.api.get(`/v1/audit-events?resourceId=${unused.id}`)).body.items;
  expect(event.action).toBe('portal_link.withdrawn');
});

it('lets a suspended tenant read and revoke, and ends with a deleted one', async () => {
  const tenantId = await newTenant();
  const browser = await visit(tenantId, { keys: {} });
  const { id } = (await makeKey(browser)).body;
  await weir.api.patch(`/v1/tenants/${tenantId}`, { status: 'suspended' }).expect(200);
  for (const path of READS) await browser.get(path).expect(200);
  await makeKey(browser).expect(403);
  await browser.post(`/v1/portal/keys/${id}/rotate`).expect(403);
  await browser.post(`/v1/portal/keys/${id}/revoke`).expect(200);

  const link = await linkTo(tenantId);
  await weir.api.delete(`/v1/tenants/${tenantId}`).expect(204);
  for (const path of READS) await browser.get(path).expect(401);
  await makeKey(browser).expect(401);
  await open(link).expect(410);
  await weir.api.post(`/v1/tenants/${tenantId}/portal-links`).expect(404);
});

it('ends with the token that asked for it', async () => {
  const token = await weir.api.create('/v1/access-tokens', { name: 'Backend', role: 'admin' });
  const browser = await visit(await newTenant(), {}, weir.api.as(token.secret));
  await weir.api.delete(`/v1/access-tokens/${token.id}`).expect(204);
  await browser.get('/v1/portal/session').expect(401);
});

it('ends when WEIR_ADMIN_TOKEN asked for it, and changes', async () => {
  const tenantId = await newTenant();
  const [browser, link] = [await visit(tenantId, { keys: {} }), await linkTo(tenantId)];
  const { env } = weir.app.get(Settings);
  const changed = jest.replaceProperty(env, 'WEIR_ADMIN_TOKEN', 'x'.repeat(32));
  await browser.get('/v1/portal/session').expect(401);
  await makeKey(browser).expect(401);
  await open(link).expect(410);
  changed.restore();
  await open(link).expect(200);
});
