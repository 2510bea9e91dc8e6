import { budget } from '@weir/testing/limits';
import { embeddedStores, freshStores } from '@weir/testing/stores';
import { Log } from '../../src/platform/log';
import { Database } from '../../src/platform/postgres/database';
import { startWeir } from '../harness';

const SCOPES = ['read:*', 'a*b', 'c[*]d', 'plain'];
const UNLESS = { user: ['a*b', 'c*"d*', '[*]', 'e*'], ip: ['2001:DB8:*', '64:ff9b::/64', '10.*'] };

it.each([
  ['Postgres', freshStores],
  ['the embedded folder', embeddedStores],
])('in %s, stored patterns and scopes keep their meaning, and are named', async (_, makeStores) => {
  const old = await startWeir({ stores: await makeStores() });
  const plan = await old.api.create('/v1/plans', { name: 'Closed', limits: [budget(0)] });
  const key = await old.api.createKey({ planId: plan.id });
  const scoped = await old.api.createKey({ scopes: SCOPES });
  const capped = await old.api.createKey({ scopes: ['x', 'y'] }, { allowedScopes: ['*', 'y'] });
  const tier = await old.api.create('/v1/plans', { name: 'Tier', allowedScopes: ['*'] });
  await old.api.create(`/v1/tenants/${key.tenantId}/portal-links`, { keys: { scopes: ['*'] } });
  const { prisma } = old.app.get(Database);
  const limits = [{ ...plan.limits[0], unless: UNLESS }];
  await prisma.plan.update({ where: { id: plan.id }, data: { limits } });
  await prisma.$executeRaw`DELETE FROM _prisma_migrations WHERE migration_name LIKE '%literal_stars%'`;
  await old.stop();

  const warn = jest.spyOn(Log.prototype, 'warn');
  const weir = await startWeir({ stores: old.stores });
  try {
    const isExempt = async ([user, ip = '10.0.0.1']: string[]) =>
      (await weir.api.post('/v1/check', { key: key.secret, labels: { user, ip } })).body.allowed;
    for (const labels of [['a*b'], ['c*"dx'], ['[*]'], ['ex']]) {
      expect([labels, await isExempt(labels)]).toEqual([labels, true]);
    }
    for (const labels of [['axb'], ['cx"d'], ['*'], ['[x]'], ['e', '2001:db8::1']]) {
      expect([labels, await isExempt(labels)]).toEqual([labels, false]);
    }
    const renamed = await weir.api.patch(`/v1/plans/${plan.id}`, { name: 'Renamed' }).expect(200);
    expect(renamed.body.limits[0].unless.user).toEqual(['a[*]b', 'c[*]"d*', '[[*]]', 'e*']);

    const named = warn.mock.calls.map(([text]) => text).filter((text) => text.includes(plan.id));
    expect(named).toHaveLength(4);
    expect(named).toContainEqual(
      expect.stringMatching(/"allowance".* a\*b is now written a\[\*\]b/),
    );
    expect(named).toContainEqual(expect.stringContaining('NAT64'));

    const grants = async ({ secret }, scope: string) =>
      (await weir.api.post('/v1/check', { key: secret, scope })).body.allowed;
    for (const scope of [...SCOPES, 'read:all', 'axb', 'c*d']) {
      expect([scope, await grants(scoped, scope)]).toEqual([scope, SCOPES.includes(scope)]);
    }
    expect([await grants(capped, 'x'), await grants(capped, 'y')]).toEqual([false, true]);
    expect((await weir.api.get(`/v1/plans/${tier.id}`)).body.allowedScopes).toEqual(['[*]']);
    const link = await weir.app.get(Database).prisma.portalSession.findFirst();
    expect(link!.keyTerms).toMatchObject({ scopes: ['[*]'] });
    expect(warn.mock.calls.map(([text]) => text).filter((text) => /The scope/.test(text))).toEqual(
      expect.arrayContaining([
        expect.stringMatching(`read:\\* is now written read:\\[\\*\\].*${scoped.id}`),
        expect.stringContaining(`${tier.id}, ${capped.tenantId}`),
      ]),
    );
  } finally {
    warn.mockRestore();
    await weir.stop();
  }
});
