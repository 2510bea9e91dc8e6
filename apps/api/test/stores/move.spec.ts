import { DAY_MS, routes } from '@weir/contracts';
import { startChild } from '@weir/testing/child';
import { describeWith } from '@weir/testing/describe-with';
import { bucket, budget, concurrency } from '@weir/testing/limits';
import { runSql } from '@weir/testing/postgres-server';
import { embeddedStores, type Env, freshStores } from '@weir/testing/stores';
import { until } from '@weir/testing/until';
import { startWeirProcess, WEIR_BIN } from '@weir/testing/weir-process';
import pg from 'pg';
import { ManualClock, startWeir, type Weir } from '../harness';

const folder = embeddedStores();
const clock = new ManualClock(new Date().toISOString());
const AWKWARD = 'a "b", (c) \\ {d} \'é\' 😀';

const startMove = (stores: Env, from = folder.WEIR_DATA_DIR) =>
  startChild(process.execPath, [WEIR_BIN, 'move', '--from', from], { env: stores });

async function move(...given: Parameters<typeof startMove>) {
  const child = startMove(...given);
  return `${await child.exited} ${child.output()}`;
}

async function fill({ api }: Weir) {
  const prices = [{ rates: { tokens: '0.5' } }];
  const priceList = await api.create('/v1/price-lists', { name: 'A', meter: 'credits', prices });
  const tenant = await api.create('/v1/tenants', {
    name: AWKWARD,
    callLogDays: 30,
    limits: [budget(999_999_999_999_999, 'lifetime'), bucket(50, 1, DAY_MS)],
  });
  const perUser = bucket(9, 1, DAY_MS, { name: 'user-rate', per: ['user'] });
  const limits = [bucket(20, 1, DAY_MS), perUser, budget(100, 'lifetime'), concurrency(3)];
  const plan = await api.create('/v1/plans', { name: 'Own', tenantId: tenant.id, limits });
  const shared = await api.create('/v1/plans', { name: 'Shared', limits: [concurrency(9)] });
  await api.patch(`/v1/tenants/${tenant.id}`, { planId: shared.id }).expect(200);
  const fields = { tenantId: tenant.id, planId: plan.id, name: 'Key', metadata: { a: AWKWARD } };
  const key = await api.create('/v1/keys', fields);
  const webhook = await api.create('/v1/webhooks', {
    url: 'http://127.0.0.1:9/',
    events: ['period.closed'],
  });
  const token = await api.create('/v1/access-tokens', { name: 'Edge', role: 'enforce' });
  await api.create('/v1/operators', { email: 'a@example.com', name: 'A', role: 'viewer' });
  const grant = { limitName: 'allowance', amount: 5, idempotencyKey: 'a' };
  await api.post(`/v1/keys/${key.id}/grants`, grant);

  const call = { key: key.secret, labels: { user: 'ann' } };
  const keyed = { ...call, cost: 3, idempotencyKey: 'once' };
  await api.post('/v1/check', keyed).expect(200);
  await api.post('/v1/check', { ...call, cost: 8 }).expect(429);
  const hold = await api.post('/v1/reservations', { ...call, cost: 2, ttlMs: DAY_MS }).expect(200);
  const resources = {
    tenants: tenant,
    plans: plan,
    keys: key,
    webhooks: webhook,
    'price-lists': priceList,
    'access-tokens': token,
  };
  return { resources, call, keyed, reservationId: hold.body.reservationId };
}

/** The answer of every route that a viewer can read. */
async function readAll({ api }: Weir, resources: object) {
  const answers = {};
  for (const { method, access, path } of Object.values(routes)) {
    if (method !== 'GET' || !['read', 'monitor'].includes(access)) continue;
    const id = resources[path.split('/')[2]]?.id;
    if (!path.startsWith('/v1/') || (path.includes(':') && !id)) continue;
    const { status, body } = await api.get(path.replace(':id', id));
    answers[path] = { status, ...body, requestId: undefined };
  }
  return answers;
}

describeWith('postgres', 'redis')('weir move', () => {
  let data: Awaited<ReturnType<typeof fill>>;
  let before: Awaited<ReturnType<typeof readAll>>;
  let embedded: Weir;
  let first: Env;
  let second: Env;

  beforeAll(async () => {
    embedded = await startWeir({ stores: folder, clock });
  });

  it('refuses a folder that is in use, or is none, and settings without stores', async () => {
    const fresh = await freshStores();
    first = { ...fresh, DATABASE_URL: `${fresh.DATABASE_URL}?schema=weir` };
    const refusals = Promise.all([move(first), move(first, 'docs'), move({})]);
    data = await fill(embedded);
    expect(await refusals).toEqual([
      expect.stringMatching(/^1 .*another Weir process is using it/),
      expect.stringMatching(/^1 .* is not one of Weir's data folders/),
      expect.stringMatching(/^1 Set DATABASE_URL and REDIS_URL/),
    ]);
    before = await readAll(embedded, data.resources);
    expect(before['/v1/usage'].totals).toMatchObject({ allowed: 2, rejected: 1 });
    await embedded.stop();
  });

  it('gives stores that answer as the folder did', async () => {
    const { resources, call, keyed, reservationId } = data;
    const stores = first;
    expect(await move(stores)).toMatch(/^0 Copied \d+ rows/);
    const weir = await startWeir({ stores, clock });
    try {
      expect(await readAll(weir, resources)).toEqual(before);
      const edge = weir.api.as(resources['access-tokens'].secret);
      await edge.post('/v1/check', keyed).expect(200);
      await edge.post(`/v1/reservations/${reservationId}/settle`, { cost: 4 }).expect(200);
      await weir.api.patch(`/v1/keys/${resources.keys.id}`, { name: 'Audited' }).expect(200);
      expect(await move(stores)).toMatch(/^0 .* is already in these stores/);
      const { limits } = (await edge.post('/v1/check', call).expect(200)).body;
      const used = 3 + 4 + 1;
      expect(limits).toEqual(
        expect.arrayContaining([
          expect.objectContaining({ name: 'user-rate', remaining: 9 - used }),
          expect.objectContaining({ name: 'rate', remaining: 20 - used }),
          expect.objectContaining({ name: 'allowance', remaining: 105 - used }),
        ]),
      );
    } finally {
      await weir.stop();
    }
  });

  it('is suggested by a Weir on empty stores, which must be stopped first', async () => {
    const stores = (second = await freshStores());
    const [reopened, idle] = await Promise.all([
      startWeirProcess({ stores: folder }),
      startWeirProcess({ stores, env: folder }),
    ]);
    await idle.printed(/These stores are empty.*weir move --from/);
    await reopened.api.post('/v1/charges', { ...data.call, cost: 30 }).expect(200);
    await reopened.stop('SIGKILL');
    expect(await move(stores)).toMatch(/^1 Weir is connected to the database/);
    await idle.stop();
  });

  it("takes a killed folder's journal along, though it is killed itself", async () => {
    const stores = second;
    const blocker = new pg.Client(stores.DATABASE_URL);
    await blocker.connect();
    await blocker.query('BEGIN; SELECT FROM usage_days');
    const killed = startMove(stores);
    const waiting = `SELECT FROM pg_locks WHERE relation = 'usage_days'::regclass AND NOT granted`;
    await until(async () => (await blocker.query(waiting)).rowCount, 60_000);
    await killed.stop('SIGKILL');
    await blocker.end();

    expect(await move(stores)).toMatch(/^0 Copied/);
    const weir = await startWeir({ stores, clock });
    const { body } = await weir.api.get(`/v1/keys/${data.resources.keys.id}/balance`);
    await weir.stop();
    expect(body.limits).toContainEqual(
      expect.objectContaining({ name: 'allowance', used: 3 + 30, held: 2 }),
    );
  });

  it('refuses stores that have an older copy of the folder, or another installation', async () => {
    expect(await move(first)).toMatch(/^1 .*not empty: it has an earlier copy/);
    await runSql(first.DATABASE_URL, `UPDATE weir.installation SET signing_key = 'another'`);
    expect(await move(first)).toMatch(/^1 .*not empty: it has another installation/);
  });
});
