import { budget } from '@weir/testing/limits';
import { Database } from '../../src/platform/postgres/database';
import { balanceOf, totalsOf } from '../accounts';
import { startWeir, type Weir } from '../harness';

let weir: Weir;

beforeAll(async () => {
  weir = await startWeir();
});
afterAll(() => weir.stop());

const on = (meter: string, fields = {}) => budget(100, 'month', { meter, ...fields });
const post = (path: string, body: object) => weir.api.post(`/v1/${path}`, body);
const faultsOf = async (request) => (await request.expect(400)).body.errors;
const rival = (path: string, meter: string) => [
  { path, message: expect.stringContaining(`only in case from the meter "${meter}"`) },
];

describe('a meter that differs only in case', () => {
  it("is refused in a limit once calls name the other, but not for another tenant's calls", async () => {
    const key = await weir.api.createKey();
    await post('check', { key: key.secret, cost: { microUsd: 5 } }).expect(200);
    await totalsOf(weir.api, key);
    const limits = [on('microUSD')];
    for (const request of [
      () => weir.api.patch(`/v1/keys/${key.id}`, { limits }),
      () => weir.api.patch(`/v1/tenants/${key.tenantId}`, { limits }),
      () => post('plans', { name: 'Shared', limits }),
    ]) {
      expect(await faultsOf(request())).toEqual(rival('limits.0.meter', 'microUsd'));
    }
    await post('tenants', { name: 'Another', limits }).expect(201);
  });

  it('is refused beside other limits, and can be mended one plan at a time', async () => {
    const plan = (meter: string) => ({ externalId: meter, name: meter, limits: [on(meter)] });
    expect(
      await faultsOf(post('apply?dryRun=true', { plans: [plan('rows'), plan('Rows')] })),
    ).toEqual(rival('plans.1.limits.0.meter', 'rows'));
    expect(await faultsOf(post('plans', plan('Permits')))).toEqual(
      rival('limits.0.meter', 'permits'),
    );
    const slips = [];
    for (const name of 'ab')
      slips.push(await weir.api.create('/v1/plans', { name, limits: [on('Pages')] }));
    expect(await faultsOf(post('plans', plan('pages')))).toEqual(rival('limits.0.meter', 'Pages'));
    for (const { id } of slips)
      await weir.api.patch(`/v1/plans/${id}`, { limits: [on('pages')] }).expect(200);
  });

  it('is refused in a call before the work, and counted after it', async () => {
    const key = await weir.api.createKey({}, { limits: [on('Tokens')] });
    const call = { key: key.secret, cost: { tokens: 30 } };
    expect(await faultsOf(post('check', call))).toEqual(rival('cost.tokens', 'Tokens'));
    expect(await faultsOf(post('reservations', { ...call, ttlMs: 9000 }))).toEqual(
      rival('cost.tokens', 'Tokens'),
    );
    await post('charges', call).expect(200);
    for (const cost of [undefined, { Tokens: 50 }]) {
      const { body } = await post('reservations', { key: key.secret, cost, ttlMs: 9000 });
      await post(`reservations/${body.reservationId}/settle`, { cost: { tokens: 4 } }).expect(200);
    }
    expect(await balanceOf(weir.api, key)).toMatchObject({ meter: 'Tokens', used: 38, held: 0 });
    expect((await totalsOf(weir.api, key)).cost).toEqual({ permits: 2, tokens: 34, Tokens: 4 });
    const { body } = await weir.api.get(`/v1/statements?tenantId=${key.tenantId}&period=current`);
    expect(body.items[0].budgets).toHaveLength(2);
    expect(body.items[0].budgets).toContainEqual({
      name: 'allowance',
      meter: 'tokens',
      charged: 34,
    });
  });

  it('refuses no call for a shadow limit, which counts it', async () => {
    const key = await weir.api.createKey({ limits: [on('Images', { mode: 'shadow' })] });
    await post('check', { key: key.secret, cost: { images: 3 } }).expect(200);
    expect(await balanceOf(weir.api, key)).toMatchObject({ used: 3 });
  });
});

it.each([' read', 'read ', 'read\n', 'read\u00a0all', 're\u200bad'])(
  'refuses the new scope %j',
  async (scope) => {
    const { id, tenantId } = await weir.api.createKey();
    const scopes = ['read all', scope];
    const refused = await Promise.all(
      [
        post('keys', { tenantId, name: 'Key', scopes }),
        weir.api.patch(`/v1/keys/${id}`, { scopes }),
        weir.api.patch(`/v1/tenants/${tenantId}`, { allowedScopes: scopes }),
        post('apply', { plans: [{ externalId: 'scoped', name: 'Plan', allowedScopes: scopes }] }),
        post(`tenants/${tenantId}/portal-links`, { keys: { scopes } }),
        post('access-tokens', { name: 'Gate', role: 'enforce', gate: { scope } }),
        post(`keys/import?tenantId=${tenantId}`, [{ name: 'Key', key: 'old-secret', scopes }]),
      ].map(faultsOf),
    );
    const paths =
      'scopes.1 scopes.1 allowedScopes.1 plans.0.allowedScopes.1 keys.scopes.1 gate.scope rows.1.scopes';
    expect(refused).toEqual(
      paths.split(' ').map((path) => [{ path, message: expect.stringContaining('stray space') }]),
    );
  },
);

it('still decides by and edits what was stored with either', async () => {
  const key = await weir.api.createKey({ limits: [on('MB'), on('spare', { name: 'bits' })] });
  const limits = [key.limits[0], { ...key.limits[1], meter: 'Mb' }];
  const scopes = ['read '];
  await weir.app
    .get(Database)
    .prisma.key.update({ where: { id: key.id }, data: { limits, scopes } });
  const edit = {
    limits: limits.map((limit) => ({ ...limit, amount: 9 })),
    scopes: [...scopes, 'write'],
  };
  await weir.api.patch(`/v1/keys/${key.id}`, edit).expect(200);
  const { body } = await post('check', { key: key.secret, scope: 'read ', cost: { Mb: 2 } });
  expect(body.limits).toMatchObject([{ remaining: 9 }, { remaining: 7 }]);
});

it('refuses a new override that can never match, but not one whose time ran out', async () => {
  const until = new Date(weir.clock.nowMs() + 1000).toISOString();
  const raise = { when: { user: 'a' }, amount: 500, until };
  const limitsOf = (amount: number, ...overrides: object[]) => [
    budget(amount, 'month', { per: ['user'], overrides }),
  ];
  const hidden = limitsOf(100, { when: { user: '*' }, amount: 5 }, raise);
  expect(await faultsOf(post('tenants', { name: 'A', limits: hidden }))).toEqual([
    { path: 'limits.0.overrides.1.when', message: expect.stringContaining('Put it before') },
  ]);

  const { id } = await weir.api.create('/v1/tenants', { name: 'A', limits: limitsOf(100, raise) });
  const check = async (cost: number) =>
    (await post('check', { tenantId: id, cost, labels: { user: 'a' } })).body.code;
  expect(await check(200)).toBe('ok');
  weir.clock.advance(1000);
  expect(await check(1)).toBe('budget_exhausted');
  await weir.api.patch(`/v1/tenants/${id}`, { limits: limitsOf(300, raise) }).expect(200);
  expect(await check(100)).toBe('ok');
  expect(await faultsOf(post('tenants', { name: 'B', limits: limitsOf(100, raise) }))).toEqual([
    { path: 'limits.0.overrides.0.until', message: expect.stringContaining('has passed') },
  ]);
});
