import { startWeir, type Weir } from '../harness';

let weir: Weir;
beforeAll(async () => {
  weir = await startWeir();
});
afterAll(() => weir.stop());

const SCOPES = ['read', 'write'];
const planWith = (allowedScopes: string[]) =>
  weir.api.create('/v1/plans', { name: 'Plan', allowedScopes });

/** Holds checks, decisions and /v1/me to one list. */
async function expectScopes({ secret: key }, expected: string[]) {
  for (const scope of SCOPES) {
    const { body } = await weir.api.post('/v1/check', { key, scope });
    expect(body.code).toBe(expected.includes(scope) ? 'ok' : 'scope_missing');
  }
  expect((await weir.api.post('/v1/check', { key })).body.scopes ?? []).toEqual(expected);
  expect((await weir.api.as(key).get('/v1/me')).body.scopes).toEqual(expected);
}

it("follows the tenant's ceiling, else its plan's, as they are edited", async () => {
  const plan = await planWith(['read', 'other']);
  const key = await weir.api.createKey({ scopes: SCOPES }, { planId: plan.id });
  await expectScopes(key, ['read']);
  for (const [path, allowedScopes, expected] of [
    [`tenants/${key.tenantId}`, ['write'], ['write']],
    [`tenants/${key.tenantId}`, [], []],
    [`tenants/${key.tenantId}`, null, ['read']],
    [`plans/${plan.id}`, null, SCOPES],
  ]) {
    const { body } = await weir.api.patch(`/v1/${path}`, { allowedScopes }).expect(200);
    expect(body.allowedScopes).toEqual(allowedScopes ?? undefined);
    await expectScopes(key, expected);
  }
});

it('changes with a scheduled plan, at its instant', async () => {
  const at = new Date(weir.clock.nowMs() + 1000).toISOString();
  const nextPlan = { planId: (await planWith(['write'])).id, at };
  const key = await weir.api.createKey(
    { scopes: SCOPES },
    { planId: (await planWith(['read'])).id, nextPlan },
  );
  weir.clock.advance(999);
  await expectScopes(key, ['read']);
  weir.clock.advance(1);
  await expectScopes(key, ['write']);
});

it("is out of a tenant's admin's reach", async () => {
  const key = await weir.api.createKey({}, { allowedScopes: ['read'] });
  const { tenantId } = key;
  const token = await weir.api.create('/v1/access-tokens', {
    name: 'Own',
    role: 'admin',
    tenantId,
  });
  const own = weir.api.as(token.secret);
  const allowedScopes = SCOPES;
  const plan = await own.create('/v1/plans', { name: 'Private' });
  await own.post('/v1/plans', { name: 'Wide', allowedScopes }).expect(403);
  await own.patch(`/v1/plans/${plan.id}`, { allowedScopes }).expect(403);
  await own.patch(`/v1/tenants/${tenantId}`, { allowedScopes }).expect(403);
  await own
    .patch(`/v1/keys/${key.id}`, { scopes: SCOPES, planId: (await planWith(SCOPES)).id })
    .expect(200);
  await expectScopes(key, ['read']);
});

it('is applied from a file, and cleared by one that leaves it out', async () => {
  async function apply(fields: object) {
    const entries = [{ externalId: 'scoped', name: 'Scoped', ...fields }];
    const { body } = await weir.api
      .post('/v1/apply', { plans: entries, tenants: entries })
      .expect(200);
    return body.changes.map(({ after }) => after.allowedScopes);
  }
  expect(await apply({ allowedScopes: ['read'] })).toEqual([['read'], ['read']]);
  expect(await apply({ allowedScopes: ['read'] })).toEqual([]);
  expect(await apply({ allowedScopes: [] })).toEqual([[], []]);
  expect(await apply({})).toEqual([undefined, undefined]);
  expect(await apply({})).toEqual([]);
});

it.each([
  [['model:*'], null, ['model:*'], ['model:', 'model:a', 'model:b1', 'model:*']],
  [['model:*'], ['model:a', 'other'], ['model:a'], ['model:a']],
  [['model:a', 'other'], ['model:*'], ['model:a'], ['model:a']],
  [['*'], ['model:b*'], ['model:b*'], ['model:b1']],
  [['model:*'], ['model:[*]'], ['model:[*]'], ['model:*']],
  [['model:[*]', 'm*l:a'], ['*'], ['model:[*]', 'm*l:a'], ['model:*']],
])(
  'gives the scopes %j, under %j, to the calls that both take',
  async (scopes, allowedScopes, shown, taken) => {
    const { secret: key } = await weir.api.createKey({ scopes }, { allowedScopes });
    const allowed = [];
    for (const scope of ['model', 'model:', 'model:a', 'model:b1', 'model:*', 'other']) {
      if ((await weir.api.post('/v1/check', { key, scope })).body.allowed) allowed.push(scope);
    }
    expect(allowed).toEqual(taken);
    expect((await weir.api.post('/v1/check', { key })).body.scopes).toEqual(shown);
  },
);
