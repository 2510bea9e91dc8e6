import { until } from '@weir/testing/until';
import { mkdtempSync, utimesSync, writeFileSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expectText } from '../browser';
import type { Stage } from '../truthful.spec';

export function formCases(stage: Stage) {
  test('submitting twice at once makes one key, and a double click rotates once', async () => {
    const { visitor, installation } = stage;
    const { api } = installation;
    const tenant = await api.create('/v1/tenants', { name: 'Hasty' });
    const keys = async () => (await api.get(`/v1/keys?tenantId=${tenant.id}`)).body.items;
    await visitor.open(`/keys/?tenantId=${tenant.id}`);
    await visitor.press('New key');
    await visitor.fill({ Name: 'Once' });
    await visitor.dialog.locator('form').evaluate((form: HTMLFormElement) => {
      form.requestSubmit();
      form.requestSubmit();
    });
    const secret = await visitor.copy('Copy the secret');
    await visitor.confirm('Done');
    expect(await keys()).toHaveLength(1);

    await visitor.press('Rotate');
    await visitor.dialog.getByLabel('The old secret stops working').selectOption('In 7 days');
    await visitor.dialog.getByRole('button', { name: 'Rotate' }).dblclick();
    await visitor.copy('Copy the secret');
    await visitor.confirm('Done');
    expect(await keys()).toMatchObject([{ version: 2 }]);
    await api.post('/v1/check', { key: secret }).expect(200);

    await visitor.press('Rotate');
    await expectText(visitor.dialog, /1 earlier secret.*stops sooner, in 24 hours/);
    await visitor.confirm('Cancel');
  });

  test('Esc, Back and links ask before they discard what was typed', async () => {
    const { visitor } = stage;
    const { page, questions } = visitor;
    const back = () => page.evaluate(() => history.back());
    await visitor.goTo('Plans');
    await visitor.goTo('Tenants');
    await visitor.press('New tenant');
    await back();
    await visitor.dialog.waitFor({ state: 'detached' });
    expect(questions.asked).toEqual([]);

    questions.agrees = false;
    await page.getByRole('link', { name: 'New plan' }).click();
    await visitor.fill({ Name: 'Half done' });
    await page.getByRole('navigation').getByRole('link', { name: 'Keys' }).click();
    await back();
    await until(() => questions.asked.length === 2);
    expect(await page.getByLabel('Name', { exact: true }).inputValue()).toBe('Half done');
    questions.agrees = true;
    await visitor.goTo('Tenants');

    questions.agrees = false;
    await visitor.press('New tenant');
    await visitor.fill({ Name: 'Half done' });
    await page.keyboard.press('Escape');
    expect(questions.asked).toHaveLength(4);
    expect(await visitor.dialog.getByLabel('Name', { exact: true }).inputValue()).toBe('Half done');
    await visitor.confirm('Cancel');
  });

  test('an error is told once, at its field, and a long number is not changed', async () => {
    const { visitor } = stage;
    await visitor.open('/tenants/');
    await visitor.press('New tenant');
    await visitor.dialog.getByText('External id, outages and metadata').click();
    await visitor.fill({ Name: ' ', Metadata: '{"userId": 1234567890123456789}' });
    await visitor.press('Create tenant');
    await expectText(visitor.dialog, 'too many digits');
    await visitor.fill({ Metadata: '' });
    await visitor.press('Create tenant');
    await expectText(visitor.dialog, 'Must not be blank');
    expect((await visitor.dialog.textContent())!.match(/Must not be blank/g)).toHaveLength(1);
    await visitor.confirm('Cancel');
  });

  test('a file that is mended after its check can be chosen again', async () => {
    const { visitor, installation } = stage;
    const tenant = await installation.api.create('/v1/tenants', { name: 'Importer' });
    const folder = mkdtempSync(path.join(process.env.TEST_SCRATCH_DIR ?? os.tmpdir(), 'import-'));
    const file = path.join(folder, 'keys.csv');
    writeFileSync(file, 'name,sha256\nFirst,xyz\nSecond,xyz\n');
    utimesSync(file, 1e9, 1e9);
    await visitor.open(`/keys/?tenantId=${tenant.id}`);
    await visitor.press('Import');
    await visitor.dialog.getByLabel('File').setInputFiles(file);
    await visitor.press('Check the file');
    await expectText(visitor.dialog.getByRole('alert').getByRole('listitem').nth(1), /^Row 3/);

    writeFileSync(file, `name,sha256\nFirst,${'ab'.repeat(32)}\n`);
    await visitor.press('Check the file');
    await expectText(visitor.dialog, 'Choose it again');
    await visitor.dialog.getByLabel('File').setInputFiles(file);
    await visitor.press('Check the file');
    await visitor.confirm('Import 1 key');
  });

  test('a bulk action reaches the rows of pages that are not shown, and no others', async () => {
    const { visitor, installation } = stage;
    const { api } = installation;
    const bystander = await api.createKey();
    const { id } = await api.create('/v1/tenants', { name: 'Crowded' });
    const rows = Array.from({ length: 12 }, (_, n) => ({ name: `Key ${n}`, key: `${id}-${n}` }));
    await api.post(`/v1/keys/import?tenantId=${id}`, rows).expect(200);
    await visitor.open(`/tenants/detail/?id=${id}`);
    await visitor.page.getByLabel('Select all').check();
    await visitor.press('Select all that match');
    await visitor.press('Disable');
    await visitor.confirm('Disable 12 keys');
    expect((await api.get(`/v1/keys?tenantId=${id}&status=disabled`)).body.items).toHaveLength(12);

    await visitor.choose('More actions', 'Delete');
    await visitor.dialog.getByLabel('Revoke all its keys').check();
    await visitor.confirm('Delete tenant');
    await api.get(`/v1/tenants/${id}`).expect(404);
    await api.post('/v1/check', { key: bystander.secret }).expect(200);
  });
}
