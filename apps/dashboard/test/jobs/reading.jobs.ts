import { expectText } from '../browser';
import type { Scene } from '../jobs.spec';

export function readingJobs(scene: Scene) {
  test('is anyone in trouble?', async () => {
    const { visitor, customer } = scene;
    const { name } = customer.key;
    const rowOf = (card: string) => visitor.card(card).getByRole('row', { name });
    await expectText(rowOf('Keys most refused'), /Rate limited\s*3\s*25%/);
    await expectText(rowOf('Budgets nearest their end'), /8 of 10.*Resets/);
    await expectText(visitor.page.getByRole('main'), /past 80%/);
    await expectText(visitor.page.getByRole('main'), 'Bystander key');
    await scene.audit();
  });

  test('why was this customer refused?', async () => {
    const { visitor, customer } = scene;
    await visitor.goTo('Keys');
    await visitor.fill({ 'Filter by name, id or hint': customer.key.secret });
    await visitor.dialog.getByRole('option', { name: customer.key.name }).waitFor();
    await visitor.page.keyboard.press('Enter');

    const balances = visitor.card('Balances');
    await expectText(
      balances.getByLabel('rate of the key'),
      `From plan ${customer.plan.name}, version 1`,
    );
    await expectText(
      balances.getByLabel('monthly of the key'),
      /Set on the key.*8 of 10 used.*1 held/,
    );
    await expectText(balances.getByLabel('tokens of the tenant'), '800 of 100,000 tokens used');
    await expectText(visitor.card('Open holds'), '5,000 tokens');
    await expectText(visitor.card('Why calls were refused'), /Rate limited.*rate.*Version 1\s*3/);
    await expectText(visitor.page.getByLabel('Legend'), 'Edited');
    await visitor.button('Actions for tokens').waitFor();
    expect(visitor.requested.filter((url) => url.includes(customer.key.secret))).toEqual([]);
    await scene.audit();

    const chart = visitor.card('Traffic').getByRole('application');
    await chart.hover({ position: { x: 150, y: 80 } });
    await visitor
      .card('Traffic')
      .getByText(/\d\d:\d\d\s*Allowed/)
      .waitFor();
    await visitor.page.mouse.down();
    await chart.hover({ position: { x: 300, y: 80 } });
    await visitor.page.locator('.recharts-reference-area').nth(1).waitFor();
    await visitor.page.mouse.up();
    await visitor.page.waitForURL(/from=.*to=/);
    await expectText(visitor.card('Why calls were refused'), 'No refusals in this range');
  });

  test('what do I invoice?', async () => {
    const { visitor, customer } = scene;
    await visitor.goTo('Reports');
    await visitor.pick('Filter by tenant', customer.tenant.name);
    const usage = visitor.card('Usage');
    await expectText(usage, /00:00:00 GMT\+5:30 until/);
    await expectText(usage.getByRole('row', { name: customer.key.name }), /938800$/);
    await scene.audit();

    const { name, text } = await visitor.download(visitor.button('Download CSV'));
    expect(name).toMatch(/^weir-usage-first-customer-by-key-\d{4}-\d\d-01\.csv$/);
    const rows = text.trim().split('\n');
    expect(rows).toHaveLength(2);
    expect(rows[1]).toContain(customer.key.id);
    expect(rows[1]).toContain(customer.key.name);

    await visitor.press('Choose a range');
    await visitor.fill({ From: '2020-03-01T00:00', Until: '2020-04-01T00:00' });
    await visitor.confirm('Apply');
    await expectText(usage, /From Mar 1, 2020.*00:00:00 GMT\+5:30 until Apr 1, 2020.*No usage/);
  });

  test('what happens if I change this plan?', async () => {
    const { visitor, customer } = scene;
    await visitor.goTo('Plans');
    await visitor.page.getByRole('link', { name: customer.plan.name }).click();
    await visitor.card('Live bucket').getByLabel('Burst size').fill('3');
    await expectText(
      visitor.page.getByRole('group', { name: 'Rate limit rate' }),
      'Bursts of 4, then 1 an hour',
    );
    await visitor.press('Send 10');
    await expectText(visitor.card('Live bucket'), '4 allowed, 6 refused');
    await visitor.press('Simulate');
    await expectText(visitor.card('Simulate steady traffic'), /Allowed\s*4\s*Rate limited\s*196/);
    await scene.audit();

    await visitor.press('Preview and save');
    await expectText(visitor.dialog, 'Estimate');
    await expectText(visitor.dialog.getByRole('row', { name: customer.key.name }), /1238$/);
    await scene.audit();
    await visitor.confirm('Cancel');
    await visitor.press('Discard');
  });

  test('who did?', async () => {
    const { visitor, customer, installation } = scene;
    await installation.api.patch(`/v1/keys/${customer.key.id}`, { scopes: ['export'] }).expect(200);
    await visitor.goTo('Audit log');
    await visitor.page.getByRole('button', { name: 'Key updated' }).first().click();
    await expectText(visitor.dialog.getByRole('row', { name: 'scopes' }), /None.*export/s);
    await scene.audit();
    await visitor.confirm('Close');
  });
}
