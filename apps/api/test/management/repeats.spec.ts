import { DAY_MS } from '@weir/contracts';
import { budget } from '@weir/testing/limits';
import { Database } from '../../src/platform/postgres/database';
import { startWeir, type Weir } from '../harness';

let weir: Weir;
let tenantId: string;

beforeAll(async () => {
  weir = await startWeir();
  tenantId = (await weir.api.create('/v1/tenants', { name: 'Search team' })).id;
});
afterAll(() => weir.stop());

const lastEvent = async () => (await weir.api.get('/v1/audit-events?pageSize=1')).body.items[0].id;

it.each([
  ['tenants', {}, { name: 'A', limits: [budget(5)], planId: null, metadata: { b: 1, a: [2] } }],
  ['plans', {}, { name: 'A', externalId: 'same', limits: [budget(5)] }],
  ['keys', null, { name: 'A', scopes: null, expiresAt: '2030-01-01T01:00:00+01:00' }],
  ['operators', { email: 'a@example.com' }, { name: 'A', role: 'viewer' }],
  ['webhooks', {}, { url: 'https://example.com/hook', events: ['budget.warning'] }],
])('leaves no trace of a PATCH of %s that is already so', async (list, more, fields) => {
  const created = await weir.api.create(`/v1/${list}`, { ...fields, ...(more ?? { tenantId }) });
  const path = `/v1/${list}/${created.id}`;
  const event = await lastEvent();
  weir.clock.advance(1000);
  const { body } = await weir.api.patch(path, fields).expect(200);
  expect(created).toMatchObject(body);
  expect(await lastEvent()).toBe(event);
  await weir.api.patch(path, { ...fields, version: 2 }).expect(409);
  const edit = { ...(list === 'webhooks' ? { description: 'B' } : { name: 'B' }), version: 1 };
  expect((await weir.api.patch(path, edit).expect(200)).body.version).toBe(2);
  await weir.api.patch(path, edit).expect(409);
});

it("keeps a plan's externalId unique, and for the platform to set", async () => {
  const plan = await weir.api.create('/v1/plans', { name: 'Pro', externalId: 'pro', tenantId });
  const other = await weir.api.create('/v1/plans', { name: 'Free' });
  expect(other).not.toHaveProperty('externalId');
  await weir.api.post('/v1/plans', { name: 'Pro', externalId: 'pro' }).expect(409);
  await weir.api.patch(`/v1/plans/${other.id}`, { externalId: 'pro' }).expect(409);
  expect((await weir.api.get('/v1/plans?externalId=pro')).body.items).toEqual([plan]);

  const token = await weir.api.create('/v1/access-tokens', { name: 'A', role: 'admin', tenantId });
  const own = weir.api.as(token.secret);
  await own.post('/v1/plans', { name: 'Mine', externalId: 'mine' }).expect(403);
  await own.patch(`/v1/plans/${plan.id}`, { externalId: null }).expect(403);
  await own.patch(`/v1/plans/${plan.id}`, { name: 'Ours', externalId: 'pro' }).expect(200);

  await weir.api.delete(`/v1/plans/${plan.id}`).expect(204);
  await weir.api.patch(`/v1/plans/${other.id}`, { externalId: 'pro' }).expect(200);
});

it("keeps a key's externalId unique in its tenant", async () => {
  const fields = { tenantId, name: 'Production', externalId: 'production' };
  const key = await weir.api.create('/v1/keys', fields);
  await weir.api.createKey({ externalId: 'production' });
  await weir.api.post('/v1/keys', fields).expect(409);
  const found = await weir.api.get(`/v1/keys?tenantId=${tenantId}&externalId=production`);
  expect(found.body.items).toMatchObject([{ id: key.id, externalId: 'production' }]);
  await weir.api.delete(`/v1/keys/${key.id}`).expect(204);
  await weir.api.create('/v1/keys', fields);
});

describe('an Idempotency-Key', () => {
  const post = (key: string, path: string, body?: object, api = weir.api) =>
    api.post(path, body).set('idempotency-key', key);

  it.each([
    ['tenants', { name: 'A' }],
    ['plans', { name: 'A' }],
    ['price-lists', { name: 'A', meter: 'credits' }],
    ['access-tokens', { name: 'A', role: 'viewer' }],
    ['operators', { name: 'A', role: 'viewer', email: 'once@example.com' }],
    ['webhooks', { url: 'https://example.com/once', events: ['budget.warning'] }],
  ])('makes one of %s from requests that arrive together', async (list, fields) => {
    const count = async () => (await weir.api.get(`/v1/${list}`)).body.items.length;
    const before = await count();
    const send = () => post(list, `/v1/${list}`, fields).expect(201);
    const [first, second] = await Promise.all([send(), send()]);
    expect(second.body).toEqual(first.body);
    expect(await count()).toBe(before + 1);
  });

  it('gives a secret again, without storing it, and rotates once', async () => {
    const { id } = await weir.api.createKey();
    const rotate = async () => (await post('r', `/v1/keys/${id}/rotate`).expect(200)).body;
    const { secret } = await rotate();
    expect(await rotate()).toMatchObject({ secret, version: 2 });
    await weir.api.post('/v1/check', { key: secret }).expect(200);
    const kept = await weir.app.get(Database).prisma.keptAnswer.findMany();
    expect(kept).not.toEqual([]);
    for (const { sealed } of kept) expect(Buffer.from(sealed).includes(secret)).toBe(false);
  });

  it('grants once, and forgives no use that came after a reset', async () => {
    const { id, secret: key } = await weir.api.createKey({ limits: [budget(5)] });
    const limitName = 'allowance';
    for (let round = 0; round < 2; round++) {
      await post('g', `/v1/keys/${id}/grants`, {
        limitName,
        amount: 2,
        idempotencyKey: 'a',
      }).expect(200);
      await post('z', `/v1/keys/${id}/reset`, { limitName }).expect(200);
      await weir.api.post('/v1/check', { key }).expect(200);
    }
    expect((await weir.api.get(`/v1/keys/${id}/balance`)).body.limits).toMatchObject([
      { remaining: 5 },
    ]);
  });

  it("is its caller's own, is spent only by a change, and lasts a day", async () => {
    const create = (name: string, api = weir.api) => post('k', '/v1/plans', { name }, api);
    await create(' ').expect(400);
    const { id } = (await create('First').expect(201)).body;
    expect((await create('Second').expect(409)).body.code).toBe('idempotency_conflict');
    const other = await weir.api.create('/v1/access-tokens', { name: 'B', role: 'admin' });
    expect((await create('First', weir.api.as(other.secret)).expect(201)).body.id).not.toBe(id);
    weir.clock.advance(DAY_MS);
    await create('Second').expect(201);
    await post('x'.repeat(256), '/v1/plans', { name: 'Long' }).expect(400);
  });
});

it('ends what an operator made together with them, or nothing', async () => {
  const { api } = weir;
  const fields = { name: 'Leaver', role: 'admin' };
  const { id } = await api.create('/v1/operators', { ...fields, email: 'leaver@example.com' });
  const token = await api.create('/v1/access-tokens', fields);
  const hook = await api.create('/v1/webhooks', {
    url: 'https://example.com/',
    events: ['price.missing'],
  });
  const withdraw = [token.id, hook.id];
  const { prisma } = weir.app.get(Database);
  await prisma.operator.update({ where: { id }, data: { lastSignInAt: new Date() } });
  await api.post(`/v1/operators/${id}/remove`, { withdraw }).expect(409);
  await api.patch(`/v1/operators/${id}`, { role: 'viewer', withdraw }).expect(409);
  await api.as(token.secret).get('/v1/keys').expect(200);
  expect((await api.get(`/v1/webhooks/${hook.id}`)).body.status).toBe('active');

  await prisma.operator.update({ where: { id }, data: { lastSignInAt: null } });
  await api.post(`/v1/operators/${id}/remove`, { withdraw }).expect(204);
  await api.as(token.secret).get('/v1/keys').expect(401);
  expect((await api.get(`/v1/webhooks/${hook.id}`)).body.status).toBe('disabled');
  await api.get(`/v1/operators/${id}`).expect(404);
});

it('deletes a tenant with its keys, and still lists it for its statements', async () => {
  const key = await weir.api.createKey({}, { name: 'Gone', externalId: 'cus_gone' });
  await weir.api.post('/v1/check', { key: key.secret }).expect(200);
  await weir.api.delete(`/v1/tenants/${key.tenantId}?revokeKeys=true`).expect(204);
  await weir.api.post('/v1/check', { key: key.secret }).expect(403);
  const events = await weir.api.get(`/v1/audit-events?resourceId=${key.id}`);
  expect(events.body.items[0]).toMatchObject({ action: 'key.revoked' });
  expect((await weir.api.get('/v1/tenants?deleted=true&q=cus_gone')).body.items).toMatchObject([
    { id: key.tenantId, externalId: 'cus_gone', deletedAt: weir.clock.now().toISOString() },
  ]);
});

it('issues no key that has already expired', async () => {
  const fields = { tenantId, name: 'Late', expiresAt: weir.clock.now().toISOString() };
  const { body } = await weir.api.post('/v1/keys', fields).expect(400);
  expect(body.errors).toEqual([{ path: 'expiresAt', message: 'Must be in the future' }]);
});
