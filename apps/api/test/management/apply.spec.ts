import { configJsonSchema, MAX_CONFIG_BYTES, MAX_CONFIG_ENTRIES } from '@weir/contracts';
import { bucket, budget } from '@weir/testing/limits';
import Ajv from 'ajv';
import fs from 'node:fs';
import { Database } from '../../src/platform/postgres/database';
import { startWeir, type Weir } from '../harness';

let weir: Weir;
let serial = 0;
let name: string, pro: string, team: string;

beforeAll(async () => {
  weir = await startWeir();
});
beforeEach(() => {
  [name, pro, team] = ['file', 'pro', 'team'].map((word) => `${word}-${++serial}`);
});
afterAll(() => weir.stop());

const send = (file: object, query = '') => weir.api.post(`/v1/apply${query}`, file);
const apply = async (file: object, query = '') =>
  (await send(file, query).expect(200)).body.changes;
const find = async (list: string, externalId: string) =>
  (await weir.api.get(`/v1/${list}?externalId=${externalId}`)).body.items[0];
const events = async () => (await weir.api.get('/v1/audit-events?pageSize=2')).body.items;
const fileOf = (plan = {}, tenant = {}) => ({
  name,
  plans: [{ externalId: pro, name: 'Pro', limits: [budget(100)], ...plan }],
  tenants: [{ externalId: team, name: 'Team', plan: pro, ...tenant }],
});
const check = async (subject: object, cost: number) =>
  (await weir.api.post('/v1/check', { ...subject, cost })).body.code;

it('creates what POST would, and then has nothing to do', async () => {
  const fields = { timeZone: 'Asia/Kolkata', limits: [bucket(5, 1, 1000)], metadata: { a: [1] } };
  const file = fileOf({}, fields);
  const foreseen = await apply(file, '?dryRun=true');
  expect(await find('plans', pro)).toBeUndefined();
  expect(await apply(file)).toEqual(foreseen);
  expect(foreseen).toMatchObject([
    { action: 'create', type: 'plan', externalId: pro, before: null, after: file.plans[0] },
    { action: 'create', type: 'tenant', externalId: team, after: file.tenants[0], warnings: [] },
  ]);
  const audited = await events();
  expect(audited).toMatchObject([{ action: 'tenant.created' }, { action: 'plan.created' }]);
  expect(await apply(file, '?prune=true')).toEqual([]);
  expect(await events()).toEqual(audited);

  const planId = (await find('plans', pro)).id;
  const { id, ...posted } = await weir.api.create('/v1/tenants', {
    name: 'Team',
    planId,
    ...fields,
  });
  expect(await find('tenants', team)).toMatchObject({
    ...posted,
    externalId: team,
    managedBy: name,
  });
});

it('is obeyed at once, and keeps a version of the plan', async () => {
  await apply(fileOf());
  const tenantId = (await find('tenants', team)).id;
  expect(await check({ tenantId }, 150)).toBe('budget_exhausted');
  expect(await apply(fileOf({ limits: [budget(200)] }))).toMatchObject([
    {
      action: 'update',
      before: { limits: [{ amount: 100 }] },
      after: { limits: [{ amount: 200 }] },
    },
  ]);
  expect(await check({ tenantId }, 150)).toBe('ok');
  const { body } = await weir.api.get(`/v1/plans/${(await find('plans', pro)).id}/versions`);
  expect(body.items).toMatchObject([{ version: 2 }, { version: 1 }]);
});

it('resets what is left out, but for what billing and support change', async () => {
  const staying = { status: 'suspended', timeZone: 'Europe/Berlin', billingDay: 15 };
  const reset = { onOutage: 'local', limits: [budget(5)], metadata: { a: 1 } };
  await apply(fileOf({}, { ...staying, ...reset }));
  await apply({ tenants: [{ externalId: team, name: 'Team' }] });
  const tenant = await find('tenants', team);
  expect(tenant).toMatchObject({ ...staying, planName: 'Pro', onOutage: 'deny', limits: [] });
  expect(tenant.metadata).toEqual({});
  await apply(fileOf({}, { plan: null }));
  expect(await find('tenants', team)).toMatchObject({ planId: null, version: 3 });
});

it('creates a tenant together with the private plan that it is on', async () => {
  await apply(fileOf({ tenant: team }));
  const [plan, tenant] = [await find('plans', pro), await find('tenants', team)];
  expect([plan.tenantId, tenant.planId, plan.version]).toEqual([tenant.id, plan.id, 1]);
  const stranger = { tenants: [{ externalId: 'stranger', name: 'Stranger', plan: pro }] };
  expect((await send(stranger)).body.detail).toContain('private to another tenant');
  expect((await send(fileOf())).body.detail).toContain(
    `plans.0.tenant: The plan is private to "${team}"`,
  );
  expect(await apply({ name }, '?prune=true')).toMatchObject([
    { type: 'tenant' },
    { type: 'plan' },
  ]);
});

it('names each fault, and changes nothing', async () => {
  const pathsOf = async (file: object, query?: string) =>
    (await send(file, query).expect(400)).body.errors.map(({ path }) => path);
  expect(await pathsOf(fileOf({ limits: [bucket(0, 1, 1)] }, { planId: 'plan_1' }))).toEqual([
    'plans.0.limits.0.capacity',
    'tenants.0.planId',
  ]);
  expect(await pathsOf(fileOf({ tenant: 'nobody' }, { plan: 'nothing' }))).toEqual([
    'plans.0.tenant',
    'tenants.0.plan',
  ]);
  const chained = { limits: [budget(1, 'day', { overflowTo: 'credit' })] };
  expect(await pathsOf(fileOf({}, chained))).toEqual(['tenants.0.limits.0.overflowTo']);
  const { plans } = fileOf();
  expect(await pathsOf({ plans: [...plans, ...plans] })).toEqual(['plans.1.externalId']);
  expect(await pathsOf({ plans }, '?prune=true')).toEqual(['name']);
  expect(await pathsOf({ tenants: Array(MAX_CONFIG_ENTRIES + 1).fill({}) })).toEqual(['tenants']);
  await send({})
    .set('content-length', String(MAX_CONFIG_BYTES + 1))
    .expect(413);
  expect(await find('plans', pro)).toBeUndefined();
});

it('prunes only what its name created, and fails whole where DELETE would', async () => {
  const adopted = { externalId: `${team}-older`, name: 'Older' };
  const moved = { externalId: `${team}-moved`, name: 'Moved' };
  await weir.api.create('/v1/tenants', adopted);
  const file = fileOf();
  await apply({ ...file, tenants: [...file.tenants, adopted, moved] });
  expect(await find('tenants', adopted.externalId)).toMatchObject({ managedBy: name, version: 1 });
  await apply({ name: 'another', tenants: [moved] });
  const tenantId = (await find('tenants', team)).id;
  const key = await weir.api.create('/v1/keys', { tenantId, name: 'Key' });
  await weir.api.create('/v1/access-tokens', { tenantId, name: 'Token', role: 'viewer' });

  const fresh = { name, plans: [{ externalId: `${pro}-new`, name: 'New' }] };
  for (const query of ['?prune=true', '?prune=true&dryRun=true']) {
    expect((await send(fresh, query)).body.code).toBe('tenant_has_keys');
    expect((await send({ name, tenants: file.tenants }, query)).body.code).toBe('plan_in_use');
  }
  expect(await find('plans', `${pro}-new`)).toBeUndefined();

  await weir.api.post(`/v1/keys/${key.id}/revoke`);
  expect(await apply({ name })).toEqual([]);
  expect(await apply({ name }, '?prune=true')).toMatchObject([
    {
      action: 'delete',
      externalId: team,
      after: null,
      warnings: expect.arrayContaining(["Also deletes the tenant's 1 access token."]),
    },
    { action: 'delete', externalId: pro },
  ]);
  expect(await find('tenants', adopted.externalId)).not.toHaveProperty('managedBy');
  expect(await apply(file)).toMatchObject([{ action: 'create' }, { action: 'create' }]);
});

it('does not prune what another file has, whichever was applied last', async () => {
  await apply(fileOf());
  await apply({ ...fileOf(), name: `${name}-other` });
  await apply(fileOf());
  expect(await apply({ name }, '?prune=true')).toEqual([]);
  expect([await find('plans', pro), await find('tenants', team)]).toMatchObject([
    { name: 'Pro' },
    { name: 'Team' },
  ]);
});

it('passes over x- sections, as its schema does', async () => {
  const file = { ...fileOf(), 'x-limits': [1] };
  expect(await apply(file)).toHaveLength(2);
  expect(
    new Ajv({ strict: false, logger: false }).validate(JSON.parse(configJsonSchema()), file),
  ).toBe(true);
});

describe('a next plan', () => {
  const at = '2027-03-01T00:00:00.000Z';
  const credit = budget(0, 'lifetime', { name: 'credit' });
  const applyTenant = (fields: object) =>
    apply(
      {
        plans: [
          { externalId: pro, name: 'Pro', limits: [credit] },
          { externalId: `${pro}-plus`, name: 'Plus', limits: [credit] },
          { externalId: `${pro}-free`, name: 'Free' },
        ],
        tenants: [{ externalId: team, name: 'Team', ...fields }],
      },
      '?allowDormantCredit=true',
    );

  it('stays when the plan changes, until the file cancels it or moves to it', async () => {
    const nextPlan = { plan: `${pro}-free`, at };
    await applyTenant({ plan: pro, nextPlan });
    await applyTenant({ plan: `${pro}-plus` });
    expect(await find('tenants', team)).toMatchObject({
      planName: 'Plus',
      nextPlanName: 'Free',
      nextPlan: { at },
    });
    for (const ending of [{ nextPlan: null }, { plan: nextPlan.plan }]) {
      await applyTenant({ nextPlan });
      await applyTenant(ending);
      expect(await find('tenants', team)).not.toHaveProperty('nextPlan');
    }
  });

  it('warns of the credit that it will drop, when that is news', async () => {
    await applyTenant({ plan: pro });
    const grant = { limitName: 'credit', amount: 4100, idempotencyKey: 'a' };
    await weir.api
      .post(`/v1/tenants/${(await find('tenants', team)).id}/grants`, grant)
      .expect(200);
    const warnings = async (fields: object) => (await applyTenant(fields))[0].warnings;
    const loss = [
      'Drops the balance of "credit" for the tenant when its next plan takes over: 0 used and 4,100 granted.',
    ];

    expect(await warnings({ nextPlan: { plan: `${pro}-plus`, at } })).toEqual([]);
    expect(await warnings({ nextPlan: { plan: `${pro}-free`, at } })).toEqual(loss);
    expect(await warnings({ name: 'Renamed' })).toEqual([]);
    expect(await warnings({ nextPlan: { plan: `${pro}-free` } })).toEqual(loss);
    expect(await warnings({ limits: [credit] })).toEqual([]);
    expect(await warnings({ limits: [] })).toEqual(loss);
  });

  describe('without a time', () => {
    const move = () => ({ plan: pro, nextPlan: { plan: `${pro}-free` } });
    const takeOver = async () => weir.clock.set((await find('tenants', team)).nextPlan.at);
    const expectNoChange = async () => {
      expect([await applyTenant(move()), await applyTenant(move())]).toEqual([[], []]);
      expect(await find('tenants', team)).toMatchObject({ planName: 'Free' });
    };

    it('stays over once it has taken over, until the file asks for it anew', async () => {
      await applyTenant(move());
      await takeOver();
      await expectNoChange();
      await applyTenant({ plan: `${pro}-free` });
      await applyTenant(move());
      expect(await find('tenants', team)).toMatchObject({ planName: 'Pro', nextPlanName: 'Free' });
    });

    it.each(['before', 'after'])('does so if Weir was upgraded %s the takeover', async (when) => {
      await applyTenant(move());
      if (when === 'after') await takeOver().then(() => applyTenant({}));
      const { prisma } = weir.app.get(Database);
      const migration = fs.readFileSync(
        'prisma/migrations/20261230011000_applied_moves/migration.sql',
        'utf8',
      );
      await prisma.tenant.updateMany({ data: { appliedMove: null } });
      await prisma.$executeRawUnsafe(migration.slice(migration.indexOf('UPDATE')));
      if (when === 'before') await takeOver();
      await expectNoChange();
    });
  });
});

it('warns of balances that are dropped, and of debt', async () => {
  await apply(fileOf());
  const [planId, tenantId] = [(await find('plans', pro)).id, (await find('tenants', team)).id];
  const key = await weir.api.createKey({ planId });
  const exempt = await weir.api.createKey({ planId, limits: [budget(500)] });
  await check({ tenantId }, 60);
  await check({ keyId: key.id }, 30);
  await check({ keyId: exempt.id }, 400);
  const grant = { limitName: 'allowance', amount: 5, idempotencyKey: 'a' };
  await weir.api.post(`/v1/tenants/${tenantId}/grants`, grant).expect(200);
  const warnings = async (file: object) =>
    (await apply(file, '?dryRun=true&allowDormantCredit=true')).flatMap(
      (change) => change.warnings,
    );

  expect(await warnings(fileOf({ limits: [budget(55)] }))).toEqual([]);
  expect(await warnings(fileOf({ limits: [budget(40)] }))).toEqual([
    'Puts 1 key or tenant in debt on "allowance", by 15.',
  ]);
  expect(await warnings(fileOf({ limits: [budget(100, 'day')] }))).toEqual([
    'Drops the balance of "allowance" for 2 keys or tenants: 90 used and 5 granted.',
  ]);
  expect(await warnings(fileOf({}, { limits: [budget(10)] }))).toEqual([
    'Puts the tenant in debt on "allowance", by 45.',
  ]);
  expect(await warnings(fileOf({}, { plan: null }))).toEqual([
    'Drops the balance of "allowance" for the tenant: 60 used and 5 granted.',
  ]);
  expect(await warnings({ ...fileOf({ name: 'Renamed' }), name: 'another' })).toEqual([
    `The file "${name}" has it too, and would undo this.`,
  ]);
});

it('takes more tenants than one batch or an ordinary body holds, once of two at a time', async () => {
  const metadata = { note: 'a'.repeat(2000) };
  const tenants = Array.from({ length: 600 }, (_, n) => ({
    externalId: `${team}-${n}`,
    name: 'T',
    metadata,
  }));
  const answers = await Promise.all([apply({ name, tenants }), apply({ name, tenants })]);
  expect(answers.map(({ length }) => length).sort()).toEqual([0, 600]);
  expect(await apply({ name }, '?prune=true')).toHaveLength(600);
});

it('has a current JSON Schema (`npm run openapi` rewrites it), which finds mistakes', () => {
  const text = fs.readFileSync('weir.schema.json', 'utf8');
  expect(text).toBe(configJsonSchema());
  const fits = new Ajv({ strict: false, validateFormats: false }).compile(JSON.parse(text));
  const files = [fileOf(), fileOf({ limits: [bucket(0, 1, 1)] }), fileOf({}, { timezone: 'UTC' })];
  expect(files.map((file) => fits(file))).toEqual([true, false, false]);
});

describe('keys', () => {
  const withKeys = (...keys: object[]) => ({
    ...fileOf(),
    keys: keys.map((key) => ({ externalId: `${team}-key`, tenant: team, name: 'Live', ...key })),
  });
  const stored = () => find('keys', `${team}-key`);

  it('are made once, with a secret that works, and only for a caller who can keep it', async () => {
    const fields = { scopes: ['model:*', 'a,"b'], labels: { team: 'a' }, limits: [budget(5)] };
    const file = withKeys({ plan: pro, ...fields });
    const foreseen = (await apply(file, '?dryRun=true&secrets=false')).at(-1);
    expect(foreseen).toMatchObject({ type: 'key', tenant: team, after: file.keys[0] });
    expect(foreseen.secret).toBeUndefined();
    await send(file, '?secrets=false').expect(400, /keys\.0: Would get a new secret/);
    expect(await find('tenants', team)).toBeUndefined();

    const { secret } = (await apply(file)).at(-1);
    expect(await check({ key: secret, scope: 'model:x' }, 5)).toBe('ok');
    expect(await stored()).toMatchObject({ ...fields, planName: 'Pro', managedBy: name });
    expect(JSON.stringify(await events())).not.toContain(secret);
    expect(await apply(file, '?secrets=false&prune=true')).toEqual([]);

    const [lowered] = await apply(withKeys({ limits: [budget(2)] }), '?secrets=false');
    expect(lowered.warnings).toEqual(['Puts the key in debt on "allowance", by 3.']);
    expect(await check({ key: secret, scope: 'model:x' }, 0)).toBe('scope_missing');
    expect((await stored()).labels).toBeUndefined();
  });

  it('keep the status, expiry and plans that the file leaves out', async () => {
    await apply(withKeys({}));
    const planId = (await find('plans', pro)).id;
    const next = await weir.api.create('/v1/plans', { name: 'Next' });
    const at = '2099-01-01T00:00:00.000Z';
    const live = { status: 'disabled', expiresAt: at, planId, nextPlan: { planId: next.id, at } };
    await weir.api.patch(`/v1/keys/${(await stored()).id}`, live).expect(200);
    expect(await apply(withKeys({}))).toEqual([]);
    await apply(withKeys({ name: 'Renamed' }));
    expect(await stored()).toMatchObject({ ...live, name: 'Renamed' });
    await apply(withKeys({ expiresAt: null, plan: null, nextPlan: { plan: pro } }));
    expect(await stored()).toMatchObject({ expiresAt: null, planId: null, nextPlan: { planId } });
    weir.clock.advance(32 * 86_400_000);
    expect(await apply(withKeys({ plan: null, nextPlan: { plan: pro } }))).toEqual([]);
  });

  it.each(['revoked', 'deleted'])('are not made again once %s', async (ended) => {
    await apply(withKeys({}));
    const path = `/v1/keys/${(await stored()).id}`;
    await (ended === 'revoked' ? weir.api.post(`${path}/revoke`) : weir.api.delete(path));
    expect((await send(withKeys({ status: 'active' })).expect(200)).body).toEqual({
      changes: [],
      warnings: [expect.stringContaining(`was ${ended}, and is not made again`)],
    });
    expect(await apply(withKeys(), '?prune=true')).toEqual([]);
  });

  it("are only disabled by pruning, which spares another tenant's of the same externalId", async () => {
    const other = { externalId: `${team}-b`, name: 'B' };
    const fileWith = (...keys: object[]) => ({
      ...withKeys(...keys),
      tenants: [...fileOf().tenants, other],
    });
    const [first, second] = (await apply(fileWith({}, { tenant: other.externalId }))).slice(-2);
    const rest = fileWith({ tenant: other.externalId });
    expect(await apply(rest, '?prune=true')).toMatchObject([
      { action: 'update', tenant: team, after: { status: 'disabled' } },
    ]);
    expect(await check({ key: first.secret }, 1)).toBe('key_disabled');
    expect(await check({ key: second.secret }, 1)).toBe('ok');
    expect(await apply(rest, '?prune=true')).toEqual([]);
    expect((await send(fileWith({}))).body.warnings).toEqual([
      expect.stringContaining('stays disabled'),
    ]);
  });

  it.each([
    [[{ secret: 'wk_mine' }], 'keys.0.secret'],
    [[{}, {}], 'keys.1.externalId'],
    [[{ tenant: 'nobody' }], 'keys.0.tenant'],
    [[{ plan: 'nothing' }], 'keys.0.plan'],
    [[{ scopes: ['read '] }], 'keys.0.scopes.0'],
    [[{ limits: [budget(1, 'month', { overflowTo: 'none' })] }], 'keys.0.limits.0.overflowTo'],
  ])('are refused as %j, at %s', async (keys, path) => {
    expect((await send(withKeys(...keys)).expect(400)).body.errors).toMatchObject([{ path }]);
  });
});

it('keeps webhooks, and never tells their URLs', async () => {
  const url = 'http://127.0.0.1:9/hidden';
  const withHook = (fields?: object) => ({
    ...fileOf(),
    webhooks: fields && [
      { externalId: 'alerts', tenant: team, events: ['key.created'], ...fields },
    ],
  });
  await send(withHook({})).expect(400, /webhooks\.0\.url: Required/);
  await send(withHook({ url }), '?secrets=false').expect(400, /webhooks\.0: Would get/);
  const slack = { format: 'slack', when: { team: ['a'] } };
  const keys = ['a', 'b'].map((id) => ({
    externalId: id,
    name: id,
    tenant: team,
    labels: { team: id },
  }));
  const created = await apply(withHook({ url, ...slack }), '?secrets=false');
  const tenantId = (await find('tenants', team)).id;
  const hooks = async () => (await weir.api.get(`/v1/webhooks?tenantId=${tenantId}`)).body.items;
  const [hook] = await hooks();
  expect(hook).toMatchObject({ url, ...slack, managedBy: name });
  expect(await apply(withHook(slack))).toEqual([]);

  await apply({ ...withHook(slack), name: undefined, keys });
  expect((await weir.api.get(`/v1/webhooks/${hook.id}/deliveries`)).body.items).toMatchObject([
    { payload: { type: 'key.created', data: { name: 'a', tenantExternalId: team } } },
  ]);

  const moved = await apply(withHook({ url: `${url}-too` }));
  expect(moved).toMatchObject([
    { after: { urlChanged: true }, secret: expect.stringMatching(/^whsec_/) },
  ]);
  const pruned = await apply(withHook(), '?prune=true');
  expect(pruned).toMatchObject([{ action: 'delete', type: 'webhook', tenant: team }]);
  expect(await hooks()).toEqual([]);
  expect(JSON.stringify([created, moved, pruned, await events()])).not.toContain('hidden');
});
