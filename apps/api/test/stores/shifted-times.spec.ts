import { PrismaPg } from '@prisma/adapter-pg';
import { describeWith } from '@weir/testing/describe-with';
import { createDatabase, runSql } from '@weir/testing/postgres-server';
import { until } from '@weir/testing/until';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import pg from 'pg';
import { sha256 } from '../../src/platform/ids';
import { migrate } from '../../src/platform/postgres/migrations';
import { inTransaction } from '../../src/platform/postgres/transaction';
import { startWeir, type Weir } from '../harness';

const WINTER = '2027-01-15T12:30:00.000Z';
const SUMMER = '2027-07-15T12:30:00.250Z';

/** A database of release 0.1, reached as that release does: by Prisma's adapter, left to itself. */
async function installRelease1(url: string) {
  const pool = new pg.Pool({ connectionString: url, application_name: 'weir', max: 1 });
  pool.on('error', () => {});
  const dir = fs.mkdtempSync(path.join(process.env.TEST_SCRATCH_DIR ?? os.tmpdir(), 'weir-'));
  for (const name of fs.readdirSync('prisma/migrations').sort().slice(0, 3)) {
    fs.cpSync(path.join('prisma/migrations', name), path.join(dir, name), { recursive: true });
  }
  await inTransaction(pool, (client) => migrate(client, 'public', dir));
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
    async shownExpiry(id: string) {
      const rows = await send('SELECT expires_at FROM keys WHERE id = $1', id);
      return new Date(rows[0][0] as string).toISOString();
    },
    stop: () => pool.end(),
  };
}

describeWith('postgres', 'redis')('times that release 0.1 stores on a server not on UTC', () => {
  let url: string;
  let old: Awaited<ReturnType<typeof installRelease1>>;
  let weir: Weir;
  const upgrade = () =>
    startWeir({ stores: { DATABASE_URL: url, REDIS_URL: process.env.TEST_REDIS_URL! } });
  const shown = async (id: string) => (await weir.api.get(`/v1/keys/${id}`).expect(200)).body;

  beforeEach(async () => {
    url = await createDatabase(process.env.TEST_POSTGRES_URL!);
    old = await installRelease1(url);
  });
  afterEach(() => Promise.all([old.stop(), weir.stop()]));

  it('mean what it showed, to both releases and after a second start', async () => {
    await old.addKey('key_winter', WINTER);
    await old.addKey('key_summer', SUMMER);
    const [{ expires_at }] = await runSql(url, `SELECT min(expires_at) AS expires_at FROM keys`);
    expect(expires_at.toISOString()).toBe('2027-01-15T16:00:00.000Z');
    const alertIds = `SELECT concat_ws('/', 'key.expiring', id, extract(epoch FROM expires_at))
      FROM keys`;
    await runSql(url, `INSERT INTO alerts (id) ${alertIds}`);
    await runSql(url, `INSERT INTO usage_compaction (moved_through) VALUES ('${SUMMER}')`);
    await (await upgrade()).stop();
    weir = await upgrade();

    expect(await shown('key_winter')).toMatchObject({ expiresAt: WINTER, createdAt: WINTER });
    expect(await shown('key_summer')).toMatchObject({ expiresAt: SUMMER, updatedAt: SUMMER });
    expect(await runSql(url, `${alertIds} EXCEPT SELECT id FROM alerts`)).toEqual([]);
    const [{ moved_through }] = await runSql(url, 'SELECT moved_through FROM usage_compaction');
    expect(moved_through.toISOString()).toBe(SUMMER);
    await weir.api.post('/v1/check', { key: 'key_winter' }).expect(200);
    weir.clock.set(WINTER);
    expect((await weir.api.post('/v1/check', { key: 'key_winter' })).body.code).toBe('key_expired');

    expect(await until(() => old.shownExpiry('key_summer'))).toBe(SUMMER);
    await old.addKey('key_later', SUMMER);
    expect((await shown('key_later')).expiresAt).toBe(SUMMER);
  });

  it('are corrected as it writes them, in a shared database whose zone is left alone', async () => {
    await runSql(url, 'CREATE TABLE orders (id int)');
    weir = await upgrade();
    expect(await runSql(url, 'SHOW timezone')).toEqual([{ TimeZone: 'America/St_Johns' }]);

    await old.addKey('key_1', WINTER);
    expect(await shown('key_1')).toMatchObject({ expiresAt: WINTER, createdAt: WINTER });
    await old.send('UPDATE keys SET updated_at = $1', new Date(SUMMER));
    expect(await shown('key_1')).toMatchObject({ expiresAt: WINTER, updatedAt: SUMMER });
    await old.send('UPDATE keys SET expires_at = NULL');
    expect((await shown('key_1')).expiresAt).toBeNull();
    await runSql(url, `UPDATE keys SET expires_at = '${SUMMER}'`);
    expect((await shown('key_1')).expiresAt).toBe(SUMMER);
  });
});
