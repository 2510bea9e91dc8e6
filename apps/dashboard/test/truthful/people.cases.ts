import { bucket, budget } from '@weir/testing/limits';
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { expectAccessible, expectText, PASSWORD } from '../browser';
import type { Stage } from '../truthful.spec';

export function peopleCases(stage: Stage) {
  test('open pages follow what others change', async () => {
    const { installation } = stage;
    const { api } = installation;
    const key = await api.createKey();
    await api.post(`/v1/keys/${key.id}/rotate`, { graceMs: 3_600_000 }).expect(200);
    const plan = await api.create('/v1/plans', { name: 'Watched' });
    const receiver = http.createServer((_, response) => response.writeHead(500).end());
    await once(receiver.listen(0, '127.0.0.1'), 'listening');
    const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/`;
    const hook = await api.create('/v1/webhooks', { url, events: ['key.expiring'] });

    const watcher = await installation.signIn({ name: 'Watcher', role: 'admin' }, '/webhooks/');
    async function openTab(path: string, text: string) {
      const tab = await watcher.page.context().newPage();
      await tab.goto(path);
      await expectText(tab.getByRole('main'), text);
      return tab.getByRole('main');
    }
    const keyTab = await openTab(`/keys/detail/?id=${key.id}`, 'Works until');
    const planTab = await openTab(`/plans/detail/?id=${plan.id}`, 'Version 1In force');
    const hooksTab = watcher.page.getByRole('main');
    await expectText(hooksTab, 'active');

    await api.post(`/v1/keys/${key.id}/revoke`).expect(200);
    await api.patch(`/v1/plans/${plan.id}`, { limits: [bucket(1, 1, 1000)] }).expect(200);
    await api.post(`/v1/webhooks/${hook.id}/test`).expect(200);
    receiver.close();
    const [{ id }] = (await api.get('/v1/operators?q=Watcher')).body.items;
    await api.patch(`/v1/operators/${id}`, { role: 'viewer' }).expect(200);

    await expectText(keyTab.locator('header').first(), 'revoked');
    expect(await keyTab.textContent()).not.toContain('Works until');
    await expectText(planTab, 'Version 2In force');
    await expectText(hooksTab, 'failing');
    await hooksTab.getByRole('button', { name: 'New webhook' }).waitFor({ state: 'detached' });
    await watcher.page.context().close();
  });

  test("a tenant's admin reads a shared plan without the users that it names", async () => {
    const { api, signIn } = stage.installation;
    const limits = [budget(5, 'day', { per: ['user'], unless: { user: 'u_staff' } })];
    const plan = await api.create('/v1/plans', { name: 'With exceptions', limits });
    const tenant = await api.create('/v1/tenants', { name: 'Curious' });
    const admin = await signIn(
      { name: 'Curious admin', role: 'admin', tenantId: tenant.id },
      `/plans/detail/?id=${plan.id}`,
    );
    await expectText(
      admin.page.getByRole('main'),
      /Limits.*user is one that the platform has named/,
    );
    expect(await admin.page.getByRole('main').textContent()).not.toMatch(/u_staff|Duplicate/);
    await admin.page.context().close();
  });

  test('removing an admin names all that they made, and ends what is chosen', async () => {
    const { visitor, installation } = stage;
    const leaver = await installation.signIn({ name: 'Leaver', role: 'admin' }, '/operators/');
    const create = (path: string, body: object) =>
      leaver.page.evaluate(
        async ([path, body]) => {
          const headers = { 'content-type': 'application/json' };
          return (await fetch(path, { method: 'POST', headers, body })).json();
        },
        [path, JSON.stringify(body)],
      );
    const script = await create('/v1/access-tokens', { name: 'Script', role: 'admin' });
    await create('/v1/access-tokens', { name: 'Gateway', role: 'enforce' });
    await create('/v1/operators', { name: 'Guest', email: 'guest@example.com', role: 'viewer' });
    await leaver.page.context().close();
    const { api } = installation;
    const admin = { role: 'admin' };
    const middle = await api.as(script.secret).create('/v1/access-tokens', { name: 'M', ...admin });
    const asMiddle = api.as(middle.secret);
    const spare = await asMiddle.create('/v1/access-tokens', { name: 'Spare', ...admin });
    const feed = { url: 'http://127.0.0.1:1/feed', description: 'Feed', events: ['period.closed'] };
    const hook = await asMiddle.create('/v1/webhooks', feed);
    await api.delete(`/v1/access-tokens/${middle.id}`).expect(204);

    await visitor.open('/operators/');
    await visitor.choose('Actions for Leaver', 'Remove');
    await expectText(
      visitor.dialog,
      /guest@example.com stop working.*Revoke Spare.*Revoke Gateway.*Revoke Script.*Disable Feed/,
    );
    await expectAccessible(visitor.page);
    await visitor.dialog.getByLabel('Disable Feed').check();
    await visitor.confirm('Remove operator');
    await expectText(visitor.page.getByRole('row', { name: 'Guest' }), 'Invitation ended');
    for (const { secret } of [script, spare]) await api.as(secret).get('/v1/keys').expect(401);
    expect((await api.get(`/v1/webhooks/${hook.id}`)).body.status).toBe('disabled');
    await visitor.goTo('Access tokens');
    await expectText(visitor.page.getByRole('row', { name: 'Gateway' }), 'Leaver Removed');
  });

  test('a good invitation survives an outage, and single sign-on ends on the page asked for', async () => {
    const { installation, provider } = stage;
    const email = 'federated@example.com';
    const operator = { name: 'Federated', email, role: 'viewer' };
    const { link } = await installation.api.create('/v1/operators', operator);
    const guest = await installation.newVisitor();
    await guest.page.route('**/v1/**', (route) => route.abort());
    await guest.page.goto(link);
    await expectText(guest.page.getByRole('heading'), 'The link could not be checked');
    await guest.page.unrouteAll();
    await guest.press('Try again');
    await expectText(guest.page.getByRole('heading'), 'Welcome to Weir');

    provider.account = { email, email_verified: true };
    await guest.page.goto('/keys/?status=expired&q=a b');
    await guest.press('Use single sign-on');
    await guest.page.getByRole('heading', { name: 'Keys' }).waitFor();
    expect(new URL(guest.page.url()).searchParams.get('q')).toBe('a b');
    await guest.choose('Account', 'Set a password');
    await guest.fill({ 'New password': PASSWORD });
    await guest.confirm('Set password');
    await guest.choose('Account', 'Sign out');
    await guest.page.waitForURL('/sign-in/');
    await guest.fill({ Email: email, Password: PASSWORD });
    await guest.press('Sign in');
    await guest.page.getByRole('heading', { name: 'Overview' }).waitFor();

    await guest.page.goto('/docs/');
    expect(await guest.page.title()).toBe('Weir API');
    await guest.page.context().close();
  });
}
