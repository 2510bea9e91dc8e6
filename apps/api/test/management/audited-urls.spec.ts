import { readFileSync } from 'node:fs';
import { Database } from '../../src/platform/postgres/database';
import { startWeir } from '../harness';

const MIGRATION = 'prisma/migrations/20261226095452_secret_order_and_audited_urls/migration.sql';

it("takes the paths of webhooks out of format 1's audit events, and nothing else", async () => {
  const weir = await startWeir();
  try {
    const { prisma } = weir.app.get(Database);
    const url = 'https://hooks.example.com:8443/services/hidden';
    const event = { actorType: 'system', actorId: 'weir', actorName: 'Weir', resourceName: url };
    const after = { url, status: 'active' };
    await prisma.auditEvent.createMany({
      data: ['webhook.created', 'key.created'].map((action) => ({
        ...event,
        id: action,
        action,
        resourceId: action,
        after,
        createdAt: weir.clock.now(),
      })),
    });
    await prisma.$executeRawUnsafe(/^UPDATE[^;]*/m.exec(readFileSync(MIGRATION, 'utf8'))![0]);

    const origin = 'https://hooks.example.com:8443/…';
    expect((await weir.api.get('/v1/audit-events')).body.items).toMatchObject([
      { resourceName: url, after },
      { resourceName: origin, before: null, after: { url: origin, status: 'active' } },
    ]);
  } finally {
    await weir.stop();
  }
});
