import fs from 'node:fs';
import { describeWith } from '../testing/describe-with';
import { bucket, budget } from '../testing/limits';
import { runSql } from '../testing/postgres-server';
import { type RedisServer, startRedis } from '../testing/redis-server';
import { startCluster } from '../testing/redis-topologies';
import type { Env } from '../testing/stores';
import { startProxy } from '../testing/tcp-proxy';
import { until } from '../testing/until';
import {
  caughtUp,
  killEveryProcess,
  launch,
  newStores,
  refusalOf,
  startRelease,
  startToday,
} from './installation';
import { expectNothingLost, killMidway, type LeftBehind, stopFolding } from './left-behind';
import { buildReleases, FORMATS, releaseOf } from './releases';
import { expectCredentialsToWork, HOUR_MS, readRecords } from './stored-data';

const ALARM = /restored|"level":"?(error|50)/;
const [, ACL] = /ACL SETUSER weir on >PASSWORD ([^`]+)/.exec(
  fs.readFileSync('docs/operations.md', 'utf8'),
)!;

/** Requests to Redis before which the process is killed: the last is of its first recovery. */
const STEPS = [/xrange/, /FINISHED_FIELDS/, /rooms-due/, /\r\nhdel\r\n/, /\r\nopen\r\n/];

jest.setTimeout(240_000);
beforeAll(buildReleases, 600_000);
afterEach(killEveryProcess);

describeWith('postgres', 'redis')('Postgres and one Redis', () => {
  let redis: RedisServer;
  let stores: Env;
  beforeEach(async () => {
    redis = await startRedis();
    await redis.send('acl', 'setuser', 'weir', 'reset', 'on', '>weir', ...ACL.trim().split(/\s+/));
    stores = await newStores({ REDIS_URL: redis.url });
  });
  afterEach(() => redis.destroy());

  /** The older releases run scripts that need more than today's rules allow. */
  const asOlder = (env: Env = {}) => ({
    ...stores,
    REDIS_URL: `redis://127.0.0.1:${redis.port}`,
    ...env,
  });

  /** What the older release itself makes of its journal, on a copy of both stores. */
  async function recordsOfCopy(format, { data }: LeftBehind) {
    const url = new URL(stores.DATABASE_URL);
    const name = url.pathname.slice(1);
    await runSql(process.env.TEST_POSTGRES_URL!, `CREATE DATABASE ${name}_copy TEMPLATE ${name}`);
    for (const key of (await redis.send('keys', '*')) as string[])
      await redis.send('copy', key, key, 'db', 1);
    const copy = await startRelease(format, {
      DATABASE_URL: new URL(`${name}_copy`, url).href,
      REDIS_URL: `${asOlder().REDIS_URL}/1`,
    });
    await caughtUp(copy);
    return readRecords(copy.api, data, format).finally(() => copy.stop('SIGKILL'));
  }

  async function killBefore(step: RegExp) {
    const proxy = await startProxy(redis.port);
    const weir = launch({ ...stores, REDIS_URL: proxy.urlFor(redis.url) });
    proxy.onRequest = (bytes) => {
      if (!step.test(String(bytes))) return 'pass';
      weir.signal('SIGKILL');
      return 'cut';
    };
    await expect(weir.printed(/listening/).finally(proxy.close)).rejects.toThrow('ended early');
    expect(await weir.exited).toBeNull();
  }

  it.each(FORMATS)(
    'keep all of format %i, though the conversion is killed at each step',
    async (format) => {
      const left = await killMidway(await startRelease(format, asOlder()), stores, format > 1);
      const records = await recordsOfCopy(format, left);
      for (const step of STEPS) await killBefore(step);

      const weir = await startToday(stores);
      await caughtUp(weir);
      expect(await readRecords(weir.api, left.data, format)).toMatchObject(records);
      await expectNothingLost(weir, left);
      await expectCredentialsToWork(weir, left.data);
      expect(await redis.send('keys', '*rooms-due')).toEqual([]);
      expect(await refusalOf(asOlder(), ['serve'], releaseOf(format).bin)).toMatch(/later release/);
    },
  );

  it('keep what the release of format 2 stored as format 1, when two processes start at once', async () => {
    await (await startRelease(1, asOlder())).stop();
    const left = await killMidway(await startRelease(2, asOlder()), stores, false);
    expect(await runSql(stores.DATABASE_URL, 'SELECT format FROM installation')).toEqual([
      { format: 1 },
    ]);

    const both = await Promise.all([startToday(stores), startToday(stores)]);
    await expectNothingLost(both[0], left);
    const output = both.map((weir) => weir.output()).join();
    expect(output.match(/Converting/g)).toHaveLength(1);
    expect(output).not.toMatch(ALARM);
  });

  it('wait for Redis, and outlast its going back to a backup from before the conversion', async () => {
    const left = await killMidway(await startRelease(2, asOlder()), stores, true);
    await redis.send('save');
    await redis.kill();
    const weir = await startToday(stores);
    expect(weir.output()).toContain('waiting for Redis');
    expect((await weir.api.get('/readyz').expect(503)).body.detail).toBe('Failing: redis.');
    expect(
      await runSql(stores.DATABASE_URL, `SELECT FROM pg_tables WHERE tablename = 'calls'`),
    ).toEqual([]);

    await redis.start();
    await until(() => weir.api.get('/readyz').expect(200));
    await caughtUp(weir);
    await redis.kill();
    await redis.start();
    await until(() => weir.api.get('/readyz').expect(200));
    await caughtUp(weir);
    await expectNothingLost(weir, left);
  });

  it.each(FORMATS)(
    "keep format %i's rollbacks, refusals, expiries and unheard changes",
    async (format) => {
      const proxy = await startProxy(redis.port);
      const old = await startRelease(
        format,
        asOlder({ REDIS_URL: proxy.urlFor(asOlder().REDIS_URL), WEIR_MAX_RECORDS: '2' }),
        { WEIR_REDIS_TIMEOUT_MS: '1000' },
      );
      const limits = [budget(100, 'lifetime'), bucket(50, 1, 24 * HOUR_MS)];
      const [undone, capped, lapsed, unheard] = await Promise.all(
        [1, 2, 3, 4].map(() => old.api.createKey({ limits })),
      );
      const reserve = ({ api }, { id }, fields = {}) =>
        api.post('/v1/reservations', { keyId: id, cost: 5, ttlMs: HOUR_MS, ...fields });
      const balanceOf = async ({ api }, { id }) =>
        (await api.get(`/v1/keys/${id}/balance`).expect(200)).body.limits;
      await reserve(old, undone).expect(200);
      const { reservationId } = (await reserve(old, unheard).expect(200)).body;
      const expiring = (await reserve(old, lapsed, { ttlMs: 1000 }).expect(200)).body;
      const kill = await stopFolding(old, stores);

      for (const status of [200, 200, 429]) await reserve(old, capped).expect(status);
      proxy.onRequest = (bytes, connection) => {
        connection.noted ||= bytes.includes('unanswered');
        return 'pass';
      };
      proxy.onReply = (_, { noted }) => (noted ? 'drop' : 'pass');
      await old.api
        .post('/v1/check', { keyId: undone.id, cost: 9, idempotencyKey: 'unanswered' })
        .expect(503);
      proxy.heal();
      const [journal] = (await redis.send('keys', '*:journal')) as string[];
      await until(async () =>
        JSON.stringify(await redis.send('xrange', journal, '-', '+')).includes('undo'),
      );
      await until(async () => (await balanceOf(old, lapsed))[0].held === 0);
      await kill();
      proxy.close();

      // As a process leaves them that dies between its commit and telling Redis.
      const [, holdId, tenantId, , , settleByMs] = JSON.parse(
        Buffer.from(reservationId.slice(4, -22), 'base64url').toString(),
      );
      const adjustments = [
        {
          kind: 'bucket',
          tenantId,
          ownerId: unheard.id,
          balanceId: 'rate:permits:bucket',
          permits: -20,
        },
        {
          kind: 'close',
          tenantId,
          hold: { id: holdId, settleByMs },
          state: 'settled',
          fingerprint: 'permits=5',
        },
      ];
      await runSql(
        stores.DATABASE_URL,
        `WITH next AS (UPDATE installation SET revision = revision + 1 RETURNING revision)
       INSERT INTO changes (revision, touched, adjustments, created_at)
       SELECT revision, '{}', '${JSON.stringify(adjustments)}', now() FROM next`,
      );
      const [[lastId]] = (await redis.send('xrevrange', journal, '+', '-')) as string[][];
      await redis.send(
        'xadd',
        journal,
        lastId.replace(/\d+$/, '*'),
        'version',
        format,
        'header',
        'damaged',
      );

      const weir = await startToday(stores);
      expect(await balanceOf(weir, undone)).toMatchObject([
        { used: 0, held: 5 },
        { remaining: 45 },
      ]);
      await weir.api
        .post('/v1/check', { keyId: undone.id, cost: 1, idempotencyKey: 'unanswered' })
        .expect(200);
      await weir.api.post(`/v1/reservations/${reservationId}/settle`).expect(200);
      expect(await balanceOf(weir, unheard)).toMatchObject([
        { used: 0, held: 0 },
        { remaining: 25 },
      ]);
      await weir.api.post(`/v1/reservations/${expiring.reservationId}/settle`).expect(200);
      expect(await balanceOf(weir, lapsed)).toMatchObject([
        { used: 5, held: 0 },
        { remaining: 45 },
      ]);

      await caughtUp(weir);
      const totalsOf = async ({ id }) => (await weir.api.get(`/v1/usage?keyId=${id}`)).body.totals;
      expect(await totalsOf(undone)).toMatchObject({ allowed: 2, cost: { permits: 1 } });
      expect(await totalsOf(capped)).toMatchObject({
        allowed: 2,
        rejectedBy: { too_many_records: 1 },
      });
      expect(await runSql(stores.DATABASE_URL, 'SELECT FROM unreadable_entries')).toHaveLength(1);
    },
  );
});

describeWith(
  'postgres',
  'redis',
  'openssl',
)('Postgres and Redis Cluster', () => {
  let cluster: Awaited<ReturnType<typeof startCluster>>;
  beforeAll(async () => void (cluster = await startCluster()));
  afterAll(() => cluster.destroy());

  it('keep all of every shard, when it is reset-password that converts', async () => {
    const stores = await newStores(cluster.settings);
    const left = await killMidway(await startRelease(2, stores), stores, true);
    expect(await launch(stores, ['reset-password', 'active@example.com']).exited).toBe(0);

    const weir = await startToday(stores);
    await expectNothingLost(weir, left);
    expect(weir.output()).not.toContain('Converting');
    expect(weir.output()).not.toMatch(ALARM);
  });
});
