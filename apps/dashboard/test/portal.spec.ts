import { describeWith } from '@weir/testing/describe-with';
import { readFile } from 'node:fs/promises';
import { expectAccessible, expectOnlyRefusals, expectText, type Visitor } from './browser';
import { type Customer, type Installation, startInstallation } from './installation';

describeWith('chromium')('the portal', () => {
  let weir: Installation;
  let customer: Customer;
  let phone: Visitor;
  let url: string;

  beforeAll(async () => {
    weir = await startInstallation();
    customer = await weir.addCustomer('Shop');
    phone = await weir.newVisitor({ viewport: { width: 375, height: 740 }, colorScheme: 'dark' });
  });
  afterAll(() => weir.stop());

  test("an admin sets allowed scopes and makes a link on the tenant's page", async () => {
    const admin = await weir.signIn({ name: 'Platform team', role: 'admin' });
    await admin.page.goto(`/tenants/detail/?id=${customer.tenant.id}`);
    await admin.choose('More actions', 'Allowed scopes');
    await admin.dialog.getByLabel('Allow only some scopes').check();
    await admin.fill({ Scopes: 'read, export' });
    await admin.confirm('Save');
    const { body } = await weir.api.get(`/v1/tenants/${customer.tenant.id}`);
    expect(body.allowedScopes).toEqual(['read', 'export']);

    const links = `/v1/tenants/${customer.tenant.id}/portal-links`;
    await weir.api.create(links, {});
    await admin.page.reload();
    await expectText(admin.card('Portal links'), 'Not opened yet');
    await admin.press('Withdraw all');
    await admin.confirm('Withdraw');
    expect((await weir.api.get(links)).body.items).toEqual([]);

    await admin.press('Portal');
    await admin.dialog.getByLabel('Let it create and revoke keys').check();
    await admin.confirm('Make a link');
    url = await admin.copy('Copy the code');
    expect(admin.takeErrors()).toEqual([]);
    await admin.page.close();
  });

  test("a customer reads it on a phone, in no operator's words", async () => {
    await phone.page.goto(url);
    await expectText(phone.card('What is left'), '800 of 100,000 tokens used 94,200 tokens left');
    await expectText(phone.card('Usage'), 'Calls refused3');
    await expectText(phone.card('Why calls were refused'), 'Calls came too fast');
    await expectText(phone.card('Statements'), '800 tokens');
    await expectText(phone.card('What is left'), 'Plan: Shop plan');
    await expectText(phone.card('Where it went'), /Shop key.*800 tokens/);
    const download = phone.page.waitForEvent('download');
    await phone.card('Where it went').getByRole('button', { name: 'Download CSV' }).click();
    expect(await readFile(await (await download).path(), 'utf8')).toContain(',Shop key,9,3,');
    await expectAccessible(phone.page);
    expect(await phone.page.locator('body').innerText()).not.toMatch(/weir|tenant|bucket|permit/i);
    expect(
      await phone.page.evaluate(() => [location.hash, document.documentElement.scrollWidth]),
    ).toEqual(['', 375]);
  });

  test('a customer makes a key, replaces its secret and revokes it', async () => {
    const codeOf = async (key: string) => (await weir.api.post('/v1/check', { key })).body.code;
    await phone.page.reload();
    await phone.press('New key');
    await phone.fill({ Name: 'Production' });
    await phone.confirm('Create key');
    const first = await phone.copy('Copy the secret');
    await phone.confirm('Done');

    await phone.choose('Actions for Production', 'Replace secret');
    await phone.confirm('Replace secret');
    const second = await phone.copy('Copy the secret');
    await phone.confirm('Done');
    expect([await codeOf(first), await codeOf(second)]).toEqual(['ok', 'ok']);

    await phone.choose('Actions for Production', 'Revoke');
    await phone.confirm('Revoke key');
    expect(await codeOf(second)).toBe('key_revoked');
    expect(phone.takeErrors()).toEqual([]);
  });

  test("another tenant's link leaves a tab alone, and a spent link leads back", async () => {
    const other = await weir.api.create('/v1/tenants', { name: 'Rival' });
    const tab = await phone.page.context().newPage();
    await tab.goto((await weir.api.create(`/v1/tenants/${other.id}/portal-links`, {})).url);
    await expectText(tab.getByRole('heading'), 'Rival');
    await tab.goto(url);
    await expectText(tab.getByRole('heading'), 'Shop');
    await tab.close();

    await phone.page.reload();
    await phone.choose('Actions for Shop key', 'Revoke');
    await phone.confirm('Revoke key');
    expect((await weir.api.get(`/v1/keys/${customer.key.id}`)).body.status).toBe('revoked');
    expect(phone.takeErrors()).toEqual([]);
  });

  test('signing out ends it, and the link does not work again', async () => {
    await phone.press('Sign out');
    await expectText(phone.page.getByRole('heading'), 'Your session has ended');
    expectOnlyRefusals(phone, 401);
    await phone.page.goto(url);
    await expectText(phone.page.getByRole('heading'), 'This link has expired');
  });
});
