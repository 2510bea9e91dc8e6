import { PrismaPg } from '@prisma/adapter-pg';
import { describeWith } from '@weir/testing/describe-with';
import { budget } from '@weir/testing/limits';
import { createDatabase, runSql } from '@weir/testing/postgres-server';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import pg from 'pg';
import { sha256 } from '../../src/platform/ids';
import { inTransaction } from '../../src/platform/postgres/transaction';
import { Ledger } from '../../src/sync/ledger.service';
import { migrate } from '../../src/upgrade/migrations';
import { startWeir, type Weir } from '../harness';

const WINTER = '2027-01-15T12:30:00.000Z';
const SUMMER = '2027-07-15T12:30:00.250Z';

/** A database of format 1, reached as its release did: by Prisma's adapter, left to itself. */
async function installFormat1(url: string) {
  const pool = new pg.Pool({ connectionString: url, max: 1 });
  pool.on('error', () => {});
  const dir = fs.mkdtempSync(path.join(process.env.TEST_SCRATCH_DIR ?? os.tmpdir(), 'weir-'));
  for (const name of fs.readdirSync('prisma/migrations').sort().slice(0, 3)) {
    fs.cpSync(path.join('prisma/migrations', name), path.join(dir, name), { recursive: true });
  }
  await inTransaction(pool, (client) => migrate(client, 'public', dir, console));
  const adapter = await new PrismaPg(pool).connect();
  const send = async (sql: string, ...args: (string | Date)[]) => {
    const argTypes = args.map(() => ({ scalarType: 'unknown', arity: 'scalar' }) as const);
    return (await adapter.queryRaw({ sql, args, argTypes })).rows;
  };

  await send(`INSERT INTO installation (namespace, signing_key) VALUES (md5(random()::text), 'k')`);
  await send(
    `INSERT INTO tenants (id, name, limits, limits_edited_at, calendar, metadata, time_zone,
       billing_day, on_outage, status, created_at, updated_at)
     VALUES ('ten_1', 'Old', '[]', $1, '[{"sinceMs": 0, "timeZone": "UTC", "billingDay": 1}]', '{}',
       'UTC', 1, 'deny', 'active', $1, $1)`,
    new Date(WINTER),
  );
  return {
    send,
    async addKey(id: string, expiresAt: string) {
      await send(
        `INSERT INTO keys (id, tenant_id, name, hint, limits, limits_edited_at, scopes, metadata,
           status, expires_at, created_at, updated_at)
         VALUES ($1, 'ten_1', 'Old', 'wk_', '[]', $2, '{}', '{}', 'active', $2, $2, $2)`,
        id,
        new Date(expiresAt),
      );
      await send('INSERT INTO key_secrets (sha256, key_id) VALUES ($1, $2)', sha256(id), id);
    },
    stop: () => pool.end(),
  };
}

describeWith('postgres', 'redis')('what format 1 stored on a server not on UTC', () => {
  let url: string;
  let old: Awaited<ReturnType<typeof installFormat1>>;
  let weir: Weir;
  const upgrade = () =>
    startWeir({ stores: { DATABASE_URL: url, REDIS_URL: process.env.TEST_REDIS_URL! } });
  const shown = async (id: string) => (await weir.api.get(`/v1/keys/${id}`).expect(200)).body;
  const addWebhook = (id: string, createdAt = '2020-01-01') =>
    runSql(
      url,
      `INSERT INTO webhooks (id, url, description, events, status, secret, created_at) VALUES
       ('${id}', 'http://127.0.0.1:9/', '', '{budget.warning}', 'active', 'whsec_AAAA', '${createdAt}')`,
    );

  beforeEach(async () => {
    url = await createDatabase(process.env.TEST_POSTGRES_URL!);
    old = await installFormat1(url);
  });
  afterEach(() => Promise.all([old.stop(), weir.stop()]));

  it('has the times that it showed, also after a second start', async () => {
    await old.addKey('key_winter', WINTER);
    await old.addKey('key_summer', SUMMER);
    const [{ expires_at }] = await runSql(url, `SELECT min(expires_at) AS expires_at FROM keys`);
    expect(expires_at.toISOString()).toBe('2027-01-15T16:00:00.000Z');
    const alertIds = `SELECT concat_ws('/', 'key.expiring', id, extract(epoch FROM expires_at))
      FROM keys`;
    await runSql(url, `INSERT INTO alerts (id) ${alertIds}`);
    await addWebhook('hook_1');
    await runSql(url, `INSERT INTO usage_compaction (moved_through) VALUES ('${SUMMER}')`);
    await (await upgrade()).stop();
    weir = await upgrade();

    expect(await shown('key_winter')).toMatchObject({ expiresAt: WINTER, createdAt: WINTER });
    expect(await shown('key_summer')).toMatchObject({ expiresAt: SUMMER, updatedAt: SUMMER });
    expect(
      await runSql(url, `${alertIds} EXCEPT SELECT replace(id, ' hook_1', '') FROM alerts`),
    ).toEqual([]);
    const [{ moved_through }] = await runSql(url, 'SELECT moved_through FROM usage_compaction');
    expect(moved_through.toISOString()).toBe(SUMMER);
    await weir.api.post('/v1/check', { key: 'key_winter' }).expect(200);
    weir.clock.set(WINTER);
    expect((await weir.api.post('/v1/check', { key: 'key_winter' })).body.code).toBe('key_expired');
    const triggers = `SELECT FROM pg_trigger WHERE tgname = 'correct_release_1_times'`;
    expect(await runSql(url, triggers)).toEqual([]);
  });

  it("ranks its budgets, repeats no alert, and keeps a deleted tenant's external id", async () => {
    const endMs = Date.parse('2027-02-01');
    await old.addKey('key_1', SUMMER);
    await addWebhook('hook_early');
    await addWebhook('hook_late', '2100-01-01');
    await runSql(
      url,
      `UPDATE keys SET limits = '${JSON.stringify([{ ...budget(10), meter: 'permits', mode: 'enforce' }])}';
       INSERT INTO budget_totals VALUES
         ('ten_1', 'key_1', 'allowance:permits:month', ${endMs}, 9, 0, now(), now());
       INSERT INTO alerts (id) VALUES ('budget.warning/key_1/allowance:permits:month/${endMs}');
       CREATE TEMP TABLE gone AS SELECT * FROM tenants;
       UPDATE gone SET id = 'ten_2', deleted_at = created_at;
       INSERT INTO tenants SELECT * FROM gone;
       INSERT INTO audit_events (id, action, actor_type, actor_id, actor_name, resource_id,
         resource_name, before, created_at)
       VALUES ('evt_1', 'tenant.deleted', 'system', 'weir', 'Weir', 'ten_2', 'Old',
         '{"externalId": "cus_2"}', now())`,
    );
    weir = await upgrade();
    weir.clock.set(WINTER);

    const itemsOf = async (path: string) => (await weir.api.get(path).expect(200)).body.items;
    expect(await itemsOf('/v1/budgets')).toMatchObject([{ ownerId: 'key_1', used: 9, quota: 10 }]);
    await weir.app.get(Ledger).runBookJob('alerts');
    expect(await runSql(url, 'SELECT webhook_id FROM webhook_deliveries')).toEqual([
      { webhook_id: 'hook_late' },
    ]);
    expect(await itemsOf('/v1/statements?tenantId=ten_2')).toMatchObject([{ externalId: 'cus_2' }]);
  });
});
