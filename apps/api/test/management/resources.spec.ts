import type { ApiClient } from '@weir/testing/api-client';
import { bucket, budget } from '@weir/testing/limits';
import { Database } from '../../src/platform/postgres/database';
import { startWeir, type Weir } from '../harness';

let weir: Weir;
let api: ApiClient;
let prisma: Database['prisma'];

beforeAll(async () => {
  weir = await startWeir();
  api = weir.api;
  prisma = weir.app.get(Database).prisma;
});
afterAll(() => weir.stop());

const newTenant = (fields = {}) => api.create('/v1/tenants', { name: 'Search team', ...fields });
const newPlan = (fields = {}) => api.create('/v1/plans', { name: 'Free', ...fields });
const names = async (path: string, client = api) =>
  (await client.get(path).expect(200)).body.items.map((item) => item.name);
const lastChange = () => prisma.change.findFirstOrThrow({ orderBy: { revision: 'desc' } });

async function adminOf(tenantId: string) {
  const token = await api.create('/v1/access-tokens', { name: 'Own', role: 'admin', tenantId });
  return api.as(token.secret);
}

describe('tenants', () => {
  it('fills in defaults, replaces given fields and clears with null', async () => {
    const plan = await newPlan();
    const tenant = await newTenant({ planId: plan.id, limits: [budget(5)], metadata: { a: 1 } });
    expect(tenant).toMatchObject({
      timeZone: 'UTC',
      billingDay: 1,
      status: 'active',
      onOutage: 'deny',
      planName: 'Free',
      limits: [{ ...budget(5), meter: 'permits', mode: 'enforce', whenUnnamed: 'require' }],
      version: 1,
    });
    const path = `/v1/tenants/${tenant.id}`;
    const replaced = await api.patch(path, { metadata: { b: 2 } }).expect(200);
    expect(replaced.body).toEqual({ ...tenant, metadata: { b: 2 }, version: 2 });
    const cleared = await api.patch(path, { planId: null, limits: null, metadata: null });
    expect([cleared.body.planId, cleared.body.limits, cleared.body.metadata]).toEqual([
      null,
      [],
      {},
    ]);
  });

  it('notes only real changes of calendar and limits', async () => {
    const { id } = await newTenant({ limits: [bucket(10, 1, 1000)] });
    const stored = () => prisma.tenant.findUniqueOrThrow({ where: { id } });
    const created = await stored();
    weir.clock.advance(1000);
    await api.patch(`/v1/tenants/${id}`, {
      name: 'Renamed',
      timeZone: 'UTC',
      limits: [bucket(10, 1, 1000)],
    });
    expect(await stored()).toMatchObject({
      version: 2,
      calendar: created.calendar,
      limitsEditedAt: created.limitsEditedAt,
    });
    await api.patch(`/v1/tenants/${id}`, { billingDay: 31, limits: [bucket(20, 1, 1000)] });
    expect(await stored()).toMatchObject({
      calendar: [
        { timeZone: 'UTC', billingDay: 1, sinceMs: 0 },
        { timeZone: 'UTC', billingDay: 31, sinceMs: weir.clock.nowMs() },
      ],
      limitsEditedAt: weir.clock.now(),
    });
  });

  it('makes one row of 20 concurrent first writes, and refuses the rest by name', async () => {
    const create = () => api.post('/v1/tenants', { name: 'Racer', externalId: 'race' });
    const answers = await Promise.all(Array.from({ length: 20 }, create));
    expect(answers.filter(({ status }) => status === 201)).toHaveLength(1);
    expect(answers.filter(({ body }) => body.code === 'already_exists')).toHaveLength(19);
    expect(await names('/v1/tenants?externalId=race')).toEqual(['Racer']);
  });

  it('is deleted with all that is its own, once it has no live key', async () => {
    const key = await api.createKey({}, { externalId: 'leaving' });
    const { tenantId } = key;
    const own = await adminOf(tenantId);
    const plan = await newPlan({ tenantId });
    await api.create('/v1/operators', {
      email: 'a@example.com',
      name: 'A',
      role: 'admin',
      tenantId,
    });
    const refused = await api.delete(`/v1/tenants/${tenantId}`).expect(409);
    expect(refused.body.code).toBe('tenant_has_keys');

    await api.post(`/v1/keys/${key.id}/revoke`).expect(200);
    await api.delete(`/v1/tenants/${tenantId}`).expect(204);
    expect(await lastChange()).toMatchObject({
      touched: [tenantId, key.id, plan.id, expect.stringMatching(/^tok_/)],
    });
    for (const path of [`tenants/${tenantId}`, `keys/${key.id}`, `plans/${plan.id}`]) {
      await api.get(`/v1/${path}`).expect(404);
    }
    await own.get('/v1/keys').expect(401);
    expect(await names(`/v1/operators?tenantId=${tenantId}`)).toEqual([]);
    await api.post('/v1/keys', { name: 'Late', tenantId }).expect(400);
    await newTenant({ externalId: 'leaving' });
  });
});

describe('plans', () => {
  it('keeps every version, and lets one of two simultaneous edits win', async () => {
    const { id } = await newPlan({ limits: [budget(1)] });
    const answers = await Promise.all(
      [2, 3].map((amount) =>
        api.patch(`/v1/plans/${id}`, { limits: [budget(amount)], version: 1 }),
      ),
    );
    const winner = answers.find(({ status }) => status === 200)!;
    expect(answers.find(({ status }) => status === 409)!.body.code).toBe('version_conflict');

    const first = await api.get(`/v1/plans/${id}/versions?pageSize=1`);
    expect(first.body.items).toMatchObject([{ version: 2, limits: winner.body.limits }]);
    const second = await api.get(`/v1/plans/${id}/versions?cursor=${first.body.nextCursor}`);
    expect(second.body).toMatchObject({
      items: [{ version: 1, limits: [budget(1)] }],
      nextCursor: null,
    });
  });

  it('cannot be deleted while in use, and counts only what the caller can see', async () => {
    const { id: planId } = await newPlan();
    const key = await api.createKey({ planId });
    const tenant = await newTenant({ planId });
    const path = `/v1/plans/${planId}`;
    expect((await api.get(path)).body).toMatchObject({ keyCount: 1, tenantCount: 1 });
    const own = await adminOf(tenant.id);
    expect((await own.get(path)).body).toMatchObject({ keyCount: 0, tenantCount: 1 });

    expect((await api.delete(path).expect(409)).body.code).toBe('plan_in_use');
    await api.patch(`/v1/tenants/${tenant.id}`, { planId: null });
    await api.delete(path).expect(409);
    await api.post(`/v1/keys/${key.id}/revoke`);
    await api.delete(path).expect(204);
    await api.patch(`/v1/tenants/${tenant.id}`, { planId }).expect(400);
  });
});

describe("a tenant's admin", () => {
  it('cannot raise its ceiling through a shared plan or the plan its tenant is on', async () => {
    const tenant = await newTenant();
    const own = await adminOf(tenant.id);
    const shared = await newPlan();
    const ceiling = await own.create('/v1/plans', { name: 'Ceiling' });
    await own.patch(`/v1/plans/${ceiling.id}`, { limits: [budget(5)] }).expect(200);
    await api.patch(`/v1/tenants/${tenant.id}`, { planId: ceiling.id }).expect(200);
    for (const { id } of [shared, ceiling]) {
      await own.get(`/v1/plans/${id}`).expect(200);
      await own.patch(`/v1/plans/${id}`, { limits: [] }).expect(403);
      await own.delete(`/v1/plans/${id}`).expect(403);
    }
    await own.patch(`/v1/tenants/${tenant.id}`, { limits: [] }).expect(403);
  });

  it.each([
    ['plans', { tenantId: null }],
    ['keys', {}],
    ['access-tokens', { role: 'admin', tenantId: null }],
    ['operators', { role: 'admin', email: 'wide@example.com', tenantId: null }],
  ])('makes %s only in its own tenant', async (resource, fields) => {
    const tenant = await newTenant();
    const own = await adminOf(tenant.id);
    const made = await own.create(`/v1/${resource}`, { name: 'Mine', ...fields });
    expect(made.tenantId).toBe(tenant.id);
  });
});

describe('keys', () => {
  it('shows the secret once, and stores it nowhere', async () => {
    const { secret, ...key } = await api.createKey({ expiresAt: '2028-01-01T01:00:00+01:00' });
    expect(secret).toMatch(/^wk_[\w-]{43}$/);
    expect(key.hint).toBe(`${secret.slice(0, 7)}…${secret.slice(-4)}`);
    expect(key.expiresAt).toBe('2028-01-01T00:00:00.000Z');
    expect((await api.get(`/v1/keys/${key.id}`)).body).toEqual(key);
    const rotated = (await api.post(`/v1/keys/${key.id}/rotate`)).body;
    const token = await api.create('/v1/access-tokens', { name: 'Gateway', role: 'enforce' });
    const { rows } = await weir.app.get(Database).pools.reports.query(
      `SELECT k::text FROM keys k UNION ALL SELECT s::text FROM key_secrets s
       UNION ALL SELECT t::text FROM access_tokens t UNION ALL SELECT a::text FROM audit_events a`,
    );
    for (const hidden of [secret, rotated.secret, token.secret]) {
      expect(JSON.stringify(rows)).not.toContain(hidden);
    }
  });

  it('shows when its earlier secrets end', async () => {
    const { id } = await api.createKey();
    await api.post(`/v1/keys/${id}/rotate`, { graceMs: 5000 }).expect(200);
    const { body } = await api.post(`/v1/keys/${id}/rotate`, { graceMs: 1000 }).expect(200);
    expect(Date.parse(body.previousSecretExpiresAt)).toBe(weir.clock.nowMs() + 1000);
    expect((await lastChange()).touched).toEqual([id]);
    weir.clock.advance(1000);
    expect((await api.get(`/v1/keys/${id}`)).body.previousSecretExpiresAt).toBeNull();
  });

  it('stays revoked', async () => {
    const path = `/v1/keys/${(await api.createKey()).id}`;
    const revoked = await api.patch(path, { status: 'revoked' }).expect(200);
    expect((await api.post(`${path}/revoke`).expect(200)).body).toEqual(revoked.body);
    expect((await api.patch(path, { status: 'active' }).expect(409)).body.code).toBe('key_revoked');
    await api.post(`${path}/rotate`).expect(409);
    await api.delete(path).expect(204);
    await api.delete(path).expect(404);
  });

  it.each([
    { $type: 'DateTime', value: 'soon' },
    { toJSON: 'text', set: { increment: 1 }, nested: { $type: 'Json', value: '[' } },
    { constructor: 'x', list: [null, 1.5, '😀'] },
  ])('keeps the metadata %j as it is', async (metadata) => {
    const key = await api.createKey({ metadata }, { metadata });
    for (const path of [`/v1/keys/${key.id}`, `/v1/tenants/${key.tenantId}`]) {
      expect((await api.get(path)).body.metadata).toEqual(metadata);
      expect((await api.patch(path, { metadata })).body.metadata).toEqual(metadata);
    }
    const events = await api.get(`/v1/audit-events?resourceId=${key.id}`);
    expect(events.body.items[0].after.metadata).toEqual(metadata);
  });
});

describe('lists and search', () => {
  let keys;
  let tenantId: string;
  const found = async (q: string) =>
    (await api.post('/v1/search', { q }).expect(200)).body.items.map((hit) => hit.name);

  beforeAll(async () => {
    tenantId = (await newTenant({ name: '100% Maps' })).id;
    keys = [];
    for (const name of ['100% sure', '100 x sure', 'x_ray!', 'x ray!', 'back\\slash']) {
      keys.push(await api.create('/v1/keys', { tenantId, name }));
    }
  });

  it('pages newest first without gaps or repeats', async () => {
    const pages = [];
    let cursor = '';
    do {
      const { body } = await api.get(`/v1/keys?tenantId=${tenantId}&pageSize=2${cursor}`);
      pages.push(body.items.map((key) => key.id));
      cursor = body.nextCursor && `&cursor=${body.nextCursor}`;
    } while (cursor);
    expect(pages.map((page) => page.length)).toEqual([2, 2, 1]);
    expect(pages.flat()).toEqual(keys.map((key) => key.id).reverse());
  });

  it.each([
    ['0% S', '100% sure'],
    ['X_RAY!', 'x_ray!'],
    ['\\', 'back\\slash'],
  ])('takes %s as literal text', async (q, name) => {
    expect(await names(`/v1/keys?q=${encodeURIComponent(q)}`)).toEqual([name]);
    expect(await found(q)).toEqual([name]);
  });

  it('finds by name, id, hint and pasted secret', async () => {
    const [{ id, hint, secret, name }] = keys;
    for (const q of [id, hint, ` ${secret}\n`]) expect(await found(q)).toEqual([name]);
    expect(await found('100%')).toEqual(['100% Maps', name]);
    expect(await found(' ')).toEqual([]);
  });
});

describe('the audit log', () => {
  it('tells who changed what, newest first', async () => {
    const token = await api.create('/v1/access-tokens', { name: 'Deploys', role: 'admin' });
    const plan = await newPlan();
    weir.clock.advance(1000);
    await api.as(token.secret).patch(`/v1/plans/${plan.id}`, { name: 'Starter' });
    const path = `/v1/audit-events?resourceId=${plan.id}`;
    const { items } = (await api.get(path)).body;
    expect(items).toMatchObject([
      {
        action: 'plan.updated',
        actor: { type: 'access_token', id: token.id, name: 'Deploys' },
        before: { name: 'Free' },
        after: { name: 'Starter' },
      },
      { action: 'plan.created', actor: { id: 'WEIR_ADMIN_TOKEN' }, before: null },
    ]);
    const now = weir.clock.now().toISOString();
    expect((await api.get(`${path}&from=${now}`)).body.items).toEqual([items[0]]);
    expect((await api.get(`${path}&to=${now}`)).body.items).toEqual([items[1]]);
    const { nextCursor } = (await api.get(`${path}&pageSize=1`)).body;
    expect((await api.get(`${path}&cursor=${nextCursor}`)).body.items).toEqual([items[1]]);
  });
});

describe('bad input', () => {
  it.each([
    ['tenants', { nmae: 'x' }, 'nmae'],
    ['tenants', { name: 'a\0b' }, 'name'],
    ['tenants', { name: ' ' }, 'name'],
    ['tenants', { timeZone: 'Mars/Olympus' }, 'timeZone'],
    ['tenants', { billingDay: 32 }, 'billingDay'],
    ['tenants', { planId: 'plan_absent' }, 'planId'],
    ['tenants', { metadata: { note: '\0' } }, 'metadata'],
    ['plans', { limits: [budget(-1)] }, 'limits.0.amount'],
    ['plans', { limits: [budget(1e15)] }, 'limits.0.amount'],
    ['plans', { limits: [bucket(1.5, 1, 1)] }, 'limits.0.capacity'],
    ['plans', { limits: [budget(1), budget(2)] }, 'limits.1.name'],
    ['plans', { tenantId: 'ten_absent' }, 'tenantId'],
    ['keys', {}, 'tenantId'],
    ['keys', { expiresAt: '2027-02-30T00:00:00Z' }, 'expiresAt'],
    ['access-tokens', { role: 'root' }, 'role'],
    ['operators', { role: 'admin', email: 'nobody' }, 'email'],
  ])('POST %s %j names %s and changes nothing', async (resource, fields, path) => {
    const events = await prisma.auditEvent.count();
    const { body } = await api.post(`/v1/${resource}`, { name: 'Name', ...fields }).expect(400);
    expect(body).toMatchObject({ code: 'invalid_request', errors: [{ path }] });
    expect(await prisma.auditEvent.count()).toBe(events);
  });

  it.each([
    ['keys?pageSize=0', 'pageSize'],
    ['keys?cursor=nonsense', 'cursor'],
    ['keys?q=%00', 'q'],
    ['keys?tenant=x', 'tenant'],
    ['keys/%00', 'id'],
    ['audit-events?cursor=1e99', 'cursor'],
    ['audit-events?from=yesterday', 'from'],
  ])('GET %s names %s', async (path, field) => {
    expect((await api.get(`/v1/${path}`).expect(400)).body.errors).toMatchObject([{ path: field }]);
  });

  it('refuses malformed, oversized and mistyped bodies', async () => {
    await api.post('/v1/plans').type('json').send('{"name":').expect(400);
    await api.post('/v1/plans', { name: 'x'.repeat(1024 * 1024) }).expect(413);
    await api.post('/v1/plans').type('form').send('name=x').expect(415);
  });
});
