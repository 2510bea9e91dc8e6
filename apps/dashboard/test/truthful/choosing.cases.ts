import { expectText } from '../browser';
import type { Stage } from '../truthful.spec';

export function choosingCases(stage: Stage) {
  test('Enter takes a match of what was typed, however soon it comes', async () => {
    const { visitor, installation } = stage;
    const { page } = visitor;
    const wanted = await installation.api.create('/v1/tenants', { name: 'Wanted' });
    await installation.api.create('/v1/tenants', { name: 'Newest' });
    await installation.api.create('/v1/tenants', { name: 'Wanted Europe' });
    await visitor.open('/keys/');
    await page.getByLabel('Filter by tenant').click();
    await page.getByRole('option', { name: 'Newest' }).waitFor();
    await page.keyboard.type('Wanted\n');
    await page.waitForURL(`/keys/?tenantId=${wanted.id}`);

    await page.getByRole('dialog').waitFor({ state: 'detached' });
    await page.keyboard.press('Control+k');
    await visitor.fill({ 'Name, id, hint or secret': 'Newest' });
    await page.getByRole('option', { name: 'Newest' }).waitFor();
    await visitor.fill({ 'Name, id, hint or secret': 'Wanted' });
    await page.keyboard.press('Enter');
    await page.waitForURL(`/tenants/detail/?id=${wanted.id}`);
  });

  test('long names and ids filter, and a secret that looks like one opens Search', async () => {
    const { visitor, installation } = stage;
    const { api } = installation;
    const { page } = visitor;
    const { tenantId } = await api.createKey({ name: 'production-gateway-2027' });
    const secret = 'opensesame';
    await api.post(`/v1/keys/import?tenantId=${tenantId}`, [{ name: 'Handmade', key: secret }]);
    await visitor.open('/keys/');
    await visitor.fill({ 'Filter by name, id or hint': 'production-gateway-2027' });
    await page.waitForURL('/keys/?q=production-gateway-2027');
    await visitor.fill({ 'Filter by name, id or hint': secret });
    await visitor.dialog.getByRole('option', { name: 'Handmade' }).waitFor();
    expect(visitor.requested.filter((url) => url.includes(secret))).toEqual([]);

    const token = await api.create('/v1/access-tokens', { name: 'Sought', role: 'viewer' });
    await visitor.open('/audit/');
    await visitor.fill({ 'Filter by change, name or id': token.id });
    await page.waitForURL(`/audit/?q=${token.id}`);
  });

  test('pickers offer shared plans first, tell twins apart, and know present zones', async () => {
    const { visitor, installation } = stage;
    const { api } = installation;
    const { page } = visitor;
    await api.create('/v1/plans', { name: 'For everyone' });
    const twin = await api.create('/v1/tenants', { name: 'Twin' });
    await api.create('/v1/tenants', { name: 'Twin' });
    for (let count = 0; count < 50; count++) {
      await api.create('/v1/plans', { name: `Private ${count}`, tenantId: twin.id });
    }
    await visitor.open('/keys/');
    await page.getByLabel('Filter by tenant').click();
    await expectText(page.getByRole('option', { name: 'Twin' }).nth(1), twin.id);
    await page.getByRole('option', { name: 'Twin' }).nth(1).click();
    await page.getByRole('listbox').waitFor({ state: 'detached' });
    await visitor.pick('Filter by plan', 'For everyone');

    await visitor.open('/reports/');
    await expectText(page.getByLabel('Time zone'), /Asia\/Kolkata.*Europe\/Kyiv/);
  });
}
