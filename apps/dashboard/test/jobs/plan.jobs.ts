import { expectText } from '../browser';
import type { Scene } from '../jobs.spec';

export function planJobs(scene: Scene) {
  const path = () => `/v1/plans/${scene.customer.plan.id}`;
  const savedLimits = async () => (await scene.installation.api.get(path())).body.limits;

  test('saves a change as a shadow, enforces it, compares and rolls back', async () => {
    const { visitor, customer } = scene;
    await visitor.open(`/plans/detail/?id=${customer.plan.id}`);
    await visitor.fill({ Capacity: '4' });
    await visitor.press('Preview and save');
    await visitor.confirm('Save as shadow');
    expect(await savedLimits()).toMatchObject([
      { name: 'rate', capacity: 9, mode: 'enforce' },
      { name: 'rate-dry-run', capacity: 4, mode: 'shadow' },
    ]);

    await visitor.press('Enforce rate-dry-run');
    await visitor.confirm('Save and enforce');
    expect(await savedLimits()).toMatchObject([{ name: 'rate', capacity: 4, mode: 'enforce' }]);

    await expectText(visitor.card('Versions'), 'Version 3');
    await visitor.choose('Actions for version 1', 'Compare');
    await expectText(visitor.dialog, /Bursts of 9.*Bursts of 4/);
    await visitor.confirm('Close');
    await visitor.choose('Actions for version 1', 'Roll back to this');
    await visitor.confirm('Save and enforce');
    expect(await savedLimits()).toEqual(customer.plan.limits);
    await expectText(visitor.page.getByRole('group', { name: 'Rate limit rate' }), 'Bursts of 9');
  });

  test("does not overwrite another operator's change", async () => {
    const { visitor, customer, installation } = scene;
    await visitor.fill({ Capacity: '20' });
    await visitor.press('Preview and save');
    await expectText(visitor.dialog, 'Refused after');
    await installation.api
      .patch(path(), { limits: [{ ...customer.plan.limits[0], capacity: 30 }] })
      .expect(200);
    await visitor.refresh();

    await expectText(visitor.dialog, /Version 5 was saved.*Keep theirs: Bursts of 30/);
    expect(await savedLimits()).toMatchObject([{ capacity: 30 }]);

    await visitor.dialog.getByLabel('Keep mine').check();
    await visitor.confirm('Save and enforce');
    expect(await savedLimits()).toMatchObject([{ capacity: 20 }]);
  });
}
