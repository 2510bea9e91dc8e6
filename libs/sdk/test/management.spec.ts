import { routes } from '@weir/contracts';
import { Weir } from '@weir/sdk';
import { bucket, budget } from '@weir/testing/limits';
import { useWeir } from './setting';

const setting = useWeir();

async function all(iterator) {
  const items = [];
  for await (const item of iterator) items.push(item);
  return items;
}

test('reaches every route but those of the sign-in and of single decisions', async () => {
  const weir = setting.client();
  const limits = [budget(100), bucket(10, 1, 1000)];
  const tenant = await weir.tenants.create({ name: 'Search team', limits });
  const plan = await weir.plans.create({ name: 'Starter', limits });
  const key = await weir.keys.create({ tenantId: tenant.id, planId: plan.id, name: 'Live' });
  const token = await weir.accessTokens.create({ name: 'Edge', role: 'enforce' });
  const operator = await weir.operators.create({
    email: 'viewer@example.com',
    name: 'Viewer',
    role: 'viewer',
  });
  const webhook = await weir.webhooks.create({
    url: `${setting.server.url}/nowhere`,
    events: ['key.expiring'],
  });

  await weir.check({ key: key.secret });
  await Promise.all([1, 2, 3].map(() => weir.charge({ keyId: key.id, cost: { tokens: 1 } })));
  await weir.charge({ keyId: key.id, cost: 2 });
  const reserve = async () => (await weir.reserve({ keyId: key.id, ttlMs: 60_000 })).reservationId;
  await weir.settle(await reserve(), 4);
  const reservationId = await reserve();
  await weir.extend(reservationId, 60_000);
  for (const [owners, { id }] of [
    [weir.keys, key],
    [weir.tenants, tenant],
  ]) {
    const grant = { limitName: 'allowance', amount: 5, idempotencyKey: 'a' };
    const { grantId } = await owners.grant(id, grant);
    await owners.reset(id, 'rate');
    expect((await owners.balance(id)).limits[0]).toMatchObject({ used: 7, held: 1, granted: 5 });
    expect((await owners.holds(id)).total).toBe(1);
    expect(await all(owners.grants(id))).toMatchObject([{ amount: 5 }]);
    expect(await owners.voidGrant(id, grantId)).toHaveProperty('voided');
  }
  await weir.release(reservationId);

  const { secret } = await weir.keys.rotate(key.id, { graceMs: 1000 });
  expect(await setting.client({ token: secret }).me()).toMatchObject({ keyId: key.id });
  expect((await weir.search(secret)).items).toMatchObject([{ id: key.id }]);
  expect((await weir.simulate({ limits, calls: [{ atMs: 0, cost: 11 }] })).decisions).toMatchObject(
    [{ code: 'cost_too_large' }],
  );
  const old = { name: 'Old', key: 'sk_0123456789abcdef0123' };
  for (const rows of [[old], `name,key\n${old.name},${old.key}\n`]) {
    expect(await weir.keys.import(rows, { tenantId: tenant.id, dryRun: true })).toEqual({
      imported: 1,
      skipped: 0,
      dryRun: true,
    });
  }
  expect(await all(weir.plans.versions(plan.id))).toMatchObject([{ version: 1 }]);
  expect(await weir.plans.preview(plan.id, limits)).toHaveProperty('proposed');
  expect(await weir.usage.get({ groupBy: 'key', top: 5 })).toHaveProperty('groups');
  expect(await weir.usage.csv()).toContain('allowed');
  expect(await weir.usage.refusals()).toEqual({ items: [] });
  expect(await weir.usage.labels()).toHaveProperty('items');
  expect(await weir.usage.get({ labels: { ip: '203.0.113.9' } })).toMatchObject({
    unreportedLabels: ['ip'],
  });
  expect(await weir.refusals.page({ labels: { user: 7 } })).toEqual({
    items: [],
    nextCursor: null,
  });
  expect(await weir.refusals.list({ shadow: true }).next()).toMatchObject({ done: true });
  expect(await weir.usage.budgets({ top: 1 })).toHaveProperty('items');
  expect(await all(weir.statements.list())).toMatchObject([{ tenantId: tenant.id, final: false }]);
  const config = { plans: [{ externalId: 'pro', name: 'Pro', limits }] };
  expect((await weir.apply(config, { dryRun: true })).changes).toHaveLength(1);
  expect(await all(weir.auditEvents.list({ resourceId: plan.id }))).toHaveLength(1);
  const { id: deliveryId } = await weir.webhooks.test(webhook.id);
  expect(await all(weir.webhooks.deliveries(webhook.id))).toMatchObject([{ id: deliveryId }]);
  expect((await weir.operators.renewLink(operator.id)).link).not.toBe(operator.link);
  expect((await weir.webhooks.rotate(webhook.id)).secret).not.toBe(webhook.secret);
  expect(await weir.webhooks.resend(webhook.id)).toEqual({ count: 0 });
  const leaver = await weir.operators.create({ email: 'b@example.com', name: 'B', role: 'admin' });
  const spare = await weir.accessTokens.create({ name: 'Spare', role: 'admin' });
  await weir.operators.remove(leaver.id, [spare.id]);

  const links = [
    await weir.tenants.portalLink(tenant.id),
    await weir.tenants.portalLink(tenant.id),
  ];
  expect(links[0].url).toContain('/portal/#');
  await weir.tenants.withdrawPortalLink(links[0].id);
  expect(await all(weir.tenants.portalLinks(tenant.id))).toMatchObject([{ id: links[1].id }]);
  await weir.tenants.withdrawPortalLinks(tenant.id);
  expect(await all(weir.tenants.portalLinks(tenant.id))).toEqual([]);

  const prices = [{ rates: { tokens: '0.5' } }];
  const priceList = await weir.priceLists.create({ name: 'Models', meter: 'microUsd', prices });
  expect(await all(weir.priceLists.versions(priceList.id))).toMatchObject([{ version: 1 }]);
  expect(await weir.priceLists.unpriced(priceList.id)).toEqual({ items: [] });
  expect(await weir.callLog.page()).toEqual({ items: [], nextCursor: null });

  await weir.tenants.erase(tenant.id, { labels: { user: 'gone' } });

  const created = {
    priceLists: priceList,
    keys: key,
    plans: plan,
    tenants: tenant,
    accessTokens: token,
    operators: operator,
    webhooks: webhook,
  };
  for (const [noun, { id }] of Object.entries(created)) {
    const change = noun === 'webhooks' ? { description: 'New' } : { name: 'New' };
    if (weir[noun].update) expect(await weir[noun].update(id, change)).toMatchObject(change);
    if (weir[noun].get) expect(await weir[noun].get(id)).toMatchObject({ id });
    if (noun === 'keys') expect((await weir.keys.revoke(id)).status).toBe('revoked');
    await weir[noun].delete(id);
    expect((await weir[noun].page()).items).toEqual([]);
  }

  const reached = ({ method, path }) =>
    setting.proxy.requests.some(
      (request) =>
        request.method === method &&
        new RegExp(`^${path.replace(/:\w+/g, '[^/]+')}(\\?|$)`).test(request.url),
    );
  const missed = Object.values(routes).filter((route) => !reached(route));
  // A lone check travels as a batch of one.
  expect(
    missed.map(({ path }) => path).filter((path) => !/^\/v1\/(auth|portal)\//.test(path)),
  ).toEqual([
    // These travel in batches.
    '/v1/check',
    '/v1/reservations',
    ...['settle', 'release', 'extend'].map((verb) => `/v1/reservations/:id/${verb}`),
    '/v1/charges',
  ]);
});

test('a list fetches each page only when it is reached', async () => {
  const names = ['a & b', 'a & c', 'a & d', 'a & e', 'a & f'];
  for (const name of [...names, 'a']) await setting.server.api.create('/v1/tenants', { name });
  const { tenants } = setting.client();

  await tenants.list({ pageSize: 2 }).next();
  expect(setting.proxy.requests).toHaveLength(1);
  const listed = await all(tenants.list({ pageSize: 2, q: 'a &', status: undefined }));
  expect(listed.map(({ name }) => name).sort()).toEqual(names);
});

test('a change is retried after a lost answer, and made once', async () => {
  const { plans, tenants, keys } = setting.client();
  setting.proxy.faults.push('drop', undefined, 'drop');
  const plan = await plans.create({ name: 'Once' });
  expect((await plans.page({ q: 'Once' })).items).toEqual([plan]);
  setting.proxy.faults.push('drop', undefined, 'drop');
  expect(await plans.update(plan.id, { name: 'Twice', version: 1 })).toMatchObject({ version: 2 });
  await plans.delete(plan.id);

  const signUp = () => tenants.create({ name: 'Signed up' }, { idempotencyKey: 'sign-up 81' });
  const { id: tenantId } = await signUp();
  expect((await signUp()).id).toBe(tenantId);
  await keys.create({ tenantId, name: 'Live' });
  await tenants.delete(tenantId, { revokeKeys: true });
});

test('a problem becomes an error that names its fields', async () => {
  const { plans } = setting.client();
  await expect(plans.create({ name: 'Bad', limits: [bucket(0, 1, 1)] })).rejects.toMatchObject({
    name: 'WeirError',
    status: 400,
    code: 'invalid_request',
    requestId: expect.stringMatching(/^req_/),
    errors: [{ path: 'limits.0.capacity' }],
  });
});

test('an id stays one segment of the path', async () => {
  const { keys } = setting.client();
  await expect(keys.get('../tenants')).rejects.toMatchObject({ code: 'not_found' });
  for (const id of ['..', '', undefined])
    await expect(keys.delete(id)).rejects.toThrow('is not an id');
});

test.each([
  [{ token: '' }, 'access token'],
  [{ url: 'localhost:8080' }, 'url'],
  [{ url: 'http://user:secret@localhost' }, 'url'],
  [{ timeoutMs: NaN }, 'timeoutMs'],
  [{ whenUnavailable: 'open' }, 'whenUnavailable'],
])('the option %j is refused by name', (options, name) => {
  expect(() => new Weir({ token: 'wt_a', ...options })).toThrow(name);
});
