import { budget } from '@weir/testing/limits';
import { embeddedStores, freshStores } from '@weir/testing/stores';
import { MAX_RECENT } from '../../src/books/alerts/recent';
import { Jobs } from '../../src/platform/jobs/jobs';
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
    await weir.app.get(Jobs).beforeApplicationShutdown();
  });
  afterAll(() => weir.stop());

  /** Each user spends a budget and is then refused. Answers the tenant. */
  async function spend(users: number): Promise<string> {
    const limits = [budget(1, 'month', { per: ['user'] })];
    const { id: tenantId } = await weir.api.create('/v1/tenants', { name: 'Tenant', limits });
    const checks = Array.from({ length: 2 * users }, (_, at) => ({
      tenantId,
      labels: { user: `u${at >> 1}` },
    }));
    await weir.api.post('/v1/check/batch', { checks }).expect(200);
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
    const webhook = { url: 'http://127.0.0.1:9/', events: EVENTS };
    for (let made = 0; made < 2; made++) await weir.api.create('/v1/webhooks', webhook);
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
});
