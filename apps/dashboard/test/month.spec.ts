import { describeWith } from '@weir/testing/describe-with';
import { bucket, budget } from '@weir/testing/limits';
import { freshStores } from '@weir/testing/stores';
import { startProxy, type TcpProxy } from '@weir/testing/tcp-proxy';
import { until } from '@weir/testing/until';
import type { Browser } from 'playwright-core';
import { ManualClock, startWeir, type Weir } from '../../api/test/harness';
import {
  expectAccessible,
  expectText,
  launchBrowser,
  newVisitor,
  signIn,
  type Visitor,
} from './browser';

const MONEY = { meter: 'microUsd' };
const LIMITS = [
  budget(50e6, 'month', { ...MONEY, name: 'included', overflowTo: 'overage' }),
  budget(50e6, 'month', { ...MONEY, name: 'overage' }),
];

// The browser is in Berlin. Acme's January ends at 18:30 UTC, which is 19:30 there.
describeWith(
  'chromium',
  'postgres',
  'redis',
)("a month's end, on two servers", () => {
  const clock = new ManualClock('2027-01-31T12:00:00Z');
  /** The browser's server, and the one that takes the calls. Each has its own way to the stores. */
  let front: Weir & { redis: TcpProxy; postgres: TcpProxy };
  let back: typeof front;
  const proxies: TcpProxy[] = [];
  let browser: Browser;
  let visitor: Visitor;
  let key: { id: string; tenantId: string };

  beforeAll(async () => {
    const stores = await freshStores();
    async function startServer() {
      const proxyTo = (url: string) => startProxy(Number(new URL(url).port));
      const [redis, postgres] = [
        await proxyTo(stores.REDIS_URL),
        await proxyTo(stores.DATABASE_URL),
      ];
      proxies.push(redis, postgres);
      const env = {
        REDIS_URL: redis.urlFor(stores.REDIS_URL),
        DATABASE_URL: postgres.urlFor(stores.DATABASE_URL),
        WEIR_REDIS_TIMEOUT_MS: '1500',
      };
      return { ...(await startWeir({ stores, clock, env })), redis, postgres };
    }
    [front, browser] = await Promise.all([startServer(), launchBrowser()]);
    back = await startServer();
    key = await back.api.createKey(
      { name: 'Chat', limits: [{ ...bucket(2, 1, 3_600_000), per: ['user'] }] },
      {
        name: 'Acme',
        timeZone: 'Asia/Kolkata',
        limits: LIMITS,
        onOutage: 'local',
        callLogDays: 30,
      },
    );
    await back.api.create('/v1/tenants', { name: 'Globex', timeZone: 'America/New_York' });
    visitor = await newVisitor(browser, front.url);

    await travelTo('01-31T16:16');
    await call('bob', 40, 1, 1);
    await travelTo('01-31T16:26');
    await call('ann', 20, 1.34, 1, 1);
    await travelTo('01-31T16:35');
    await signIn(visitor, back.api, { name: 'Admin', role: 'admin' }, '/?label.user=ann');
  });
  afterEach(() => expect(visitor.takeErrors()).toEqual([]));
  afterAll(async () => {
    await browser.close();
    await Promise.all([front.stop(), back.stop()]);
    for (const proxy of proxies) proxy.close();
  });

  async function travelTo(time: string) {
    clock.set(`2027-${time}:00Z`);
    await visitor.page.clock.setFixedTime(clock.nowMs());
  }
  async function call(user: string, ...dollars: number[]) {
    const checks = dollars.map((cost) => ({
      keyId: key.id,
      labels: { user },
      cost: { microUsd: Math.round(cost * 1e6) },
    }));
    return (await back.api.post('/v1/check/batch', { checks }).expect(200)).body.decisions;
  }
  /** Answers a way to end the outage. */
  function cutOff(...ways: TcpProxy[]) {
    for (const proxy of ways) {
      proxy.onRequest = () => 'cut';
      proxy.cutConnections();
    }
    return () => ways.forEach((proxy) => proxy.heal());
  }
  const figure = (name: string) => visitor.page.getByRole('group', { name, exact: true });
  const main = () => visitor.page.getByRole('main');
  const month = (name: string) => visitor.card('Statements').getByRole('row', { name });

  test('every card and link obeys a label, or says that it does not', async () => {
    const { page } = visitor;
    await expectText(figure('Refused'), /^Refused2/);
    expect(await page.getByLabel('Time range').locator('option:checked').textContent()).toBe(
      'Since 17:15',
    );
    await expectText(visitor.card('Budgets nearest their end'), 'not only those with user ann');
    await expectText(visitor.card('Keys most refused'), /Only calls with user ann.*limited250%/);

    await visitor.card('Keys most refused').getByRole('link', { name: 'Chat' }).click();
    await expectText(visitor.card('Why calls were refused'), /Between Jan 31, 17:15 and 17:30.*2$/);
    await page.getByRole('link', { name: 'Refused calls' }).click();
    const log = page.getByRole('table', { name: 'Refused calls' });
    await expectText(log, /17:26:00.*user ann/);
    expect(await log.textContent()).not.toContain('bob');

    await visitor.goTo('Call log');
    const calls = page.getByRole('table', { name: 'Calls' });
    await expectText(calls, /17:26:00.*user ann/);
    expect(await calls.textContent()).not.toContain('bob');
  });

  test('a headline covers the same calls as the table of labels under it', async () => {
    await visitor.open('/reports/?range=15m');
    await expectText(figure('Allowed'), /^Allowed2/);
    await visitor.page.getByLabel('Break down by').selectOption('By label user');
    await expectText(visitor.card('Usage').getByRole('row', { name: 'Total' }), /^Total.*43/);
    await expectText(figure('Allowed'), /^Allowed4/);
    await expectText(main(), 'widened to start at Jan 31, 17:15');
  });

  test("days are the tenant's own, also in a CSV, and its zone stays behind", async () => {
    await visitor.open(`/reports/?tenantId=${key.tenantId}&groupBy=time`);
    await expectText(visitor.card('Usage'), 'Jan 31, 2027');
    const { text } = await visitor.download(visitor.button('Download CSV'));
    expect(text).toMatch(
      /,localFrom\r\n[^]*\n2027-01-30T18:30:00.000Z,[^,]+,4,3,.*,2027-01-31\r\n/,
    );

    await visitor.press('Choose a range');
    await visitor.fill({ From: '2027-01-01T00:00', Until: '2027-02-01T00:00' });
    await visitor.confirm('Apply');
    await expectText(visitor.card('Usage'), /From Jan 1, 2027.*00:00:00 GMT\+5:30/);
    await visitor.pick('Filter by tenant', 'Globex');
    await expectText(main(), 'By day, America/New_York');
    await visitor.page.getByLabel('Time range').selectOption('Last 24 hours');
    await expectText(main(), 'By hour, Europe/Berlin');
  });

  test('a month closes, and the calls of a server that was cut off are billed with the next', async () => {
    await visitor.open(`/tenants/detail/?id=${key.tenantId}&label.user=ann`);
    const january = /\$62\.34.*included\s*\$50\s*overage\s*\$12\.34/s;
    await expectText(month('Open'), january);
    await expectText(visitor.card('Statements'), 'For all calls, not only those with user ann');

    await travelTo('01-31T18:25');
    await call('ann', 0);
    const reconnect = cutOff(back.redis, back.postgres);
    expect(await call('cat', 5)).toMatchObject([{ allowed: true, degraded: true }]);
    await travelTo('01-31T19:29');
    await visitor.refresh();
    await expectText(month('Feb 1'), 'Open');
    await expectText(month('Jan 1'), 'Open');
    await travelTo('01-31T19:31');
    await visitor.refresh();
    await expectText(month('Final'), january);

    reconnect();
    const statements = `/v1/statements?tenantId=${key.tenantId}`;
    await until(async () => (await front.api.get(statements)).body.items[0].late);
    await visitor.refresh();
    await expectText(
      month('Feb 1'),
      /Plus \$5, 1 permit from earlier months.*included, late\s*\$5/s,
    );
    await expectText(month('Final'), january);
    await expectAccessible(visitor.page);
    const csv = await visitor.download(
      visitor.card('Statements').getByRole('button', { name: 'Download CSV' }),
    );
    expect(csv.name).toBe('weir-statements-acme.csv');
    expect(csv.text).toContain(',50000000,12340000');
  });

  test('a change that is saved while Redis is away says so, and is enforced once it is back', async () => {
    await visitor.choose('More actions', 'Suspend');
    const reconnect = cutOff(front.redis, back.redis);
    await visitor.confirm('Suspend tenant');
    await visitor.page.getByText('Saved, but not enforced yet').waitFor();
    await expectText(main().locator('header').first(), 'suspended');

    reconnect();
    await until(async () => {
      const [{ code, degraded }] = await call('ann', 0);
      return code === 'tenant_suspended' && !degraded;
    });
    await visitor.page.close();
    expect(visitor.takeErrors().filter((error) => !error.includes('status of 503'))).toEqual([]);
  });
});
