import { budget } from '@weir/testing/limits';
import { embeddedStores, freshStores } from '@weir/testing/stores';
import { AlertScanner } from '../../src/books/alerts/alert-scanner';
import { MAX_RECENT } from '../../src/books/alerts/recent';
import { Jobs } from '../../src/platform/jobs/jobs';
import { Database } from '../../src/platform/postgres/database';
import { Ledger } from '../../src/sync/ledger.service';
import { startWeir, type Weir } from '../harness';
import { query } from '../usage/deltas';

const EVENTS = ['budget.exhausted', 'budget.refused'];
const BUSY_USERS = MAX_RECENT / 2;

describe.each([
  ['servers', freshStores],
  ['embedded', embeddedStores],
])('beside a tenant with very many alerts, %s', (_, stores) => {
  let weir: Weir;
  beforeAll(async () => {
    weir = await startWeir({ stores: await stores() });
    weir.clock.set('2030-01-10T00:00:00Z');
    await weir.app.get(Jobs).beforeApplicationShutdown();
  });
  afterEach(() => query(weir, 'DELETE FROM webhooks'));
  afterAll(() => weir.stop());

  const subscribe = (events: string[], tenantId?: string) =>
    weir.api.create('/v1/webhooks', { url: 'http://127.0.0.1:9/', events, tenantId });

  /** Each user spends a budget and is then refused. Answers the tenant. */
  async function spend(users: number): Promise<string> {
    const limits = [budget(1, 'month', { per: ['user'] })];
    const { id: tenantId } = await weir.api.create('/v1/tenants', { name: 'Tenant', limits });
    const checks = Array.from({ length: users }, (_, at) => ({
      tenantId,
      labels: { user: `u${at}` },
    }));
    for (const calls = [...checks, ...checks]; calls.length > 0;) {
      await weir.api.post('/v1/check/batch', { checks: calls.splice(0, 1000) }).expect(200);
    }
    return tenantId;
  }

  async function queuedFor(tenantId: string): Promise<number[]> {
    const { rows } = await query(weir, 'SELECT payload FROM webhook_deliveries');
    const events = rows.map(({ payload }) => JSON.parse(payload));
    return EVENTS.map(
      (event) =>
        events.filter(({ type, data }) => type === event && data.tenantId === tenantId).length,
    );
  }

  it("a quiet tenant's wait for no totalling and no sweep, which raises the rest once", async () => {
    const ledger = weir.app.get(Ledger);
    for (let made = 0; made < 2; made++) await subscribe(EVENTS);
    await ledger.runBookJob('recentAlerts');
    const [busy, quiet] = [await spend(BUSY_USERS), await spend(2)];
    await ledger.sync();

    await ledger.runBookJob('recentAlerts');
    expect(await queuedFor(quiet)).toEqual([4, 4]);
    expect(await queuedFor(busy)).toEqual([0, 0]);

    await ledger.compactTotals();
    await ledger.runBookJob('alerts');
    expect(await queuedFor(quiet)).toEqual([4, 4]);
    expect(await queuedFor(busy)).toEqual([2 * BUSY_USERS, 2 * BUSY_USERS]);
  });

  /** `meanwhile` runs at the sweep's first rest. */
  async function sweep(meanwhile: () => Promise<void>): Promise<void> {
    const pool = weir.app.get(Database).pools.reports;
    const rest = jest.fn().mockImplementationOnce(meanwhile);
    await new AlertScanner(pool, () => weir.clock.nowMs()).sweep(rest);
    expect(rest).toHaveBeenCalled();
  }

  it('a webhook that is added during a sweep misses no refusal', async () => {
    const ledger = weir.app.get(Ledger);
    await subscribe(['budget.refused']);
    await spend(1);
    await ledger.sync();
    let tenantId: string;
    await sweep(async () => {
      await subscribe(['budget.refused']);
      tenantId = await spend(200);
      await ledger.sync();
    });
    await ledger.runBookJob('alerts');
    expect(await queuedFor(tenantId)).toEqual([0, 400]);
  });

  it('a user who is erased during a long sweep is in none of its alerts', async () => {
    const ledger = weir.app.get(Ledger);
    const tenantId = await spend(1001);
    await ledger.sync();
    await ledger.compactTotals();
    await subscribe(['budget.exhausted'], tenantId);
    const last = `SELECT labels FROM budget_totals WHERE tenant_id = '${tenantId}'
      ORDER BY balance_id COLLATE "C" DESC LIMIT 1`;
    const [{ labels }] = (await query(weir, last)).rows;
    await sweep(async () => {
      await weir.api.post(`/v1/tenants/${tenantId}/erase`, { labels }).expect(200);
      weir.clock.advance(3_600_000);
    });
    expect(await queuedFor(tenantId)).toEqual([1001, 0]);
    const naming = `SELECT FROM webhook_deliveries WHERE payload LIKE '%"${labels.user}"%'`;
    expect((await query(weir, naming)).rows).toEqual([]);
  });
});
