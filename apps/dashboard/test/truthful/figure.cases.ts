import { MAX_AMOUNT } from '@weir/contracts';
import { budget } from '@weir/testing/limits';
import { expectAccessible, expectText } from '../browser';
import type { Stage } from '../truthful.spec';

export function figureCases(stage: Stage) {
  test("a report is exact, shows every meter, and never shows another tenant's", async () => {
    const { visitor, installation } = stage;
    const { api } = installation;
    const key = await api.createKey({}, { name: 'Vast' });
    await api.create('/v1/tenants', { name: 'Idle' });
    for (let count = 0; count < 11; count++) {
      const cost = { bytes: MAX_AMOUNT, tokens: 1 };
      await api.post('/v1/charges', { keyId: key.id, cost }).expect(200);
    }
    await visitor.open(`/reports/?tenantId=${key.tenantId}`);
    await expectText(visitor.card('Usage'), '10,999,999,999,999,989');
    await expectText(visitor.page.getByRole('group', { name: 'Cost in tokens' }), '11');

    await visitor.page.route('**/v1/usage?*', () => {});
    await visitor.pick('Filter by tenant', 'Idle');
    await expectText(visitor.page.getByLabel('Filter by tenant'), 'Idle');
    expect(await visitor.page.getByRole('main').textContent()).not.toMatch(/Cost in|10,999/);
  });

  test('the label of a range is what its figures cover', async () => {
    const { page, open } = stage.visitor;
    const label = page.getByLabel('Time range').locator('option:checked');
    const day = new Date(Date.now() - 3 * 86_400_000).toISOString().slice(0, 10);
    await open(`/?from=${day}T02:00:00Z&to=${day}T02:03:00Z`);
    await expectText(page.getByRole('main'), 'The range was widened');
    expect(await label.textContent()).toMatch(/:00 – .*:15$/);

    await open('/?range=foo');
    await expectText(page.getByRole('main'), 'By minute');
    expect(await label.textContent()).toBe('Last 15 minutes');
  });

  test('a budget that refuses calls says so, and what it has left', async () => {
    const { visitor, installation } = stage;
    const key = await installation.api.createKey({ limits: [budget(1_000_000)] });
    await installation.api.post('/v1/check', { keyId: key.id, cost: 999_990 }).expect(200);
    await installation.api.post('/v1/check', { keyId: key.id, cost: 35 });
    await visitor.open(`/?tenantId=${key.tenantId}`);
    await expectText(
      visitor.card('Budgets nearest their end'),
      '999,990 of 1,000,000Refusing calls, with 10 left',
    );
    await visitor.card('Keys most refused').getByRole('link', { name: 'See all' }).click();
    expect(await visitor.page.getByLabel('Order').inputValue()).toBe('rejected');
  });

  test('a phone shows every column, and a finger zooms without changing the zone', async () => {
    const { visitor, installation } = stage;
    const { tenant } = await installation.addCustomer('Mobile');
    const { page, open } = await installation.newVisitor({
      storageState: await visitor.page.context().storageState(),
      viewport: { width: 375, height: 800 },
      hasTouch: true,
    });
    await page.goto(`/audit/?tenantId=${tenant.id}`);
    await expectText(page.getByRole('table'), /TenantMobileBy.*When.*\d{4}/);
    await expectAccessible(page);

    await open(`/reports/?tenantId=${tenant.id}&range=previous`);
    await page.getByText('By day, Asia/Kolkata').waitFor();
    const { x, y } = (await page.getByRole('application').boundingBox())!;
    const finger = await page.context().newCDPSession(page);
    const touch = (type, ...offsets: number[]) =>
      finger.send('Input.dispatchTouchEvent', {
        type,
        touchPoints: offsets.map((offset) => ({ x: x + offset, y: y + 30 })),
      });
    await touch('touchStart', 100);
    for (const offset of [130, 160, 200]) await touch('touchMove', offset);
    await touch('touchEnd');
    await page.waitForURL(/from=.*to=/);
    expect(await page.getByLabel('Time zone').inputValue()).toBe('Asia/Kolkata');
    await page.context().close();
  });
}
