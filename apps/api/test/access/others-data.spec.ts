import { budget } from '@weir/testing/limits';
import { readdirSync, readFileSync } from 'node:fs';
import { Database } from '../../src/platform/postgres/database';
import { startWeir, type Weir } from '../harness';
import { followLink, newBrowser, PASSWORD } from '../management/browser-session';

let weir: Weir;
let tenantId: string;

beforeAll(async () => {
  weir = await startWeir();
  tenantId = (await weir.api.create('/v1/tenants', { name: 'Curious' })).id;
});
afterAll(() => weir.stop());

async function caller(role: string, scope: string | null = tenantId, maker = weir.api) {
  const token = await maker.create('/v1/access-tokens', { name: role, role, tenantId: scope });
  return { id: token.id, ...weir.api.as(token.secret) };
}

it("shows a tenant none of the label values in a shared plan's limits", async () => {
  const limits = [
    budget(5, 'day', {
      per: ['user'],
      when: { user: '*', team: 'hidden-team' },
      unless: { user: 'hidden-staff' },
      overrides: [{ when: { user: 'hidden-vip' }, amount: 900 }],
    }),
  ];
  const { id } = await weir.api.create('/v1/plans', { name: 'Shared', limits });
  await weir.api.patch(`/v1/plans/${id}`, { name: 'Renamed' }).expect(200);
  await weir.api.patch(`/v1/tenants/${tenantId}`, { planId: id }).expect(200);
  const admin = await caller('admin');
  const key = await admin.create('/v1/keys', { tenantId, name: 'Key', planId: id });

  const paths = ['plans', `plans/${id}`, `plans/${id}/versions`, 'audit-events', 'budgets'];
  paths.push(`tenants/${tenantId}`, `tenants/${tenantId}/balance`, `keys/${key.id}/balance`);
  const answers = [
    ...paths.map((path) => admin.get(`/v1/${path}`).expect(200)),
    admin.post(`/v1/plans/${id}/preview`, { limits: [] }).expect(200),
    admin.post('/v1/search', { q: 'Renamed' }).expect(200),
    admin.patch(`/v1/plans/${id}`, {}).expect(403),
    weir.api.as(key.secret).get('/v1/me').expect(200),
  ];
  for (const answer of answers) expect((await answer).text).not.toContain('hidden');

  const shown = (await admin.get(`/v1/plans/${id}`)).body.limits;
  expect(shown).toMatchObject([{ amount: 5, when: { user: ['*'], team: [] } }]);
  await admin.post('/v1/plans', { name: 'Copy', limits: shown }).expect(400);

  const own = await admin.create('/v1/plans', { name: 'Own', limits });
  expect((await admin.get(`/v1/plans/${own.id}`)).text).toContain('hidden-vip');
  expect((await (await caller('viewer', null)).get(`/v1/plans/${id}`)).text).toContain(
    'hidden-vip',
  );
});

it("shows a viewer only the origin of a webhook's URL, by search too", async () => {
  const url = 'https://hidden:hidden@hooks.example.com/hidden?token=hidden';
  const { id } = await weir.api.create('/v1/webhooks', { url, tenantId, events: ['key.deleted'] });
  for (const viewer of [await caller('viewer'), await caller('viewer', null)]) {
    expect((await viewer.get(`/v1/webhooks/${id}`)).body.url).toBe('https://hooks.example.com/…');
    for (const path of ['webhooks', `webhooks/${id}/deliveries`, `audit-events?resourceId=${id}`]) {
      expect((await viewer.get(`/v1/${path}`).expect(200)).text).not.toContain('hidden');
    }
    expect((await viewer.get('/v1/webhooks?q=hidden')).body.items).toEqual([]);
  }
  const admin = await caller('admin');
  expect((await admin.get('/v1/webhooks?q=hidden')).body.items).toMatchObject([{ url }]);
});

describe('an email address that is an operator elsewhere', () => {
  const OTHER_PASSWORD = 'another long password';
  const signIn = (email: string, password: string) =>
    newBrowser(weir.url).post('/v1/auth/sign-in').send({ email, password });

  async function twoOperators(email: string) {
    const fields = { email, name: 'Operator', role: 'viewer' };
    const first = await weir.api.create('/v1/operators', fields);
    await followLink(weir.url, first.link);
    const admin = await caller('admin');
    const second = await admin.create('/v1/operators', fields);
    await admin.post('/v1/operators', fields).expect(409);
    await followLink(weir.url, second.link, { password: OTHER_PASSWORD });
    return [first, second];
  }

  it('is invited like any other, and its password tells the two apart', async () => {
    const [first, second] = await twoOperators('both@example.com');
    expect((await signIn(first.email, PASSWORD)).body.operator.id).toBe(first.id);
    expect((await signIn(first.email, OTHER_PASSWORD)).body.operator.id).toBe(second.id);
  });

  it("gives the second no more guesses at the first's password", async () => {
    const [{ email }] = await twoOperators('guessed@example.com');
    await signIn(email, 'wrong').expect(401);
    await weir.app.get(Database).prisma.signInAttempts.updateMany({ data: { count: 9 } });
    await signIn(email, OTHER_PASSWORD).expect(200);
    await signIn(email, PASSWORD).expect(401);
  });
});

describe('what someone made', () => {
  const idsMadeBy = async (id: string) => {
    const lists = ['access-tokens', 'webhooks', 'operators'].map(async (list) => {
      const { body } = await weir.api.get(`/v1/${list}?createdBy=${id}`).expect(200);
      return body.items.map((item) => item.id);
    });
    return Promise.all(lists);
  };
  let root, expected, hook, middle;

  beforeAll(async () => {
    const webhook = { url: 'https://hooks.example.com/a', events: ['period.closed'] };
    root = await caller('admin', null);
    middle = await caller('admin', null, root);
    const last = await caller('admin', null, middle);
    hook = await middle.create('/v1/webhooks', webhook);
    const [redirected, renamed] = [
      await weir.api.create('/v1/webhooks', webhook),
      await weir.api.create('/v1/webhooks', webhook),
    ];
    await last.patch(`/v1/webhooks/${redirected.id}`, { url: 'https://hooks.example.com/b' });
    await last.patch(`/v1/webhooks/${renamed.id}`, { url: webhook.url, description: 'Renamed' });
    const invitation = { email: 'alias@example.com', name: 'Alias', role: 'admin' };
    const alias = await last.create('/v1/operators', invitation);
    await weir.api.delete(`/v1/access-tokens/${middle.id}`).expect(204);
    expected = [[last.id], [redirected.id, hook.id], [alias.id]];
  });

  it('is found through a revoked token', async () => {
    expect(await idsMadeBy(root.id)).toEqual(expected);
  });

  it('is found in rows that were stored before makers were', async () => {
    const folder = readdirSync('prisma/migrations').find((name) => name.endsWith('_makers'));
    const sql = readFileSync(`prisma/migrations/${folder}/migration.sql`, 'utf8');
    await weir.app.get(Database).pools.management.query(`
      UPDATE access_tokens SET maker_ids = '{}', created_by = NULL;
      UPDATE webhooks SET maker_ids = '{}', created_by = NULL;
      UPDATE operators SET maker_ids = '{}';
      ${sql.slice(sql.indexOf('-- Who made'))}`);
    expect(await idsMadeBy(root.id)).toEqual(expected);
    const createdBy = { type: 'access_token', id: middle.id, name: 'admin' };
    for (const path of [`webhooks/${hook.id}`, `access-tokens/${expected[0][0]}`]) {
      expect((await weir.api.get(`/v1/${path}`)).body.createdBy).toEqual(createdBy);
    }
  });
});
