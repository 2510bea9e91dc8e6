import { budget } from '@weir/testing/limits';
import { embeddedStores, freshStores } from '@weir/testing/stores';
import { Log } from '../../src/platform/log';
import { Database } from '../../src/platform/postgres/database';
import { startWeir } from '../harness';

const MIGRATION = '20261230010410_literal_stars_in_patterns';
const UNLESS = { user: ['a*b', 'c*"d*', '[*]', 'e*'], ip: ['2001:DB8:*', '64:ff9b::/64', '10.*'] };

it.each([
  ['Postgres', freshStores],
  ['the embedded folder', embeddedStores],
])('in %s, stored patterns keep their meaning, and are named', async (_, makeStores) => {
  const old = await startWeir({ stores: await makeStores() });
  const plan = await old.api.create('/v1/plans', { name: 'Closed', limits: [budget(0)] });
  const key = await old.api.createKey({ planId: plan.id });
  const { prisma } = old.app.get(Database);
  const limits = [{ ...plan.limits[0], unless: UNLESS }];
  await prisma.plan.update({ where: { id: plan.id }, data: { limits } });
  await prisma.$executeRaw`DELETE FROM _prisma_migrations WHERE migration_name = ${MIGRATION}`;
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
  } finally {
    warn.mockRestore();
    await weir.stop();
  }
});
