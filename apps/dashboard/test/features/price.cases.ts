import { expectAccessible, expectOnlyRefusals, expectText, type Visitor } from '../browser';
import type { Desk } from '../features.spec';
import type { Installation } from '../installation';

export function priceCases(desk: Desk) {
  let installation: Installation;
  let visitor: Visitor;
  let path: string;
  let tenantId: string;
  beforeAll(() => {
    ({ installation, visitor } = desk);
  });

  const saved = async () => (await installation.api.get(path)).body.prices;
  const send = (route: string, model: string) =>
    installation.api.post(`/v1/${route}`, {
      tenantId,
      labels: { model },
      cost: { inputTokens: 1000 },
    });

  test('are made, given to a tenant, and completed from what went unpriced', async () => {
    const { page } = visitor;
    await visitor.goTo('Prices');
    await visitor.press('New price list');
    await visitor.fill({ Name: 'Models' });
    await visitor.confirm('Create price list');
    await visitor.press('Add a price');
    await visitor.fill({
      'For calls whose: name 1': 'model',
      'For calls whose: value 1': 'large-*',
      'Rates: name 1': 'inputTokens',
      'Rates: value 1': '-3',
    });
    await visitor.press('Save price');
    await expectText(visitor.dialog.getByRole('group', { name: 'Rates' }), 'Must not be negative');
    await visitor.fill({ 'Rates: value 1': '3' });
    await expectAccessible(page);
    await visitor.confirm('Save price');
    const listUrl = page.url();
    path = `/v1/price-lists/${new URL(listUrl).searchParams.get('id')}`;

    tenantId = (await installation.api.create('/v1/tenants', { name: 'Acme' })).id;
    await visitor.open(`/tenants/detail/?id=${tenantId}`);
    await visitor.choose('More actions', 'Price list');
    await visitor.dialog
      .getByLabel('Price list', { exact: true })
      .selectOption('Models, in microUsd');
    await visitor.confirm('Save');
    await send('check', 'small-1').expect(403);
    await send('charges', 'small-1').expect(200);
    await visitor.refresh();
    await expectText(visitor.card('Statements'), '1 charge lacked a price');

    await visitor.card('Details').getByRole('link', { name: 'Models' }).click();
    await expectText(visitor.card('Unpriced calls'), /small-1No rate for inputTokens11/);
    await visitor.press('Price it');
    await visitor.fill({ 'Rates: value 1': '0.15' });
    await visitor.confirm('Save price');
    await expectText(visitor.card('Unpriced calls'), 'Priced now');
    expect((await send('check', 'small-1')).body.priced.amount).toBe(150);

    await visitor.fill({ 'Labels: value 1': 'small-1', 'Uses: value 1': '3' });
    await expectText(visitor.card('Sample call'), '$0.000001By price 2');
    await expectAccessible(page);
  });

  test("are edited among thousands, without undoing another operator's change", async () => {
    const edit = (prices: object[]) => installation.api.patch(path, { prices }).expect(200);
    const priceOf = (model: string, inputTokens: string) => ({
      when: { model: [model] },
      rates: { inputTokens },
    });
    const many = Array.from({ length: 3000 }, (_, row) => priceOf(`m-${row}`, '1'));
    await edit([...many, priceOf('large-*', '3')]);
    await visitor.page.getByLabel('Filter by label or meter').fill('M-2999');
    await visitor.choose('Actions for price 3000', 'Edit');
    await visitor.fill({ 'Rates: value 1': '2', 'For calls whose: value 1': 'm-7' });
    await edit([...many.slice(1), priceOf('large-*', '4')]);
    await visitor.press('Save price');
    await expectText(
      visitor.dialog,
      'Can never apply, as price 7 is for the same calls from the same time',
    );
    expectOnlyRefusals(visitor, 400);
    await visitor.fill({ 'For calls whose: value 1': 'm-2999' });
    await visitor.confirm('Save price');
    expect((await saved()).slice(2998)).toEqual([priceOf('m-2999', '2'), priceOf('large-*', '4')]);

    await visitor.press('Add a price');
    await visitor.fill({ 'For calls whose: value 1': 'large-9', 'Rates: value 1': '9' });
    await visitor.confirm('Save price');
    expect((await saved()).slice(2999)).toEqual([priceOf('large-9', '9'), priceOf('large-*', '4')]);

    await visitor.choose('Actions for price 2999', 'Edit');
    await visitor.fill({ 'Rates: value 1': '5' });
    await edit([priceOf('m-2999', '6')]);
    await visitor.press('Save price');
    await expectText(visitor.dialog, 'Someone has changed or removed this price');
    expect(await saved()).toEqual([priceOf('m-2999', '6')]);
  });
}
