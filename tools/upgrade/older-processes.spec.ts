import pg from 'pg';
import { describeWith } from '../testing/describe-with';
import { startPgBouncer } from '../testing/pgbouncer';
import { runSql } from '../testing/postgres-server';
import type { Env } from '../testing/stores';
import { killEveryProcess, newStores, refusalOf, startRelease, startToday } from './installation';
import { buildReleases, FORMATS } from './releases';

const REFUSAL = /^An older Weir is still running \(.*\): stop every older process/;

const withQuery = (stores: Env, query: string) => ({
  ...stores,
  DATABASE_URL: `${stores.DATABASE_URL}?${query}`,
});

jest.setTimeout(240_000);
beforeAll(buildReleases, 600_000);
afterEach(killEveryProcess);

describeWith(
  'postgres',
  'redis',
  'pgbouncer',
)('while an older process is connected', () => {
  it.each(FORMATS)('nothing of format %i is converted, behind a pooler too', async (format) => {
    const stores = await newStores();
    const pooler = await startPgBouncer(stores.DATABASE_URL);
    const pooled = { ...stores, DATABASE_URL: pooler.urlFor(stores.DATABASE_URL) };
    const idle = new pg.Client({
      connectionString: stores.DATABASE_URL,
      application_name: 'weir/2',
    });
    try {
      const old = await startRelease(format, stores);
      const key = await old.api.createKey();
      const migrations = () =>
        runSql(stores.DATABASE_URL, 'SELECT id FROM _prisma_migrations ORDER BY id');
      const before = await migrations();
      expect(await refusalOf(stores, ['reset-password', 'a@example.com'])).toMatch(REFUSAL);
      expect(await refusalOf(pooled)).toMatch(REFUSAL);
      expect(await migrations()).toEqual(before);
      await old.api.post('/v1/check', { key: key.secret }).expect(200);
      await old.stop();

      // As a pooler keeps a session, under the name of its last client.
      await idle.connect();
      const weir = await startToday(pooled);
      await weir.api.post('/v1/check', { key: key.secret }).expect(200);
    } finally {
      await idle.end();
      await pooler.destroy();
    }
  });

  it("only its own schema's installation waits, whatever name DATABASE_URL gives", async () => {
    const stores = await newStores();
    const [one, other] = ['schema=one&application_name=quotas', 'schema=other'].map((query) =>
      withQuery(stores, query),
    );
    const [old, neighbour] = await Promise.all([startRelease(2, one), startRelease(2, other)]);
    expect(await refusalOf(one)).toMatch(REFUSAL);
    await old.stop();

    for (const { api } of [await startToday(one), neighbour]) {
      await api.post('/v1/check', { key: (await api.createKey()).secret }).expect(200);
    }
  });
});
