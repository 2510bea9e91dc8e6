import { describeWith } from '@weir/testing/describe-with';
import { budget } from '@weir/testing/limits';
import { createDatabase, type PostgresServer, startPostgres } from '@weir/testing/postgres-server';
import { until } from '@weir/testing/until';
import { Directory } from '../../src/catalog/directory/directory.service';
import { Database } from '../../src/platform/postgres/database';
import { settlesAt } from '../accounts';
import { startWeir, type Weir } from '../harness';

describeWith('postgres', 'redis')('when Postgres is away or slow', () => {
  let postgres: PostgresServer;
  let weir: Weir;
  let other: Weir;

  beforeAll(async () => {
    postgres = await startPostgres();
    const stores = {
      DATABASE_URL: await createDatabase(postgres.url),
      REDIS_URL: process.env.TEST_REDIS_URL!,
    };
    weir = await startWeir({ stores, env: { WEIR_MAX_BACKLOG_MB: '1' } });
    other = await startWeir({ stores, clock: weir.clock });
  });
  afterAll(async () => {
    await Promise.all([weir.stop(), other.stop()]);
    await postgres.destroy();
  });

  it('enforces known keys, refuses management, and delivers usage whole afterwards', async () => {
    const key = await weir.api.createKey({ limits: [budget(3, 'lifetime')] });
    const [cold, edited] = [await weir.api.createKey(), await weir.api.createKey()];
    await other.api.post('/v1/check', { key: key.secret }).expect(200);
    // A change that the other process has not read from Postgres must not stop it.
    await weir.api.patch(`/v1/keys/${edited.id}`, { name: 'Edited' }).expect(200);
    await postgres.stop('SIGQUIT');

    for (const status of [200, 200, 429])
      await other.api.post('/v1/check', { key: key.secret }).expect(status);
    for (const secret of [cold.secret, 'wk_nobody']) {
      expect((await other.api.post('/v1/check', { key: secret }).expect(503)).body.code).toBe(
        'unavailable',
      );
    }
    for (const request of [
      weir.api.get('/v1/keys'),
      weir.api.get('/v1/usage'),
      weir.api.post('/v1/tenants', { name: 'New' }),
    ]) {
      expect((await request.expect(503)).body.code).toBe('unavailable');
    }
    expect((await weir.api.get('/readyz').expect(503)).body.detail).toBe('Failing: postgres.');

    await postgres.start();
    await settlesAt(weir.api, key, 3);
    await weir.api.get('/readyz').expect(200);
  });

  it('stops deciding past the backlog, and loses nothing', async () => {
    const key = await weir.api.createKey({ limits: [budget(1e9, 'lifetime')] });
    await weir.api.post('/v1/check', { key: key.secret, cost: 0 }).expect(200);
    await postgres.stop();
    let allowed = 0;
    await until(async () => {
      const { body } = await weir.api.post('/v1/check/batch', {
        checks: Array(1000).fill({ key: key.secret }),
      });
      allowed += body.decisions.filter((decision) => decision.allowed).length;
      return body.decisions[0].code === 'unavailable';
    });
    expect(allowed).toBeGreaterThan(10_000);
    await postgres.start();
    await settlesAt(weir.api, key, allowed);
    await weir.api.post('/v1/check', { key: key.secret }).expect(200);
  });

  it('commits before it answers while an import is writing', async () => {
    const key = await weir.api.createKey();
    await weir.api.post('/v1/check', { key: key.secret }).expect(200);
    const blocker = await weir.app.get(Database).pools.reports.connect();
    await blocker.query('BEGIN; LOCK TABLE keys IN SHARE MODE');
    const rows = [{ name: 'Imported', key: 'a-secret-that-is-being-imported' }];
    const importing = weir.api.post(`/v1/keys/import?tenantId=${key.tenantId}`, rows).then();
    // The import, or a commit. The two processes' jobs also wait for each other now and then.
    const waiting = `SELECT locktype FROM pg_locks WHERE NOT granted
      AND (relation = 'keys'::regclass OR (locktype = 'advisory' AND mode = 'ShareLock'))`;
    await until(async () => (await blocker.query(waiting)).rowCount);

    await weir.api.post('/v1/check', { key: key.secret }).expect(200);
    const { rows: locks } = await blocker.query(waiting);
    await blocker.query('COMMIT').finally(() => blocker.release());
    expect(locks).toEqual([{ locktype: 'relation' }]);
    expect((await importing).body.imported).toBe(1);
  });

  it('drops a lookup that a revocation has overtaken', async () => {
    const key = await weir.api.createKey();
    const { lookups } = other.app.get(Database).pools;
    const query = lookups.query.bind(lookups);
    const slow = jest.spyOn(lookups, 'query').mockImplementation(async (sql, values) => {
      const result = await query(sql, values);
      if (!sql.text?.includes('found_keys')) return result;
      slow.mockRestore();
      await weir.api.post(`/v1/keys/${key.id}/revoke`).expect(200);
      await other.app.get(Directory).catchUp(Infinity, []);
      return result;
    });
    for (let call = 0; call < 2; call++) {
      expect((await other.api.post('/v1/check', { key: key.secret })).body.code).toBe(
        'key_revoked',
      );
    }
  });

  it('looks up a single key while batches of unknown keys wait on one connection', async () => {
    const cold = await weir.api.createKey();
    const { lookups } = other.app.get(Database).pools;
    const query = lookups.query.bind(lookups);
    let unblock;
    const blocked = new Promise((resolve) => (unblock = resolve));
    let bulkLookups = 0;
    jest.spyOn(lookups, 'query').mockImplementation(async (sql, values) => {
      if (sql.values?.[0]?.length >= 1000 && ++bulkLookups) await blocked;
      return query(sql, values);
    });
    const floods = Array.from({ length: 10 }, async (_, batch) => {
      const checks = Array.from({ length: 1000 }, (_, item) => ({ key: `wk_${batch}_${item}` }));
      const { body } = await other.api.post('/v1/check/batch', { checks }).expect(200);
      return body.decisions.every(({ code }) => code === 'key_unknown');
    });

    await until(() => bulkLookups);
    await other.api.post('/v1/check', { key: cold.secret }).expect(200);
    expect(bulkLookups).toBe(1);
    unblock();
    expect(await Promise.all(floods)).not.toContain(false);
  });
});
