import { expectOnlyRefusals, expectText } from '../browser';
import type { Scene } from '../jobs.spec';

export function keyJobs(scene: Scene) {
  const codeOf = async (key: string) =>
    (await scene.installation.api.post('/v1/check', { key, cost: 0 })).body.code;

  test('tops up, resets, rotates, disables and revokes a key', async () => {
    const { visitor, customer } = scene;
    await visitor.open(`/keys/detail/?id=${customer.key.id}`);
    const monthly = visitor.page.getByLabel('monthly of the key');
    await visitor.choose('Actions for monthly', 'Top up');
    await visitor.fill({ Amount: '1,000' });
    await visitor.confirm('Top up');
    await expectText(monthly, /8 of 1,010 used.*1,000 topped up/);
    await visitor.choose('Actions for monthly', 'Reset');
    await visitor.confirm('Reset');
    await expectText(monthly, /month.*0 of [\d,]+ used/);

    await visitor.press('Rotate');
    await visitor.dialog.getByLabel('The old secret stops working').selectOption('At once');
    await visitor.confirm('Rotate');
    const secret = await visitor.copy('Copy the secret');
    await visitor.confirm('Done');
    expect(await codeOf(customer.key.secret)).not.toBe('ok');
    expect(await codeOf(secret)).toBe('ok');

    await visitor.choose('More actions', 'Disable');
    await visitor.confirm('Disable key');
    expect(await codeOf(secret)).toBe('key_disabled');
    await visitor.choose('More actions', 'Revoke');
    await expectText(visitor.dialog, customer.tenant.name);
    await visitor.confirm('Revoke key');
    expect(await codeOf(secret)).toBe('key_revoked');
  });

  test("imports keys from the tenant's page, and names a bad row", async () => {
    const { visitor, customer } = scene;
    const secret = `legacy-${customer.tenant.id}`;
    const upload = (text: string) =>
      visitor.dialog.getByLabel('File').setInputFiles({
        name: 'keys.csv',
        mimeType: 'application/vnd.ms-excel',
        buffer: Buffer.from(text),
      });
    await visitor
      .card('Details')
      .getByRole('link', { name: customer.tenant.name, exact: true })
      .click();
    await visitor.card('Keys').waitFor();
    await visitor.choose('More actions', 'Import keys');

    await upload('name,sha256\nBroken,xyz\n');
    await visitor.press('Check the file');
    await expectText(visitor.dialog.getByRole('alert'), /2/);
    expectOnlyRefusals(visitor, 400);

    await upload(`\ufeffName;Key;Notes\r\nLegacy;${secret};Old\r\n`);
    await visitor.press('Check the file');
    await expectText(visitor.dialog, '1 new key, 0 already known');
    await expectText(visitor.dialog, 'Columns not read: Notes');
    expect(await codeOf(secret)).toBe('key_unknown');
    await visitor.confirm('Import 1 key');
    await expectText(visitor.card('Keys'), 'Legacy');
    expect(await codeOf(secret)).toBe('ok');
  });
}
