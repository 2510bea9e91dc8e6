import { describeWith } from '@weir/testing/describe-with';
import { budget } from '@weir/testing/limits';
import { ADMIN_TOKEN } from '@weir/testing/stores';
import { once } from 'node:events';
import http from 'node:http';
import { chromium } from 'playwright-core';
import { findProgram } from '../../tools/testing/programs.mjs';
import { GATEWAY_NAMES } from './gateway-programs';
import { useGateways } from './gateway-setting';

const setting = useGateways();
const { used, keyWith, withGateway } = setting;

describeWith('chromium')('a page on another origin', () => {
  const site = http.createServer((_, response) => response.end('A site'));
  let browser, page;
  beforeAll(async () => {
    await once(site.listen(0, '127.0.0.1'), 'listening');
    browser = await chromium.launch({ executablePath: findProgram('chromium') });
    page = await browser.newPage();
    await page.goto(`http://127.0.0.1:${site.address().port}`);
  });
  afterAll(() => Promise.all([browser.close(), site.close()]));

  const withPageOrigin = (config) =>
    config.replace('https://app.example.com', new URL(page.url()).origin);

  const fetchInPage = (url, headers) =>
    page.evaluate(
      ([url, headers]) =>
        fetch(url, { headers }).then(async (response) => ({
          status: response.status,
          retryAfter: response.headers.get('retry-after'),
          body: await response.text(),
        })),
      [url, headers],
    );

  for (const name of GATEWAY_NAMES) {
    describeWith(name)(name, () => {
      test('gets through, and can read a refusal', () =>
        withGateway(name, { edit: withPageOrigin }, async ({ url }) => {
          const key = await keyWith(budget(1));
          const get = (secret) => fetchInPage(url, { 'X-API-Key': secret });
          expect(await get(key.secret)).toMatchObject({ status: 200, body: 'backend /' });
          expect(await get(key.secret)).toEqual({
            status: 429,
            retryAfter: expect.stringMatching(/^\d+$/),
            body: expect.stringContaining('budget_exhausted'),
          });
          expect((await get('wk_unknown')).status).toBe(401);
          expect(await used(key)).toBe(1);
        }));
    });
  }

  test("can read a key's own balances, and nothing else of Weir", async () => {
    const key = await keyWith(budget(5));
    const get = (path, secret) =>
      fetchInPage(setting.weir.url + path, { Authorization: `Bearer ${secret}` });
    expect(JSON.parse((await get('/v1/me', key.secret)).body).keyId).toBe(key.id);
    expect((await get('/v1/me', 'wk_unknown')).status).toBe(401);
    await expect(get('/v1/keys', ADMIN_TOKEN)).rejects.toThrow('Failed to fetch');
  });
});
