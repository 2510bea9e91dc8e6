import { bucket } from '@weir/testing/limits';
import { expectAccessible, expectText, PASSWORD } from '../browser';
import type { Stage } from '../truthful.spec';

export function actionCases(stage: Stage) {
  test('a slow save holds its dialog, and a lost answer makes no twin', async () => {
    const { visitor, installation } = stage;
    const { page, dialog } = visitor;
    const { id } = await installation.api.create('/v1/tenants', { name: 'Patient' });
    await visitor.open(`/keys/?tenantId=${id}`);
    await visitor.press('New key');
    await expectText(dialog, 'Patient');
    await visitor.fill({ Name: 'Only one' });
    let loseAnswer: () => void;
    const lost = new Promise<void>((resolve) => (loseAnswer = resolve));
    await page.route(
      '**/v1/keys',
      (route) => Promise.all([route.fetch(), lost]).then(() => route.abort()),
      { times: 1 },
    );
    await visitor.press('Create key');
    await expectText(dialog, 'Saving…');
    await page.keyboard.press('Escape');
    expect(await visitor.button('Cancel').isDisabled()).toBe(true);
    loseAnswer();
    await expectText(dialog, 'it is not made twice');

    await visitor.fill({ Name: 'Another' });
    await visitor.press('Create key');
    await expectText(dialog, 'Your earlier attempt was saved after all');
    await visitor.fill({ Name: 'Only one' });
    await visitor.press('Create key');
    const secret = await visitor.copy('Copy the secret');
    await visitor.confirm('Done');
    await installation.api.post('/v1/check', { key: secret }).expect(200);
    expect((await installation.api.get(`/v1/keys?tenantId=${id}`)).body.items).toHaveLength(1);

    await installation.api.delete(`/v1/tenants/${id}?revokeKeys=true`).expect(204);
    await visitor.open('/tenants/?status=deleted');
    await page.getByRole('link', { name: 'Patient' }).click();
    await expectText(visitor.card('Statements'), '1 permit');
  });

  test('a draft outlives its session, and an edit keeps what another saved', async () => {
    const { api, signIn } = stage.installation;
    const fields = { url: 'http://127.0.0.1:1/', events: ['price.missing'] };
    const path = `/v1/webhooks/${(await api.create('/v1/webhooks', fields)).id}`;
    const detail = path.replace('/v1/webhooks/', '/webhooks/detail/?id=');
    const editor = await signIn({ name: 'Editor', role: 'admin' }, detail);
    const { page } = editor;
    await editor.press('Edit');
    await editor.fill({ Description: 'Mine' });
    await page.context().clearCookies();
    await editor.press('Save');
    const signingIn = page.getByRole('dialog', { name: 'Your session has ended' });
    await editor.fill({ Password: PASSWORD }, signingIn);
    await expectAccessible(page);
    await page.keyboard.press('Enter');
    await signingIn.waitFor({ state: 'detached' });

    await api.patch(path, { description: 'Theirs', events: ['key.deleted'] }).expect(200);
    await editor.press('Save');
    await editor.dialog.getByLabel('Keep mine').check();
    await editor.confirm('Save');
    expect((await api.get(path)).body).toMatchObject({
      description: 'Mine',
      events: ['key.deleted'],
    });

    await editor.choose('More actions', 'Disable');
    await expectText(editor.dialog, /never sent.*It will miss: Key deleted/);
    await editor.confirm('Disable webhook');
    await page.context().close();
  });

  test('rolling back restores a name, and offers no save of nothing', async () => {
    const { visitor, installation } = stage;
    const { api } = installation;
    const { id } = await api.create('/v1/plans', { name: 'Old', limits: [bucket(1, 1, 1000)] });
    await api.patch(`/v1/plans/${id}`, { name: 'New' }).expect(200);
    await visitor.open(`/plans/detail/?id=${id}`);
    await visitor.choose('Actions for version 1', 'Roll back to this');
    await visitor.confirm('Save');
    expect((await api.get(`/v1/plans/${id}`)).body).toMatchObject({ name: 'Old', version: 3 });
    await visitor.page.getByRole('heading', { level: 1, name: 'Old' }).waitFor();
    await visitor.choose('Actions for version 1', 'Roll back to this');
    await expectText(visitor.dialog, 'nothing to save');
    await visitor.confirm('Cancel');
  });
}
