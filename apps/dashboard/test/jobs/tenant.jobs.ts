import { expectOnlyRefusals, expectText } from '../browser';
import type { Scene } from '../jobs.spec';

/** What only an admin of the whole platform can do. */
export function tenantJobs(scene: Scene) {
  test('edits a key and its tenant without disturbing other fields, then deletes both', async () => {
    const { visitor, installation } = scene;
    const { api } = installation;
    const untouched = {
      scopes: ['read,write'],
      expiresAt: '2099-01-01T10:20:30.400Z',
      metadata: { seats: 3 },
      limits: [{ name: 'rate', kind: 'bucket', capacity: 5000, refill: 20, intervalMs: 10_000 }],
    };
    const key = await api.createKey(untouched, { name: 'Leaver', timeZone: 'Asia/Kolkata' });
    const [keyPath, tenantPath] = [`/v1/keys/${key.id}`, `/v1/tenants/${key.tenantId}`];

    await visitor.open(`/tenants/detail/?id=${key.tenantId}`);
    await visitor.press('Edit');
    await visitor.fill({ 'Billing day': '15' });
    await visitor.confirm('Save');
    expect((await api.get(tenantPath)).body).toMatchObject({
      billingDay: 15,
      timeZone: 'Asia/Kolkata',
    });
    await visitor.choose('More actions', 'Delete');
    await visitor.press('Delete tenant');
    await expectText(visitor.dialog.getByRole('alert'), '1 left');
    expectOnlyRefusals(visitor, 409);
    await visitor.confirm('Cancel');

    await visitor.card('Keys').getByRole('link', { name: 'Key', exact: true }).click();
    await visitor.button('Rotate').waitFor();
    await visitor.press('Edit');
    await visitor.fill({ Name: 'Renamed' });
    await visitor.confirm('Save');
    expect((await api.get(keyPath)).body).toMatchObject({ ...untouched, name: 'Renamed' });

    await visitor.choose('More actions', 'Delete');
    await visitor.confirm('Delete key');
    await visitor.page.waitForURL('/keys/');
    await visitor.open(`/tenants/detail/?id=${key.tenantId}`);
    await visitor.choose('More actions', 'Delete');
    await visitor.confirm('Delete tenant');
    await visitor.page.waitForURL('/tenants/');
    await api.get(tenantPath).expect(404);
    // A live figure may be read once more between a deletion and leaving its page.
    expect(visitor.takeErrors().filter((error) => !error.includes('status of 404'))).toEqual([]);
  });
}
