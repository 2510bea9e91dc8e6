import { bucket, budget, concurrency } from '@weir/testing/limits';
import { expectAccessible, expectText, type Visitor } from '../browser';
import type { Desk } from '../features.spec';
import type { Installation } from '../installation';

const USER = '<b>u&81</b>';
const MONEY = { meter: 'microUsd' };

export function labelCases(desk: Desk) {
  let installation: Installation;
  let visitor: Visitor;
  beforeAll(() => {
    ({ installation, visitor } = desk);
  });

  const read = async (path: string) => (await installation.api.get(path).expect(200)).body;
  const send = (...checks: object[]) =>
    installation.api.post('/v1/check/batch', { checks }).expect(200);

  test('a limit for each user is written in the editor, simulated and saved', async () => {
    const { page } = visitor;
    const plan = await installation.api.create('/v1/plans', { name: 'AI', limits: [budget(1)] });
    await visitor.open(`/plans/detail/?id=${plan.id}`);
    await page.getByText('Meter, labels, overflow and mode').click();
    await visitor.fill({ Meter: 'microUsd', 'Amount (USD)': '$2.50', 'For each': 'user' });
    await visitor.press('Only when: add a label');
    await visitor.fill({ 'Only when: name 1': 'model', 'Only when: value 1': 'large-*' });
    await visitor.press('Add an override');
    const override = page.getByRole('group', { name: 'Override 1' });
    await visitor.fill({ 'Override when: value 1': 'vip', 'Amount (USD)': '50' }, override);
    await expectText(
      page.getByRole('group', { name: 'Budget allowance' }),
      '$2.50 a month for each user, when model is large-*; $50 a month when user is vip',
    );

    await visitor.fill({ Until: '2099-03-15T12:00' }, override);
    await expectText(page.getByRole('group', { name: 'Budget allowance' }), /is vip, until .*15/);

    await visitor.fill({ Calls: '20', 'Label user': 'a, vip', 'Label model': 'large-2' });
    await visitor.press('Simulate');
    await expectText(visitor.card('Simulate steady traffic'), /Allowed 12.*Budget spent 8/);
    await expectAccessible(page);

    await visitor.press('Preview and save');
    await expectText(
      visitor.dialog,
      /no estimate for a change to allowance.*Save as shadow to count/,
    );
    await visitor.confirm('Save and enforce');
    expect((await read(`/v1/plans/${plan.id}`)).limits).toMatchObject([
      {
        amount: 2_500_000,
        per: ['user'],
        when: { model: ['large-*'] },
        overrides: [
          {
            when: { user: ['vip'] },
            amount: 50_000_000,
            until: expect.stringMatching(/^2099-03-1/),
          },
        ],
      },
    ]);
  });

  test('the editor takes ranges and inner stars, and says why a pattern cannot match', async () => {
    const { page } = visitor;
    const limits = [budget(1, 'month', { when: { path: 'a[*]b' }, unless: { ip: '10.*' } })];
    const plan = await installation.api.create('/v1/plans', { name: 'Shops', limits });
    await visitor.open(`/plans/detail/?id=${plan.id}`);
    const editor = page.getByRole('group', { name: 'Budget allowance' });
    await page.getByText('Meter, labels, overflow and mode').click();
    await visitor.fill({
      'Only when: value 1': '/shops/*/export, /a[*]b',
      'Unless: value 1': '2001:DB8:*',
    });
    await visitor.press('Preview and save');
    await expectText(editor, '2001:DB8:* can never match');

    await visitor.fill({ 'Unless: value 1': '2001:DB8::/32' });
    await visitor.press('Preview and save');
    await visitor.confirm('Save and enforce');
    expect((await read(`/v1/plans/${plan.id}`)).limits).toMatchObject([
      { when: { path: ['/shops/*/export', '/a[*]b'] }, unless: { ip: ['2001:db8::/32'] } },
    ]);
  });

  test('a refused user is found from the overview, topped up, reset and reported', async () => {
    const { page } = visitor;
    const limits = [budget(1000, 'month', { meter: 'tokens', per: ['user'] })];
    const { id: keyId } = await installation.api.createKey({ name: 'Chat', limits });
    const call = (user: string, tokens: number) => ({ keyId, labels: { user }, cost: { tokens } });
    await installation.api
      .post('/v1/reservations', { ...call(USER, 100), ttlMs: 600_000 })
      .expect(200);
    await send(call(USER, 700), call(USER, 350), call('other', 900), call('other', 200), {
      key: 'wrong',
    });

    await visitor.open('/');
    await expectText(
      visitor.card('Budgets nearest their end').getByRole('row'),
      /user other.*900 of 1K.*Refusing calls/,
    );
    await page.getByRole('link', { name: 'Refused calls' }).click();
    const log = page.getByRole('table', { name: 'Refused calls' });
    await expectText(log, /Unknown key.*No key has the secret/);
    await visitor.press(`user ${USER}`);
    await visitor.button('user other').waitFor({ state: 'detached' });
    await expectText(log, /200 left of 1,000 tokens · 700 used · 100 held.*350 tokens/);
    await expectAccessible(page);

    await log.getByRole('link', { name: 'Chat' }).click();
    await expectText(visitor.card('Balances'), '700 of 1,000 tokens used');
    await visitor.choose('Actions for allowance', 'Top up');
    await visitor.fill({ Amount: '500' });
    await visitor.confirm('Top up');
    await expectText(visitor.card('Balances'), '700 of 1,500 tokens used');
    await visitor.fill({ user: 'other' });
    await visitor.press('Look up');
    await expectText(visitor.card('Balances'), '900 of 1,000 tokens used');
    await visitor.choose('Actions for allowance', 'Reset');
    await visitor.confirm('Reset');
    await expectText(visitor.card('Balances'), /(?<!\d)0 of 1,000 tokens used/);

    await visitor.open(`/reports/?keyId=${keyId}&range=1h`);
    await page.getByLabel('Break down by').selectOption('By label user');
    await page.getByLabel('Order').selectOption('Most tokens first');
    await expectText(page.getByRole('figure'), `Cost in tokens by userother${USER}`);
    await page.getByLabel('Then by').selectOption('And by outcome');
    await expectText(
      page.getByRole('table', { name: 'Usage' }),
      /otherAllowed.*900.*81<\/b>Allowed.*700/,
    );
    await page.getByLabel('Last by').selectOption('And by key');
    await expectText(page.getByRole('table', { name: 'Usage' }), /otherAllowedChat.*900/);
  });

  test("a webhook is made for one team's channel", async () => {
    await visitor.open('/webhooks/');
    await visitor.press('New webhook');
    await visitor.dialog.getByLabel('Send as Slack messages').check();
    await visitor.press('Only when: add a label');
    await visitor.fill({
      URL: 'http://127.0.0.1:9/',
      'Only when: name 1': 'team',
      'Only when: value 1': 'search, ads',
    });
    await visitor.press('Create webhook');
    await expectText(visitor.dialog, 'Slack does not need it');
    expect((await read('/v1/webhooks')).items).toMatchObject([
      { format: 'slack', when: { team: ['search', 'ads'] } },
    ]);

    await visitor.page.goto(`/webhooks/detail/?id=${(await read('/v1/webhooks')).items[0].id}`);
    await visitor.press('More actions');
    await visitor.page.getByRole('menuitem', { name: 'Rotate secret' }).click();
    await visitor.press('Rotate');
    await expectText(visitor.dialog, 'The signing secret');
    await visitor.page.getByText('Old secret signs until').waitFor();
  });

  test('a chain is one sentence, and corrections say what they will do', async () => {
    const { page, dialog } = visitor;
    const limits = [
      budget(10e6, 'month', { ...MONEY, name: 'included', overflowTo: 'credit' }),
      budget(0, 'lifetime', { ...MONEY, name: 'credit', overflowTo: 'overage' }),
      budget(5e6, 'month', { ...MONEY, name: 'overage' }),
    ];
    const key = await installation.api.createKey({ limits });
    await visitor.open(`/keys/detail/?id=${key.id}`);
    const row = page.getByLabel('included of the key');
    await expectText(row, '$10 a month, then credit, then up to $5 more');
    const topUp = async (name: string, fields: Record<string, string>) => {
      await visitor.choose('Actions for included', `Top up ${name}`);
      await visitor.fill(fields);
    };

    await topUp('credit', { 'Amount (USD)': '12.34', Expires: '2099-01-01T01:00' });
    await visitor.confirm('Top up');
    await expectText(row, /\$0 of \$10 used.*credit\s*\$12\.34 left/);
    expect((await read(`/v1/keys/${key.id}/grants`)).items).toMatchObject([
      { amount: 12_340_000, expiresAt: '2099-01-01T00:00:00.000Z' },
    ]);

    await topUp('credit', { 'Amount (USD)': '-24.68' });
    const standing = 'nothing left, and a debt of $12.34.';
    await expectText(dialog, `There will be ${standing}`);
    await visitor.confirm('Take away');
    await expectText(page.locator('[aria-live]'), 'Took away $24.68: nothing left, and a debt');
    await expectText(row, '$12.34 in debt');
    await topUp('credit', { 'Amount (USD)': '20' });
    await expectText(dialog, `has ${standing}`);
    await expectText(dialog, 'The debt takes $12.34 of this. There will be $7.66 left.');
    const meanwhile = { limitName: 'credit', amount: -1e6, idempotencyKey: 'meanwhile' };
    await installation.api.post(`/v1/keys/${key.id}/grants`, meanwhile).expect(200);
    await expectText(dialog, 'The debt takes $13.34 of this. There will be $6.66 left.');
    await visitor.confirm('Cancel');

    await topUp('overage', { 'Amount (USD)': '0' });
    await visitor.press('Top up');
    await expectText(dialog, '0 would change nothing');
    await visitor.fill({ 'Amount (USD)': '-50' });
    await visitor.confirm('Take away');
    await expectText(row, '$50 taken away');
    await topUp('overage', { 'Amount (USD)': '20' });
    await expectText(
      dialog,
      'The debt takes all of this. There will be nothing left, and a debt of $25.',
    );
    await visitor.confirm('Cancel');
    await visitor.choose('Actions for included', 'Reset overage');
    await expectText(dialog, /would change nothing. The \$50 taken away stays/);
    expect(await visitor.button('Reset').isDisabled()).toBe(true);
    await visitor.confirm('Cancel');

    await installation.api.post(`/v1/keys/${key.id}/revoke`).expect(200);
    await visitor.refresh();
    await visitor.button('Actions for included').waitFor({ state: 'detached' });
  });

  test('the overview leads to the balance of a limit that also asks for another label', async () => {
    const limits = [
      budget(70, 'month', { per: ['user'], when: { model: 'large-*' } }),
      { ...concurrency(5), ...MONEY },
    ];
    const { id: keyId } = await installation.api.createKey({ name: 'Large', limits });
    await send({ keyId, labels: { user: 'a', model: 'large-2' }, cost: 70 });
    await visitor.open('/');
    await visitor.card('Budgets nearest their end').getByRole('link', { name: 'Large' }).click();
    const card = visitor.card('Balances');
    await expectText(card, '70 of 70 used');
    await expectText(card, /5 at once.*0 of 5 open/);
    await visitor.fill({ model: '' });
    await visitor.press('Look up');
    await expectText(card, 'allowance does not apply to such a call');
  });

  test("a key's labels are set in its dialog", async () => {
    const key = await installation.api.createKey();
    await visitor.open(`/keys/detail/?id=${key.id}`);
    await visitor.press('Edit');
    await visitor.dialog.getByText('Scopes, expiry, labels and metadata').click();
    await visitor.press('Labels: add a label');
    await visitor.fill({ 'Labels: name 1': 'team', 'Labels: value 1': 'search, EU' });
    await visitor.confirm('Save');
    await expectText(visitor.card('Details'), 'team search, EU');
  });

  test("an end user is erased from the tenant's page", async () => {
    const { id: keyId, tenantId } = await installation.api.createKey();
    await send({ keyId, labels: { user: USER } });
    await visitor.page.goto(`/tenants/detail/?id=${tenantId}`);
    await visitor.choose('More actions', 'Erase an end user');
    await visitor.fill({ 'Labels: value 1': USER });
    await visitor.confirm('Erase');
    const { groups } = await read(`/v1/usage?tenantId=${tenantId}&groupBy=label.user`);
    expect(groups).toMatchObject([{ id: expect.stringMatching(/^erased_/), allowed: 1 }]);
  });

  test("a trial on a tenant's plan says what it leaves out, and whom it would refuse", async () => {
    const { page, dialog } = visitor;
    const { api } = installation;
    const plan = await api.create('/v1/plans', {
      name: 'Org',
      limits: [budget(100), bucket(99, 1, 1000)],
    });
    const other = await api.create('/v1/plans', { name: 'Keys' });
    const key = await api.createKey({ name: 'Crawler', planId: other.id }, { planId: plan.id });
    await visitor.open(`/plans/detail/?id=${plan.id}`);
    await visitor.fill({ Amount: '5' });
    await visitor.press('Remove rate');
    await visitor.press('Preview and save');
    await expectText(dialog, 'rate is not removed or renamed, and stays enforced');
    await visitor.confirm('Save as shadow');

    await send(...Array(20).fill({ keyId: key.id }));
    await visitor.refresh();
    await expectText(page.getByRole('main'), 'would have refused 15 calls');
    await expectText(
      visitor.card('Traffic').getByRole('group', { name: 'Allowed', exact: true }),
      /^Allowed20/,
    );
    await visitor.press('See whom');
    await expectText(dialog, /Crawler.*15/);
    await dialog.getByRole('link', { name: 'See the calls' }).click();
    await expectText(page.getByRole('table', { name: 'Refused calls' }), 'Shadow: allowed');
    await visitor.open(`/reports/?keyId=${key.id}&groupBy=code`);
    await expectText(page.getByRole('table', { name: 'Usage' }), 'had a shadow been enforced0015');
  });
}
