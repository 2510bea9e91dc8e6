import { describeWith } from '@weir/testing/describe-with';
import { startWeirProcess, type WeirProcess } from '@weir/testing/weir-process';
import type { Browser } from 'playwright-core';
import {
  expectAccessible,
  expectOnlyRefusals,
  expectText,
  launchBrowser,
  newVisitor,
  PASSWORD,
  type Visitor,
} from './browser';

describeWith('chromium')('from a fresh installation to a refusal on the chart', () => {
  let weir: WeirProcess;
  let browser: Browser;
  let admin: Visitor;
  let secret: string;
  let setupLink: string;

  beforeAll(async () => {
    [weir, browser] = await Promise.all([startWeirProcess(), launchBrowser()]);
    admin = await newVisitor(browser, weir.url);
  });
  afterEach(() => expect(admin.takeErrors()).toEqual([]));
  afterAll(() => Promise.all([browser.close(), weir.stop()]));

  async function check(times: number) {
    const codes = [];
    for (let call = 0; call < times; call++) {
      codes.push((await weir.api.post('/v1/check', { key: secret })).body.code);
    }
    return codes;
  }

  test('the printed link creates the first operator', async () => {
    await admin.page.goto('/');
    await expectText(admin.page.getByRole('heading'), 'Set up Weir');

    setupLink = (await weir.printed(/\/welcome\/#[\w-]+/))[0];
    await admin.page.goto(setupLink);
    await admin.fill({ Name: 'Platform team', Email: 'admin@example.com', Password: PASSWORD });
    await expectAccessible(admin.page);
    await admin.press('Create operator');
    await expectText(admin.card('Get started'), 'Create a tenant');
    await expectText(admin.page.getByRole('main'), 'No traffic in this range');
    await expectAccessible(admin.page);
  });

  test('the link works once, and a password signs in where the operator was going', async () => {
    await admin.choose('Account', 'Sign out');
    await admin.page.waitForURL('/sign-in/');
    // A live figure may be read once more between signing out and leaving its page.
    expect(admin.takeErrors().filter((error) => !error.includes('status of 401'))).toEqual([]);
    await admin.page.goto(setupLink);
    await expectText(admin.page.getByRole('heading'), 'This link does not work');
    expectOnlyRefusals(admin, 410);

    await admin.page.goto('/tenants/');
    await admin.fill({ Email: 'admin@example.com', Password: 'not the password' });
    await admin.press('Sign in');
    await expectText(admin.page.getByRole('main').getByRole('alert'), /password/i);
    expectOnlyRefusals(admin, 401);
    await admin.fill({ Password: PASSWORD });
    await admin.press('Sign in');
    await expectText(admin.page.getByRole('main'), 'No tenants yet');
  });

  test('creates a tenant, whose name stays text', async () => {
    await admin.press('New tenant');
    await admin.fill({ Name: '<b>Search</b> team' });
    await expectAccessible(admin.page);
    await admin.confirm('Create tenant');
    await expectText(admin.page.getByRole('heading', { level: 1 }), '<b>Search</b> team');
  });

  test('creates a plan, after saying what is wrong with a number', async () => {
    await admin.goTo('Plans');
    await admin.page.getByRole('link', { name: 'New plan' }).click();
    await admin.fill({ Name: 'Starter', Capacity: '2', Refill: '0,5' });
    await admin.page.getByLabel('Unit').selectOption('an hour');
    await admin.press('Create plan');
    await expectText(admin.page.getByRole('main'), 'Enter a number above 0, such as 600 or 0.5');
    await admin.fill({ Refill: '0.5' });
    await expectText(admin.page.getByRole('main'), 'Bursts of 2, then 0.5 an hour');
    await admin.press('Create plan');
    await expectText(admin.card('Versions'), 'Version 1');

    const { body } = await weir.api.get('/v1/plans');
    expect(body.items[0].limits).toMatchObject([{ capacity: 2, refill: 1, intervalMs: 7_200_000 }]);
  });

  test('issues a key with its own budget, and guards its secret', async () => {
    await admin.goTo('Keys');
    await admin.press('New key');
    await admin.pick('Tenant', '<b>Search</b> team');
    await admin.pick('Plan', 'Starter');
    await admin.press('Add a budget');
    await admin.fill({ Name: 'Indexer', Amount: '4' });
    await admin.confirm('Create key');

    await admin.press('Done');
    await expectText(admin.dialog, 'You have not copied the secret');
    secret = await admin.copy('Copy the secret');
    expect(secret).toMatch(/^wk_/);
    expect(await admin.dialog.textContent()).not.toContain(secret);
    await admin.press('Reveal');
    await expectText(admin.dialog.getByRole('tabpanel'), `Bearer ${secret}`);
    await expectAccessible(admin.page);
    await admin.confirm('Done');
    await expectText(admin.card('Balances'), '4 a month');
    expect(await admin.page.content()).not.toContain(secret);
  });

  test('shows allowed and refused calls as they happen', async () => {
    expect(await check(3)).toEqual(['ok', 'ok', 'rate_limited']);
    await expectText(admin.page.getByLabel('Legend'), 'Allowed2Rate limited1');
    await expectText(admin.card('Balances'), '2 of 4 used');
    await admin.page.locator('.outcome-rate_limited path').first().waitFor();
  });

  test('a new capacity and refill rate apply to the next call', async () => {
    await admin.card('Details').getByRole('link', { name: 'Starter' }).click();
    await admin.fill({ Capacity: '10', Refill: '600' });
    await admin.page.getByLabel('Unit').selectOption('a minute');
    await admin.press('Preview and save');
    await expectText(admin.dialog, 'Bursts of 10, then 600 a minute');
    await admin.confirm('Save and enforce');

    await admin.goTo('Overview');
    expect(await check(3)).toEqual(['ok', 'ok', 'budget_exhausted']);
    await expectText(admin.page.getByLabel('Legend'), 'Allowed4Rate limited1Budget spent1');
    await admin.page.locator('.outcome-budget_exhausted path').first().waitFor();
    const colours = await admin.page
      .locator('pattern rect')
      .evaluateAll((tiles) => tiles.map((tile) => getComputedStyle(tile).fill));
    expect(new Set(colours).size).toBe(5);
  });

  test('says why a load failed, keeps the figures, and recovers', async () => {
    await admin.page.route('**/v1/usage?*', (route) => route.fulfill({ status: 502 }));
    await admin.refresh();
    await expectText(admin.card('Keys most refused'), 'Weir did not answer (HTTP 502)');
    await expectText(admin.page.getByLabel('Legend'), 'Allowed4');
    await admin.page.unrouteAll({ behavior: 'wait' });
    await admin.refresh();
    await admin.card('Keys most refused').getByRole('alert').waitFor({ state: 'detached' });
    expectOnlyRefusals(admin, 502);
  });

  test('asked nothing of any other host, and put the secret in no URL', () => {
    expect(
      admin.requested.filter((url) => !url.startsWith(weir.url) || url.includes(secret)),
    ).toEqual([]);
  });
});
