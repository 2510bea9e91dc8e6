import { bucket, budget } from '@weir/testing/limits';
import { expectAccessible, expectText } from '../browser';
import type { Stage } from '../truthful.spec';

const RATE = bucket(10, 1, 1000);

export function editingCases(stage: Stage) {
  const read = async (path: string) => (await stage.installation.api.get(path)).body;

  test("two operators' edits of different limits are both kept", async () => {
    const { visitor, installation } = stage;
    const { api } = installation;
    const plan = await api.create('/v1/plans', { name: 'Team', limits: [RATE, budget(100)] });
    const path = `/v1/plans/${plan.id}`;
    await visitor.open(`/plans/detail/?id=${plan.id}`);
    await visitor.fill({ Capacity: '20' });
    await visitor.press('Preview and save');
    await api.patch(path, { name: 'Teams', limits: [RATE, budget(500)] }).expect(200);
    await visitor.confirm('Save and enforce');
    expect(await read(path)).toMatchObject({
      name: 'Teams',
      limits: [{ capacity: 20 }, { amount: 500 }],
    });
  });

  test('a plan that was saved is told as saved, though the answer was lost', async () => {
    const { visitor, installation } = stage;
    const plan = await installation.api.create('/v1/plans', { name: 'Lossy', limits: [RATE] });
    // Loaded anew, so that no earlier toast is left.
    await visitor.page.goto(`/plans/detail/?id=${plan.id}`);
    await visitor.page.route(`**/v1/plans/${plan.id}`, async (route) => {
      if (route.request().method() !== 'PATCH') return route.continue();
      await route.fetch();
      await route.abort();
    });
    await visitor.fill({ Capacity: '20' });
    await visitor.press('Preview and save');
    await visitor.confirm('Save as shadow');
    await visitor.page.getByText('Plan saved').waitFor();
    expect(await read(`/v1/plans/${plan.id}`)).toMatchObject({ version: 2 });
  });

  test("a key's dialog asks only about the field that both changed", async () => {
    const { visitor, installation } = stage;
    const key = await installation.api.createKey({ limits: [RATE] });
    const path = `/v1/keys/${key.id}`;
    await visitor.open(`/keys/detail/?id=${key.id}`);
    await visitor.press('Edit');
    await visitor.fill({ Name: 'Mine', Capacity: '20' });
    await installation.api.patch(path, { name: 'Theirs', metadata: { seats: 3 } }).expect(200);
    await visitor.press('Save');
    await visitor.dialog.getByLabel('Keep theirs: Theirs').check();
    expect(await visitor.dialog.getByRole('radio').count()).toBe(2);
    await expectAccessible(visitor.page);
    await visitor.confirm('Save');
    expect(await read(path)).toMatchObject({
      name: 'Theirs',
      metadata: { seats: 3 },
      limits: [{ capacity: 20 }],
    });
  });

  test.each(['tenant', 'plan'])(
    "a %s's allowed scopes ask before they replace another's",
    async (kind) => {
      const { visitor, installation } = stage;
      const { api } = installation;
      const { id } = await api.create(`/v1/${kind}s`, { name: 'Scoped', allowedScopes: ['read'] });
      const path = `/v1/${kind}s/${id}`;
      await visitor.open(`/${kind}s/detail/?id=${id}`);
      await visitor.choose('More actions', 'Allowed scopes');
      await visitor.dialog.getByLabel('Allow only some scopes').uncheck();
      await api.patch(path, { allowedScopes: ['read', 'export'] }).expect(200);
      await visitor.press('Save');
      await expectText(visitor.dialog, 'Keep theirs: read, export');
      expect(await read(path)).toMatchObject({ allowedScopes: ['read', 'export'] });
      await visitor.dialog.getByLabel('Keep mine: No list').check();
      await visitor.confirm('Save');
      expect(await read(path)).not.toHaveProperty('allowedScopes');
    },
  );

  test('an edit that drops a balance says how much, and waits for consent', async () => {
    const { visitor, installation } = stage;
    const { api } = installation;
    const credit = budget(0, 'lifetime', { name: 'credit' });
    const plan = await api.create('/v1/plans', { name: 'Prepaid', limits: [credit] });
    const tenant = await api.create('/v1/tenants', { name: 'Payer', planId: plan.id });
    const path = `/v1/tenants/${tenant.id}`;
    await api.post(`${path}/grants`, { limitName: 'credit', amount: 4100, idempotencyKey: 'a' });

    await visitor.open(`/plans/detail/?id=${plan.id}`);
    await visitor.fill({ 'Limit name': 'wallet' });
    await visitor.press('Preview and save');
    await expectText(visitor.dialog, /1 tenant\.credit: prepaid credit can no longer be spent/);

    await visitor.open(`/tenants/detail/?id=${tenant.id}`);
    await visitor.press('Edit');
    await visitor.pick('Plan', 'No plan');
    await expectText(visitor.dialog, 'credit: 4,100 of prepaid credit can no longer be spent');
    await visitor.press('Save');
    await visitor.dialog.getByLabel('Put the balance of credit out of use').check();
    expect(await read(path)).toMatchObject({ planId: plan.id });
    await visitor.confirm('Save');
    expect(await read(path)).toMatchObject({ planId: null });
  });

  test('a plan or tenant that a file has says so', async () => {
    const { api } = stage.installation;
    const { page, open } = stage.visitor;
    const entries = [{ externalId: 'from-a-file', name: 'From a file' }];
    await api.post('/v1/apply', { name: 'pricing', plans: entries, tenants: entries }).expect(200);
    for (const list of ['plans', 'tenants']) {
      const [{ id }] = (await api.get(`/v1/${list}?externalId=from-a-file`)).body.items;
      await open(`/${list}/detail/?id=${id}`);
      await page.getByText('Managed by the file pricing.').waitFor();
    }
  });
}
