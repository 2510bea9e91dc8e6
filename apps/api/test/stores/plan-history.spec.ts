import { budget } from '@weir/testing/limits';
import { Database } from '../../src/platform/postgres/database';
import { startWeir } from '../harness';

const limitsOf = (real: number, trial: number) => [
  budget(real, 'month'),
  budget(trial, 'month', { name: 'trial', mode: 'shadow', trialOf: 'allowance' }),
];

it("works out from a stored plan's versions when its trial began, and which may end a period", async () => {
  const old = await startWeir();
  const { id } = await old.api.create('/v1/plans', { name: 'Plan', limits: limitsOf(1, 5) });
  const edits = [limitsOf(1, 6), limitsOf(1, 5), limitsOf(2, 5)];
  for (const limits of edits) {
    if (limits === edits[1]) old.clock.advance(900_000);
    await old.api.patch(`/v1/plans/${id}`, { limits }).expect(200);
  }
  const select = { trialStarts: true, versions: { orderBy: { version: 'asc' } } } as const;
  const { prisma } = old.app.get(Database);
  const written = await prisma.plan.findUnique({ where: { id }, select });
  expect(written.trialStarts).toEqual({ trial: 3 });
  expect(written.versions.map((one) => one.mayEndPeriod)).toEqual([false, true, false, true]);

  await prisma.$executeRaw`ALTER TABLE plans DROP trial_starts`;
  await prisma.$executeRaw`ALTER TABLE plan_versions DROP may_end_period`;
  await prisma.$executeRaw`ALTER TABLE former_limits DROP may_end_period`;
  await prisma.$executeRaw`DELETE FROM _prisma_migrations WHERE migration_name ~ 'trial_starts|period_ends'`;
  await old.stop();

  const weir = await startWeir({ stores: old.stores });
  try {
    const { plan } = weir.app.get(Database).prisma;
    expect(await plan.findUnique({ where: { id }, select })).toEqual(written);
  } finally {
    await weir.stop();
  }
});
