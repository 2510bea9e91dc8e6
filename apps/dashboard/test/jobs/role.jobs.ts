import { expectAccessible, expectText } from '../browser';
import type { Scene } from '../jobs.spec';

/** Only what a role sees or sends differently from the platform's admin, who has done each job. */
export function roleJobs(scene: Scene) {
  test("a tenant's admin sees and changes only its own, in the dark theme", async () => {
    const { api, addCustomer, signIn } = scene.installation;
    const { tenant, plan, key } = await addCustomer('Second customer');
    const tenantId = tenant.id;
    const visitor = await signIn({ name: 'Tenant admin', role: 'admin', tenantId });
    const { page } = visitor;
    await page.emulateMedia({ colorScheme: 'dark' });
    await expectText(visitor.card('Keys most refused'), key.name);
    await expectText(visitor.card('Budgets nearest their end'), key.name);
    expect(await page.getByRole('main').textContent()).not.toContain('Bystander');
    await expectAccessible(page);

    await visitor.goTo('Reports');
    await expectText(visitor.card('Usage'), /GMT\+5:30 until.*Second customer key/);
    expect(await page.getByLabel('Filter by tenant').count()).toBe(0);

    await visitor.open(`/keys/detail/?id=${key.id}`);
    await visitor.button('Actions for monthly').waitFor();
    expect(await visitor.button('Rotate').count()).toBe(1);
    expect(await visitor.button('Actions for tokens').count()).toBe(0);
    await expectAccessible(page);

    await visitor.open(`/plans/detail/?id=${plan.id}`);
    await visitor.fill({ Capacity: '4' });
    await expectAccessible(page);
    await visitor.press('Preview and save');
    await expectAccessible(page);
    await visitor.confirm('Save and enforce');
    expect((await api.get(`/v1/plans/${plan.id}`)).body.limits).toMatchObject([{ capacity: 4 }]);

    // None of these forms asks for the tenant.
    const creations = [
      ['keys', 'New key', { Name: 'Own' }, 'Create key'],
      ['access-tokens', 'New access token', { Name: 'Own' }, 'Create token'],
      ['operators', 'Invite', { Name: 'Own', Email: 'own@example.com' }, 'Create invitation'],
      ['webhooks', 'New webhook', { URL: 'http://127.0.0.1:1/Own' }, 'Create webhook'],
    ] as const;
    for (const [list, button, fields, submit] of creations) {
      await visitor.open(`/${list}/`);
      await visitor.press(button);
      await visitor.fill(fields);
      await visitor.confirm(submit);
      expect((await api.get(`/v1/${list}?q=Own`)).body.items).toMatchObject([{ tenantId }]);
    }
    expect(visitor.takeErrors()).toEqual([]);
    await page.context().close();
  });

  test('a viewer reads and previews, and is offered no change', async () => {
    const { tenant, plan, key } = await scene.installation.addCustomer('Third customer');
    const viewer = { name: 'Viewer', role: 'viewer' };
    const visitor = await scene.installation.signIn(viewer, `/keys/detail/?id=${key.id}`);
    const offers = (name: RegExp) => visitor.page.getByRole('button', { name }).count();
    await expectText(visitor.card('Balances'), '8 of 10 used');
    expect(await offers(/^(Rotate|Edit|Actions for)/)).toBe(0);

    await visitor.open(`/tenants/detail/?id=${tenant.id}`);
    await expectText(visitor.card('Statements'), '800 tokens');

    await visitor.open(`/plans/detail/?id=${plan.id}`);
    await visitor.fill({ Capacity: '4' });
    await visitor.press('Preview');
    await expectText(visitor.dialog.getByRole('row', { name: key.name }), /1238$/);
    expect(await offers(/^Save/)).toBe(0);
    await visitor.confirm('Done');
    await visitor.press('Discard');

    for (const section of ['Operators', 'Access tokens', 'Webhooks', 'Keys']) {
      await visitor.goTo(section);
      expect(await offers(/^(Invite|New )/)).toBe(0);
    }
    expect(visitor.takeErrors()).toEqual([]);
    await visitor.page.context().close();
  });
}
