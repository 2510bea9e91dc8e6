import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { expectText, PASSWORD } from '../browser';
import type { Scene } from '../jobs.spec';

export function accessJobs(scene: Scene) {
  test('creates an access token with filled-in snippets, and revokes it', async () => {
    const { visitor, installation, customer } = scene;
    const name = `${customer.tenant.name} gateway`;
    await visitor.goTo('Access tokens');
    await visitor.press('New access token');
    await visitor.fill({ Name: name });
    await visitor.confirm('Create token');
    const token = await visitor.copy('Copy the token');
    await visitor.press('Reveal');
    for (const tab of ['curl', 'SDK', 'nginx', 'Caddy', 'Traefik', 'Envoy']) {
      await visitor.dialog.getByRole('tab', { name: tab }).click();
      const snippet = await visitor.dialog
        .getByRole('tabpanel', { name: tab })
        .locator('pre')
        .textContent();
      expect(snippet).toContain(token);
      expect(snippet).toContain(new URL(installation.url).host);
      expect(snippet).not.toMatch(/YOUR_ACCESS_TOKEN|\b8080\b/);
    }
    await scene.audit();
    await visitor.confirm('Done');

    const check = () =>
      installation.api.as(token).post('/v1/check', { tenantId: customer.tenant.id });
    await check().expect(200);
    await visitor.choose(`Actions for ${name}`, 'Revoke');
    await visitor.confirm('Revoke token');
    await check().expect(401);
  });

  test('invites an operator, who is out as soon as they are removed', async () => {
    const { visitor, installation, customer } = scene;
    const name = `${customer.tenant.name} support`;
    await visitor.goTo('Operators');
    await visitor.press('Invite');
    await visitor.fill({ Name: name, Email: `${customer.tenant.id}@example.com` });
    await visitor.confirm('Create invitation');
    const link = await visitor.copy('Copy the link');
    await visitor.confirm('Done');
    await scene.audit();

    const guest = await installation.newVisitor();
    await guest.page.goto(link);
    await guest.fill({ Password: PASSWORD });
    await guest.press('Accept invitation');
    await guest.choose('Account', 'Change password');
    await guest.fill({ 'Current password': PASSWORD, 'New password': `${PASSWORD} again` });
    await guest.confirm('Change password');

    await visitor.choose(`Actions for ${name}`, 'Remove');
    await visitor.confirm('Remove operator');
    await guest.refresh();
    await guest.page.waitForURL('/sign-in/');
    await guest.page.context().close();
  });

  test('tell me before they run out', async () => {
    const { visitor } = scene;
    let secret = '';
    const verified: unknown[] = [];
    const receiver = http.createServer(async (request, response) => {
      verified.push(
        new Webhook(secret).verify(await text(request), request.headers as Record<string, string>),
      );
      response.end();
    });
    await once(receiver.listen(0, '127.0.0.1'), 'listening');

    try {
      await visitor.goTo('Webhooks');
      await visitor.press('New webhook');
      await visitor.fill({
        URL: `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/alerts`,
      });
      await visitor.confirm('Create webhook');
      secret = await visitor.copy('Copy the secret');
      await visitor.confirm('Done');
      await visitor.press('Send a test event');
      await expectText(visitor.card('Deliveries'), /delivered\s*HTTP 200/);
      expect(verified).not.toEqual([]);
      await scene.audit();
      await visitor.choose('More actions', 'Delete');
      await visitor.confirm('Delete webhook');
      await expectText(visitor.page.getByRole('main'), 'No webhooks yet');
    } finally {
      receiver.close();
    }
  });
}
