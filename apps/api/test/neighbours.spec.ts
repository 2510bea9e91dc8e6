import { budget } from '@weir/testing/limits';
import { embeddedStores } from '@weir/testing/stores';
import { until } from '@weir/testing/until';
import { setImmediate } from 'node:timers/promises';
import { UsageService } from '../src/books/usage/usage.service';
import { lookupQuery } from '../src/catalog/owners/lookup-query';
import { FoldPace, MAX_UNFOLDED_WORK } from '../src/decisions/fold-pace.service';
import { Keys } from '../src/manage/keys/keys.service';
import { Sender } from '../src/manage/webhooks/sender.service';
import { Headroom } from '../src/platform/jobs/headroom';
import { Jobs } from '../src/platform/jobs/jobs';
import { Turns } from '../src/platform/jobs/turns';
import { Database } from '../src/platform/postgres/database';
import { Ledger } from '../src/sync/ledger.service';
import { startWeir, type Weir } from './harness';

const MIB = 1024 * 1024;
const times = (length: number, item) => Array.from({ length }, (_, at) => item(at));
const LONG_PATTERNS = times(64, (at) => `${at}`.padEnd(250, 'x'));
/** Of 16 KB each. */
const largeLimits = (count: number) =>
  times(count, (at) => budget(1, 'day', { name: `l${at}`, when: { user: LONG_PATTERNS } }));

let weir: Weir;
beforeAll(async () => {
  weir = await startWeir({ env: { WEIR_WEBHOOKS_ALLOW_PRIVATE: 'true', WEIR_MAX_KEYS: '8' } });
});
afterEach(() => jest.restoreAllMocks());
afterAll(() => weir.stop());

async function newTenant({ api } = weir) {
  const { id } = await api.create('/v1/tenants', { name: 'Tenant' });
  const token = await api.create('/v1/access-tokens', { name: 'Own', role: 'admin', tenantId: id });
  return { id, tokenId: token.id, secret: token.secret, ...api.as(token.secret) };
}

/** Holds the calls of a method that `isHeld` picks, and counts them. */
function holdCalls(service: object, method: string, isHeld) {
  const original = service[method].bind(service);
  const held = { count: 0, release: () => {} };
  const released = new Promise<void>((resolve) => (held.release = resolve));
  jest.spyOn(service as never, method as never).mockImplementation((async (...args) => {
    if (isHeld(...args)) {
      held.count += 1;
      await released;
    }
    return original(...args);
  }) as never);
  return held;
}

describe('answers', () => {
  async function pagesOf(api, path: string) {
    const pages = [];
    for (let cursor = ''; cursor !== null;) {
      const { body, text } = await api.get(path + (cursor && `&cursor=${cursor}`)).expect(200);
      expect(text.length).toBeLessThan(MIB);
      pages.push(body.items);
      cursor = body.nextCursor;
    }
    return pages;
  }

  it('ends a page of large items early, and its cursor leads to all the others', async () => {
    const tenant = await newTenant();
    const url = 'http://127.0.0.1:1/never-sent';
    jest.spyOn(weir.app.get(Sender), 'dispatch').mockResolvedValue();
    const webhook = await tenant.create('/v1/webhooks', { url, events: ['key.created'] });
    const limits = largeLimits(25);
    const plan = await tenant.create('/v1/plans', { name: 'v1', limits });
    for (const name of ['big', 'big one', 'Big']) {
      await tenant.create('/v1/keys', { name, limits });
      await tenant.create('/v1/plans', { name, limits });
      await tenant
        .patch(`/v1/plans/${plan.id}`, { name: `v ${name.length}${name[0]}` })
        .expect(200);
    }

    const shown = async (path: string, field: string) =>
      (await pagesOf(tenant, path)).map((page) => page.map((item) => item[field]));
    expect(await shown('/v1/keys?q=big', 'name')).toEqual([['Big', 'big'], ['big one']]);
    expect(await shown('/v1/plans?q=big', 'name')).toEqual([['Big', 'big'], ['big one']]);
    expect(await shown(`/v1/plans/${plan.id}/versions?q=`, 'version')).toEqual([
      [4, 3],
      [2, 1],
    ]);
    expect((await shown(`/v1/webhooks/${webhook.id}/deliveries?q=`, 'event')).flat()).toHaveLength(
      3,
    );
    const actions = await shown(`/v1/audit-events?resourceId=${plan.id}`, 'action');
    expect(actions).toEqual([...times(3, () => ['plan.updated']), ['plan.created']]);
    await tenant.delete(`/v1/webhooks/${webhook.id}`).expect(204);

    for (const name of 'abcde') await tenant.create('/v1/plans', { name, limits: largeLimits(64) });
    const { body } = await tenant.post('/v1/keys', { name: 'One more', limits }).expect(400);
    expect(body.detail).toMatch('more than 8 MiB together');
    await tenant.create('/v1/keys', { name: 'Small', limits: [budget(1)], planId: plan.id });
  });

  it('pages the embedded Postgres too', async () => {
    const embedded = await startWeir({ stores: embeddedStores() });
    for (const name of ['a', 'b', 'c']) {
      await embedded.api.create('/v1/tenants', { name, limits: largeLimits(25) });
    }
    const pages = await pagesOf(embedded.api, '/v1/tenants?q=').finally(embedded.stop);
    expect(pages.map(({ length }) => length)).toEqual([2, 1]);
  });

  it('refuses a simulation whose answer is too large, and says how many calls fit', async () => {
    const limits = times(64, (at) => budget(1e9, 'month', { name: `l${at}`.padEnd(64, 'x') }));
    const simulate = (count: number) =>
      weir.api.post('/v1/simulate', { limits, calls: times(count, () => ({ atMs: 0 })) });
    const { body } = await simulate(10_000).expect(400);
    const fitting = Number(/exceed 16 MiB\D+(\d+) calls fit/.exec(body.detail)[1]);
    const answer = await simulate(fitting).expect(200);
    expect(answer.body.decisions).toHaveLength(fitting);
    expect(answer.text.length / MIB).toBeCloseTo(16, 1);
  });

  it('sends a large event to each of its webhooks, one to a round', async () => {
    const tenant = await newTenant();
    const sender = weir.app.get(Sender);
    const dispatch = jest.spyOn(sender, 'dispatch').mockResolvedValue();
    const sent: string[] = [];
    let release: () => void;
    const released = new Promise<void>((resolve) => (release = resolve));
    jest.spyOn(sender, 'send').mockImplementation(async ({ url, payload }) => {
      sent.push(`${new URL(url).pathname} ${JSON.parse(payload).data.name}`);
      await released;
      return { responseStatus: 204, error: null };
    });
    for (const path of ['a', 'b']) {
      await tenant.create('/v1/webhooks', {
        url: `http://127.0.0.1:1/${path}`,
        events: ['key.created'],
      });
    }
    for (const name of ['One', 'Two'])
      await tenant.create('/v1/keys', { name, limits: largeLimits(9) });
    dispatch.mockRestore();
    await sender.dispatch();
    await until(async () => sent.length >= 2);
    expect(sent.sort()).toEqual(['/a One', '/b One']);

    release();
    await sender.idle();
    expect(sent.sort()).toEqual(['/a One', '/a Two', '/b One', '/b Two']);
  });

  it('names the bad field of a large body', async () => {
    const limits = [...largeLimits(2), budget(-1)];
    const { body } = await weir.api.post('/v1/plans', { name: 'Plan', limits }).expect(400);
    expect(body.errors).toEqual([{ path: 'limits.2.amount', message: 'Must be at least 0' }]);
  });
});

describe('what a tenant keeps', () => {
  it('has a cap on the keys that it makes itself, where a deleted one counts for 32 days', async () => {
    const tenant = await newTenant();
    const rows = (count: number) =>
      times(count, (at) => ({ name: 'Imported', key: `a-secret-of-${tenant.id}-${at}` }));
    const refused = async (request) =>
      expect((await request.expect(409)).body.code).toBe('too_many_keys');
    const first = await tenant.create('/v1/keys', { name: 'First' });
    await refused(tenant.post('/v1/keys/import?dryRun=true', rows(8)));
    await refused(tenant.post('/v1/keys/import', rows(8)));
    await tenant.post('/v1/keys/import', rows(7)).expect(200);
    await tenant.delete(`/v1/keys/${first.id}`).expect(204);
    await refused(tenant.post('/v1/keys', { name: 'Ninth' }));

    weir.clock.advance(32 * 86_400_000);
    await tenant.create('/v1/keys', { name: 'Ninth' });
    await weir.api.create('/v1/keys', { name: 'By the platform', tenantId: tenant.id });
    expect((await tenant.post('/v1/keys/import', rows(7)).expect(200)).body.skipped).toBe(7);
  });

  it('does not grow a look-up by its edits, or by the patterns that it once had', async () => {
    const tenant = await newTenant();
    const limitsOf = (amount: number) => [
      budget(amount, 'month', { rollover: { max: 9 }, unless: { user: LONG_PATTERNS } }),
    ];
    const plan = await tenant.create('/v1/plans', { name: 'Plan', limits: limitsOf(1) });
    const shared = await weir.api.create('/v1/plans', { name: 'Shared', limits: limitsOf(1) });
    const key = await tenant.create('/v1/keys', { name: 'Key', planId: plan.id });
    const monthEnd = weir.clock.now();
    monthEnd.setUTCMonth(monthEnd.getUTCMonth() + 1, 1);
    monthEnd.setUTCHours(0, 0, 0, 0);
    for (let amount = 2; amount <= 10; amount++) {
      const toMonthEndMs = +monthEnd - weir.clock.nowMs();
      weir.clock.advance({ 6: toMonthEndMs, 8: 900_000, 9: 86_400_000 }[amount] ?? 1);
      for (const path of [`/v1/plans/${plan.id}`, `/v1/keys/${key.id}`]) {
        await tenant.patch(path, { limits: limitsOf(amount) }).expect(200);
      }
      await weir.api.patch(`/v1/plans/${shared.id}`, { limits: limitsOf(amount) }).expect(200);
    }

    async function lookUp({ id }) {
      const query = lookupQuery([{ kind: 'key', value: id }], weir.clock.nowMs());
      const [{ keys, plans }] = (await weir.app.get(Database).pools.lookups.query(query)).rows;
      expect(JSON.stringify([plans[0].versions, keys[0].former])).not.toMatch('xxx');
      return {
        versions: plans[0].versions.map(({ limits }) => limits[0].amount),
        former: keys[0].former?.map(({ own }) => own[0].amount),
      };
    }
    expect(await lookUp(key)).toEqual({ versions: [5, 10], former: [5] });
    // Another tenant's month may end on any quarter-hour.
    const { versions } = await lookUp(await weir.api.createKey({ planId: shared.id }));
    expect(versions).toEqual([5, 7, 8, 10]);
  });
});

describe('turns', () => {
  it('go round the tenants, and the platform waits for none of them', async () => {
    const turns = new Turns({ eachTenant: 1, allTenants: 1, platform: 1 });
    const order = [];
    const askers = ['a', 'a', 'a', 'b', 'b', 'c', null];
    await Promise.all(askers.map((id) => turns.run(id, () => setImmediate(order.push(id)))));
    expect(order).toEqual(['a', null, 'b', 'c', 'a', 'b', 'a']);
  });

  it("give a tenant one report at a time, beside the others'", async () => {
    const [busy, quiet] = [await newTenant(), await newTenant()];
    const held = holdCalls(weir.app.get(UsageService), 'report', (by) => by.tenantId === busy.id);
    const reports = Promise.all(times(12, () => busy.get('/v1/usage').expect(200)));
    await until(async () => held.count > 0);
    for (const api of [quiet, weir.api]) await api.get('/v1/usage').expect(200);
    await busy.get('/v1/keys').expect(200);
    expect(held.count).toBe(1);
    held.release();
    await reports;
  });

  it('give a tenant two other requests at a time, and ask those that waited who they are', async () => {
    const [busy, quiet] = [await newTenant(), await newTenant()];
    const held = holdCalls(weir.app.get(Keys), 'list', (by) => by.tenantId === busy.id);
    const taken = jest.spyOn(Turns.prototype, 'take');
    const lists = Promise.all(times(8, () => busy.get('/v1/keys')));
    await until(async () => taken.mock.calls.length === 8);
    await quiet.get('/v1/keys').expect(200);
    await weir.api.delete(`/v1/access-tokens/${busy.tokenId}`).expect(204);
    held.release();
    const statuses = (await lists).map(({ status }) => status);
    expect(statuses.sort()).toEqual([200, 200, 401, 401, 401, 401, 401, 401]);
  });

  it("let others edit while a webhook's deliveries are deleted, which only its owner can do", async () => {
    const [busy, quiet] = [await newTenant(), await newTenant()];
    jest.spyOn(weir.app.get(Sender), 'dispatch').mockResolvedValue();
    const { id } = await busy.create('/v1/webhooks', {
      url: 'http://127.0.0.1:1/',
      events: ['key.created'],
    });
    await busy.create('/v1/keys', { name: 'Key' });
    await quiet.delete(`/v1/webhooks/${id}`).expect(404);

    const blocker = await weir.app.get(Database).pools.reports.connect();
    const deliveries = `SELECT FROM webhook_deliveries WHERE webhook_id = '${id}' FOR UPDATE`;
    await blocker.query('BEGIN');
    expect((await blocker.query(deliveries)).rowCount).toBe(1);
    const deleting = busy.delete(`/v1/webhooks/${id}`).then();
    const blocked =
      'SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))';
    await until(async () => (await blocker.query(blocked)).rowCount);
    await quiet.create('/v1/keys', { name: 'Key' });
    await blocker.query('COMMIT').finally(() => blocker.release());
    expect((await deleting).status).toBe(204);
  });

  it('hold back a tenant that has outrun the fold, and only that one', async () => {
    const [busy, quiet] = [await newTenant(), await newTenant()];
    const held = holdCalls(weir.app.get(Ledger), 'keepPace', () => true);
    const pace = weir.app.get(FoldPace);
    await pace.admit(busy.id, MAX_UNFOLDED_WORK, 0);
    const admitted = jest.spyOn(pace, 'admit');
    const check = { tenantId: busy.id };
    const key = await busy.create('/v1/keys', { name: 'Key' });
    const calls = Promise.all([
      busy.post('/v1/check', check).expect(200),
      busy.post('/v1/check/batch', { checks: [check] }).expect(200),
      busy
        .get('/v1/gate')
        .set({ 'x-weir-token': busy.secret, 'x-api-key': key.secret })
        .expect(200),
    ]);
    await until(async () => admitted.mock.calls.length === 3);
    await quiet.post('/v1/check', { tenantId: quiet.id }).expect(200);
    const allowed = async () => (await busy.get('/v1/usage')).body.totals.allowed;
    expect(await allowed()).toBe(0);
    held.release();
    await calls;
    expect(await allowed()).toBe(3);
  });

  it("send a quiet tenant's webhook and the platform's while others hold every shared lane", async () => {
    const sender = weir.app.get(Sender);
    const sent: string[] = [];
    let release: () => void;
    const released = new Promise<void>((resolve) => (release = resolve));
    jest.spyOn(sender, 'send').mockImplementation(async ({ url }) => {
      const name = new URL(url).pathname.slice(1);
      sent.push(name);
      if (name === 'slow') await released;
      return { responseStatus: 204, error: null };
    });
    const subscribe = (api, name: string, event: string) =>
      api.create('/v1/webhooks', { url: `http://127.0.0.1:1/${name}`, events: [event] });
    const slowOnes = () => sent.filter((name) => name === 'slow').length;
    const [quiet, ...slow] = [await newTenant(), await newTenant(), await newTenant()];
    await subscribe(quiet, 'quiet', 'key.created');
    await subscribe(weir.api, 'platform', 'key.revoked');
    for (const tenant of slow) {
      await Promise.all(times(20, () => subscribe(tenant, 'slow', 'key.created')));
      await tenant.create('/v1/keys', { name: 'Key' });
    }
    await sender.dispatch();
    const key = await quiet.create('/v1/keys', { name: 'Key' });
    await quiet.patch(`/v1/keys/${key.id}`, { status: 'revoked' }).expect(200);
    await sender.dispatch();
    await until(
      async () => sent.includes('quiet') && sent.includes('platform') && slowOnes() >= 32,
    );
    expect(slowOnes()).toBe(32);

    release();
    await until(async () => slowOnes() === 40);
    await sender.idle();
    expect(sent).toHaveLength(42);
  });

  it("start a tenant's webhooks one after another, each after its rest", async () => {
    const sender = weir.app.get(Sender);
    const sent: string[] = [];
    jest.spyOn(sender, 'send').mockImplementation(async ({ url }) => {
      sent.push(new URL(url).pathname.slice(1));
      return { responseStatus: 204, error: null };
    });
    const [busy, quiet] = [await newTenant(), await newTenant()];
    const held = holdCalls(
      weir.app.get(Headroom),
      'rest',
      (party) => party === `${busy.id} webhooks`,
    );
    for (const tenant of [busy, busy, busy, quiet]) {
      await tenant.create('/v1/webhooks', {
        url: `http://127.0.0.1:1/${tenant.id}`,
        events: ['key.created'],
      });
    }
    for (const tenant of [busy, quiet]) await tenant.create('/v1/keys', { name: 'Key' });
    await sender.dispatch();
    await until(async () => sent.length > 0);
    expect([sent, held.count]).toEqual([[quiet.id], 1]);

    held.release();
    await sender.idle();
    expect(sent).toHaveLength(4);
  });
});

it('paces a job by neither a run that waited once nor one with nothing to do', async () => {
  const jobs = new Jobs({ working() {} } as never);
  const runsMs = [10, 10, 10, 3000, 10, 500, 500, 500, 0, 600];
  const told: number[] = [];
  let nowMs = 0;
  jest.spyOn(performance, 'now').mockImplementation(() => nowMs);
  await new Promise<void>((resolve) => {
    const pauseMs = (runMs: number) => (told.push(runMs) > runsMs.length ? (resolve(), 1e6) : 0);
    jobs.repeat('Testing', pauseMs, async () => {
      nowMs += runsMs[told.length - 1];
      return runsMs[told.length - 1] > 0;
    });
  });
  await jobs.beforeApplicationShutdown();
  expect(told).toEqual([0, 0, 0, 10, 10, 10, 10, 10, 500, 0, 500]);
});
