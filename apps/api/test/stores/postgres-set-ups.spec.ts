import { describeWith } from '@weir/testing/describe-with';
import { budget } from '@weir/testing/limits';
import { startPgBouncer } from '@weir/testing/pgbouncer';
import { createDatabase, runSql, startPostgres } from '@weir/testing/postgres-server';
import { until } from '@weir/testing/until';
import pg from 'pg';
import { Log } from '../../src/platform/log';
import { Database } from '../../src/platform/postgres/database';
import { settlesAt } from '../accounts';
import { startWeir, type Weir } from '../harness';

const MINUTE_MS = 60_000;
const serverUrl = process.env.TEST_POSTGRES_URL!;
const nameOf = (url: string) => new URL(url).pathname.slice(1);

const running: Weir[] = [];
async function startOn(DATABASE_URL: string) {
  const stores = { DATABASE_URL, REDIS_URL: process.env.TEST_REDIS_URL! };
  running.push(await startWeir({ stores, env: { WEIR_LOG_LEVEL: 'silent' } }));
  return running.at(-1)!;
}
const stopAll = () => Promise.all(running.splice(0).map((weir) => weir.stop()));
afterEach(stopAll);

async function schemasWithKeys(url: string) {
  const rows = await runSql(url, `SELECT schemaname FROM pg_tables WHERE tablename = 'keys'`);
  return rows.map(({ schemaname }) => schemaname);
}

/** Goes through Prisma, plain SQL, transactions and the ledger. */
async function expectExactService({ api, clock }: Weir) {
  const expiresAt = new Date(clock.nowMs() + 30 * MINUTE_MS).toISOString();
  const key = await api.createKey({ expiresAt, limits: [budget(10, 'lifetime')] });
  expect((await api.get(`/v1/keys/${key.id}`)).body.expiresAt).toBe(expiresAt);
  const rotated = await api.post(`/v1/keys/${key.id}/rotate`, { graceMs: 10 * MINUTE_MS });
  const codeOf = async (secret: string) => (await api.post('/v1/check', { key: secret })).body.code;

  clock.advance(10 * MINUTE_MS - 1);
  expect(await codeOf(key.secret)).toBe('ok');
  clock.advance(1);
  expect(await codeOf(key.secret)).not.toBe('ok');
  clock.advance(20 * MINUTE_MS - 1);
  expect(await codeOf(rotated.body.secret)).toBe('ok');
  clock.advance(1);
  expect(await codeOf(rotated.body.secret)).toBe('key_expired');
  await settlesAt(api, key, 2);
  await api.get('/readyz').expect(200);
}

/** `url` leads straight to the database, also where Weir goes through a pooler. */
async function expectTimeoutsToEndQueries({ app }: Weir, url: string) {
  const locker = new pg.Client(url);
  await locker.connect();
  try {
    await locker.query('CREATE TABLE public.locked ()');
    await locker.query('BEGIN; LOCK public.locked');
    const { lookups } = app.get(Database).pools;
    await expect(lookups.query('SELECT FROM public.locked')).rejects.toThrow(/timeout/);
    const waiting = `SELECT FROM pg_locks WHERE relation = 'public.locked'::regclass AND NOT granted`;
    await until(async () => (await locker.query(waiting)).rowCount === 0);
  } finally {
    await locker.end();
  }
}

describeWith('postgres', 'redis')('Postgres as people run it', () => {
  it('leaves no query behind that has timed out', async () => {
    const url = await createDatabase(serverUrl);
    await expectTimeoutsToEndQueries(await startOn(url), url);
  });

  it.each(['America/New_York', 'Europe/Berlin'])('keeps time on a server in %s', async (zone) => {
    const url = await createDatabase(serverUrl);
    await runSql(url, `ALTER DATABASE ${nameOf(url)} SET timezone = '${zone}'`);
    await runSql(url, `ALTER DATABASE ${nameOf(url)} SET datestyle = 'German'`);
    await expectExactService(await startOn(url));
    const names = await runSql(
      serverUrl,
      `SELECT DISTINCT application_name FROM pg_stat_activity
       WHERE datname = $1 AND backend_type = 'client backend'`,
      [nameOf(url)],
    );
    expect(names).toEqual([{ application_name: 'weir/3' }]);
  });

  it("keeps to its schema, beside another program's tables", async () => {
    const url = await createDatabase(serverUrl);
    await runSql(url, 'CREATE TABLE sessions (id int)');
    await expect(startOn(url)).rejects.toThrow(/"sessions" already exists; add \?schema=weir/);
    await expectExactService(await startOn(`${url}?schema=Weir-quotas`));
    expect(await schemasWithKeys(url)).toEqual(['Weir-quotas']);
  });

  it('leaves an installation in public, with a warning', async () => {
    const url = await createDatabase(serverUrl);
    const key = await (await startOn(url)).api.createKey();
    const warn = jest.spyOn(Log.prototype, 'warn');
    const { api } = await startOn(`${url}?schema=weir`);
    expect(warn).toHaveBeenCalledWith(expect.stringContaining('is in public and stays there'));
    await api.post('/v1/check', { key: key.secret }).expect(200);
    expect(await schemasWithKeys(url)).toEqual(['public']);
  });

  it('connects through a Unix socket', async () => {
    const postgres = await startPostgres({ fsync: 'off', unix_socket_directories: '/tmp' });
    try {
      for (const url of [
        `postgres://weir@/postgres?host=/tmp&port=${postgres.port}&schema=weir`,
        `postgresql:///postgres?host=/tmp&port=${postgres.port}&user=weir&schema=weir`,
        `postgres://weir@%2Ftmp:${postgres.port}/postgres?schema=weir`,
      ]) {
        await (await startOn(url)).api.get('/readyz').expect(200);
      }
      expect(await schemasWithKeys(postgres.url)).toEqual(['weir']);
    } finally {
      await stopAll();
      await postgres.destroy();
    }
  });

  it('answers 503 while it is read-only, and writes again once it is not', async () => {
    const url = await createDatabase(serverUrl);
    const { api } = await startOn(url);
    const key = await api.createKey({ limits: [budget(10, 'lifetime')] });
    await api.post('/v1/check', { key: key.secret }).expect(200);
    // A session keeps the setting that it began with, as it would keep a demoted server.
    const setReadOnly = (value: string) =>
      runSql(
        serverUrl,
        `ALTER DATABASE ${nameOf(url)} SET default_transaction_read_only = ${value}`,
      );
    await setReadOnly('on');
    await runSql(
      serverUrl,
      'SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = $1',
      [nameOf(url)],
    );

    await until(() => api.get('/v1/keys').expect(200));
    const { body } = await api.post('/v1/tenants', { name: 'New' }).expect(503);
    expect(body.detail).toBe('Postgres is read-only. Try again shortly.');
    expect((await api.get('/readyz').expect(503)).body.detail).toBe('Failing: postgres.');
    await api.post('/v1/check', { key: key.secret }).expect(200);

    await setReadOnly('off');
    await api.post('/v1/tenants', { name: 'New' }).expect(201);
    await until(() => api.get('/readyz').expect(200));
    await settlesAt(api, key, 2);
  });

  it('leaves every connection behind when one finds its server demoted', async () => {
    const { api, app } = await startOn(await createDatabase(serverUrl));
    const { management, reports } = app.get(Database).pools;
    for (const pool of [management, reports]) {
      const clients = await Promise.all([pool.connect(), pool.connect(), pool.connect()]);
      for (const client of clients) await client.query('SET default_transaction_read_only = on');
      for (const client of clients) client.release();
    }
    await api.post('/v1/tenants', { name: 'New' });
    await api.post('/v1/tenants', { name: 'New' }).expect(201);
    await reports.query('DELETE FROM changes WHERE false');
  });

  it('answers 503 and is not ready while writes fail for lack of space', async () => {
    const url = await createDatabase(serverUrl);
    const { api } = await startOn(url);
    await runSql(
      url,
      `CREATE FUNCTION no_space() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
       CREATE TRIGGER no_space BEFORE INSERT ON tenants EXECUTE FUNCTION no_space()`,
    );
    const { body } = await api.post('/v1/tenants', { name: 'New' }).expect(503);
    expect(body.detail).toBe('Postgres is full. Try again shortly.');
    await api.get('/readyz').expect(503);
    await runSql(url, 'DROP TRIGGER no_space ON tenants');
    await api.post('/v1/tenants', { name: 'New' }).expect(201);
    await until(() => api.get('/readyz').expect(200));
  });
});

describeWith(
  'postgres',
  'redis',
  'pgbouncer',
)('behind PgBouncer in transaction mode', () => {
  let pooler: Awaited<ReturnType<typeof startPgBouncer>>;
  beforeAll(async () => void (pooler = await startPgBouncer(serverUrl)));
  afterAll(() => pooler.destroy());

  it.each([
    ['', 'public'],
    ['?schema=weir', 'weir'],
  ])('serves with the query "%s"', async (query, schema) => {
    const url = await createDatabase(serverUrl);
    const weir = await startOn(pooler.urlFor(url) + query);
    await expectExactService(weir);
    expect(await schemasWithKeys(url)).toEqual([schema]);

    const { reports } = weir.app.get(Database).pools;
    await reports.query('VACUUM (SKIP_LOCKED, TRUNCATE false) usage_rollups, usage_days');
    const { rows } = await reports.query('SHOW idle_in_transaction_session_timeout');
    expect(Object.values(rows[0])).toEqual(['15s']);
    if (schema === 'weir') await expectTimeoutsToEndQueries(weir, url);
  });
});
