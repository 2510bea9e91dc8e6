// Usage that is old enough to have been compacted, in months whose statements are final.
import { budget } from '../testing/limits';
import { embeddedStores, type Env } from '../testing/stores';
import { until } from '../testing/until';
import type { WeirProcess } from '../testing/weir-process';
import { zoneAtNoon } from './comparing';
import { caughtUp, killEveryProcess, startRelease, startToday } from './installation';
import { buildReleases } from './releases';
import { DAY_MS, readPaths, reportPaths } from './stored-data';

jest.setTimeout(240_000);
beforeAll(buildReleases, 600_000);
afterEach(killEveryProcess);

/** Embedded, every thread of Weir and its Postgres take their time from `Date`. */
function daysAgo(days: number): Env {
  const shift = `
    const Real = Date, now = () => Real.now() - ${days * DAY_MS};
    globalThis.Date = new Proxy(Real, {
      construct: (_, args) => new Real(...(args.length > 0 ? args : [now()])),
      get: (_, name) => (name === 'now' ? now : Real[name]),
    });`;
  return { NODE_OPTIONS: `--import=data:text/javascript;base64,${btoa(shift)}` };
}

async function makeCalls({ api }: WeirProcess, keyId: string, labels?: object) {
  await api.post('/v1/check', { keyId, labels, cost: { permits: 7, tokens: 30 } }).expect(200);
  await api.post('/v1/charges', { keyId, cost: { tokens: 11 } }).expect(200);
  await api.post('/v1/check', { keyId, labels, cost: 900 }).expect(429);
  await api.get('/v1/usage').expect(200);
}

it('keeps the reports and statements of a folder that each release has had in turn', async () => {
  const stores = embeddedStores();
  const first = await startRelease(1, stores, daysAgo(100));
  const tenant = await first.api.create('/v1/tenants', {
    name: 'Acme',
    timeZone: zoneAtNoon(),
    limits: [budget(500)],
  });
  const key = await first.api.create('/v1/keys', { tenantId: tenant.id, name: 'Live' });
  await makeCalls(first, key.id);
  await first.stop();

  const second = await startRelease(2, stores, daysAgo(45));
  for (const user of ['zoë', 'ann']) await makeCalls(second, key.id, { user, model: 'large-2' });
  await second.stop();

  const last = await startRelease(2, stores);
  await makeCalls(last, key.id, { user: 'zoë', model: 'small-1' });
  const statements = `/v1/statements?tenantId=${tenant.id}`;
  await until(async () => {
    const { items } = (await last.api.get(statements).expect(200)).body;
    expect(items.filter(({ final, cost }) => final && cost.tokens > 0)).toHaveLength(2);
    return true;
  }, 120_000);
  await caughtUp(last);
  const paths = [...reportPaths(2, Date.now() - 100 * DAY_MS, Date.now()), statements];
  const reports = await readPaths(last.api, paths);
  expect(reports[paths[0]].totals).toMatchObject({ allowed: 4, cost: { tokens: 4 * 41 } });
  await last.stop();

  const weir = await startToday(stores);
  expect(await readPaths(weir.api, paths)).toMatchObject(reports);
});
