import { DAY_MS } from '@weir/contracts';
import { apiClient } from '@weir/testing/api-client';
import { startChild } from '@weir/testing/child';
import { describeWith } from '@weir/testing/describe-with';
import { ADMIN_TOKEN } from '@weir/testing/stores';
import { WEIR_BIN } from '@weir/testing/weir-process';
import { ExpiryJob } from '../../src/manage/operators/expiry.job';
import { Links } from '../../src/manage/operators/links.service';
import { Throttle } from '../../src/manage/operators/throttle.service';
import { sha256 } from '../../src/platform/ids';
import { Database } from '../../src/platform/postgres/database';
import { Settings } from '../../src/platform/settings';
import { startWeir, type Weir } from '../harness';
import { followLink, newBrowser, PASSWORD, tokenOf } from './browser-session';

let weir: Weir;
let invited = 0;

beforeAll(async () => {
  weir = await startWeir({ env: { WEIR_TRUST_PROXY: 'true' } });
});
afterAll(() => weir.stop());

const post = (path: string, body: object, url = weir.url) =>
  newBrowser(url).post(`/v1/auth/${path}`).send(body);
const invite = (role = 'viewer') =>
  weir.api.create('/v1/operators', { email: `op${++invited}@example.com`, name: 'Support', role });
async function join(role?: string) {
  const operator = await invite(role);
  return { ...operator, browser: await followLink(weir.url, operator.link) };
}

it('keeps the set-up link until the platform has an admin', async () => {
  const token = tokenOf((await weir.app.get(Links).setupLink(weir.url))!);
  const tenant = await weir.api.create('/v1/tenants', { name: 'Search team' });
  const fields = { email: 'search@example.com', name: 'Search' };
  const others = [
    await weir.api.create('/v1/operators', { ...fields, role: 'admin', tenantId: tenant.id }),
    await invite('viewer'),
  ];
  await post('links/inspect', { token }).expect(200);
  await post('links/redeem', { token, ...fields, password: PASSWORD }).expect(409);
  expect(await weir.app.get(Links).setupLink(weir.url)).toBeDefined();

  await weir.api.patch(`/v1/operators/${others[1].id}`, { role: 'admin' }).expect(200);
  await post('links/inspect', { token }).expect(410);
  for (const { id } of others) await weir.api.delete(`/v1/operators/${id}`).expect(204);
  await post('links/inspect', { token }).expect(410);
});

it('creates one first operator, however many processes printed a link', async () => {
  const links = weir.app.get(Links);
  const printed = await Promise.all([links.setupLink(weir.url), links.setupLink(weir.url)]);
  expect(printed[0]).toMatch(new RegExp(`^${weir.url}/welcome/#wl_`));
  const tokens = printed.map((link) => tokenOf(link!));
  const session = () => newBrowser(weir.url).get('/v1/auth/session');
  expect((await session()).body).toEqual({ operator: null, needsSetup: true, singleSignOn: false });
  expect((await post('links/inspect', { token: tokens[0] })).body.purpose).toBe('setup');
  const incomplete = await post('links/redeem', { token: tokens[0], password: PASSWORD });
  expect(incomplete.body.errors).toMatchObject([{ path: 'email' }, { path: 'name' }]);

  const fields = { email: 'Admin@Example.com', name: 'Admin', password: PASSWORD };
  const answers = await Promise.all(
    tokens.map((token) => post('links/redeem', { token, ...fields })),
  );
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 410]);
  expect(await links.setupLink(weir.url)).toBeUndefined();
  expect((await session()).body.needsSetup).toBe(false);
  const { items } = (await weir.api.get('/v1/operators')).body;
  expect(items).toMatchObject([{ email: 'admin@example.com', role: 'admin', status: 'active' }]);

  await invite('admin');
  const path = `/v1/operators/${items[0].id}`;
  expect((await weir.api.delete(path)).body.code).toBe('last_admin');
  expect((await weir.api.patch(path, { role: 'viewer' })).body.code).toBe('last_admin');
});

describe('a link', () => {
  const openLinkOf = async ({ id }) =>
    (await weir.api.get(`/v1/operators?q=${id}`)).body.items[0].openLink;

  it('ends with the access token that made it', async () => {
    const { id, secret } = await weir.api.create('/v1/access-tokens', {
      name: 'CI',
      role: 'admin',
    });
    const { body } = await apiClient(weir.url, secret).post(
      `/v1/operators/${(await invite()).id}/link`,
    );
    const token = tokenOf(body.link);
    await post('links/inspect', { token }).expect(200);
    expect(await openLinkOf(body)).toMatchObject({ issuerId: id });
    await weir.api.delete(`/v1/access-tokens/${id}`);
    await post('links/redeem', { token, password: PASSWORD }).expect(410);
    expect(await openLinkOf(body)).toBeUndefined();
  });

  it('ends when WEIR_ADMIN_TOKEN made it, and changes', async () => {
    const operator = await invite();
    const token = tokenOf(operator.link);
    const { env } = weir.app.get(Settings);
    const changed = jest.replaceProperty(env, 'WEIR_ADMIN_TOKEN', 'x'.repeat(32));
    await post('links/inspect', { token }).expect(410);
    expect(await openLinkOf(operator)).toBeUndefined();
    changed.restore();
    await post('links/inspect', { token }).expect(200);
    expect(await openLinkOf(operator)).toMatchObject({ issuerId: 'WEIR_ADMIN_TOKEN' });
  });

  it('works as format 1 stored it for WEIR_ADMIN_TOKEN', async () => {
    const { id, link } = await invite();
    const stored = { where: { operatorId: id }, data: { issuerId: 'WEIR_ADMIN_TOKEN' } };
    await weir.app.get(Database).prisma.link.updateMany(stored);
    await post('links/inspect', { token: tokenOf(link) }).expect(200);
  });

  it('works once, for the role it was made for', async () => {
    const { link, email, status } = await invite();
    const token = tokenOf(link);
    expect(status).toBe('invited');
    expect((await post('links/inspect', { token })).body).toMatchObject({ purpose: 'invitation' });
    await post('links/redeem', { token, password: 'too short' }).expect(400);
    await post('links/redeem', { token }).expect(400);
    const browser = await followLink(weir.url, link);
    await browser.get('/v1/keys').expect(200);
    await browser.post('/v1/plans').send({ name: 'Free' }).expect(403);
    await post('links/redeem', { token, password: PASSWORD }).expect(410);
    await weir.api.post('/v1/operators', { email, name: 'Twin', role: 'viewer' }).expect(409);
    expect((await weir.api.get('/v1/audit-events')).text).not.toMatch(/wl_|scrypt|horse/);
  });

  it('ends when it expires or is renewed', async () => {
    const { id, link } = await invite();
    const renewed = (await weir.api.post(`/v1/operators/${id}/link`)).body;
    await post('links/inspect', { token: tokenOf(link) }).expect(410);
    await post('links/inspect', { token: tokenOf(renewed.link) }).expect(200);
    weir.clock.advance(7 * DAY_MS);
    await post('links/inspect', { token: tokenOf(renewed.link) }).expect(410);
  });

  it('can sign in without a password', async () => {
    const { id } = await invite();
    const token = tokenOf(await weir.app.get(Links).signInLink(id, weir.url));
    expect((await post('links/redeem', { token })).body.operator).toMatchObject({ id });
    await post('links/redeem', { token }).expect(410);
  });
});

describe('a session', () => {
  it('has a cookie that scripts and other sites cannot use', async () => {
    const { email, browser } = await join('admin');
    const signIn = () => post('sign-in', { email: email.toUpperCase(), password: PASSWORD });
    expect((await signIn()).headers['set-cookie']).toEqual([
      expect.stringMatching(/^weir_session=ws_.*; HttpOnly; SameSite=Lax$/),
    ]);
    const overTls = await signIn().set('x-forwarded-proto', 'https');
    expect(overTls.headers['set-cookie'][0]).toContain('; Secure');

    const write = (headers) => browser.post('/v1/plans').set(headers).send({ name: 'Free' });
    await write({ origin: weir.url }).expect(201);
    await write({ 'sec-fetch-site': 'same-origin' }).expect(201);
    for (const headers of [
      { origin: 'https://example.com' },
      { origin: 'null' },
      { 'sec-fetch-site': 'same-site' },
    ]) {
      expect((await write(headers)).body.code).toBe('cross_site_request');
      expect((await signIn().set(headers)).body.code).toBe('cross_site_request');
    }
  });

  it('ends on sign-out, even if the cookie was copied', async () => {
    const { link } = await invite();
    const redeemed = await post('links/redeem', { token: tokenOf(link), password: PASSWORD });
    const cookie = redeemed.headers['set-cookie'][0].split(';')[0];
    await newBrowser(weir.url).get('/v1/keys').set({ cookie }).expect(200);
    await post('sign-out', {}).set({ cookie }).expect(204);
    await newBrowser(weir.url).get('/v1/keys').set({ cookie }).expect(401);
  });

  it('ends after 14 days, and is then removed', async () => {
    const { browser } = await join();
    weir.clock.advance(14 * DAY_MS - 1);
    await browser.get('/v1/keys').expect(200);
    weir.clock.advance(1);
    await browser.get('/v1/keys').expect(401);
    await weir.app.get(ExpiryJob).run();
    expect(await weir.app.get(Database).prisma.session.count()).toBe(0);
  });

  it("follows a demotion and a removal at once, and so do the operator's links", async () => {
    const { id, browser } = await join('admin');
    const backDoor = await browser.post(`/v1/operators/${(await invite('admin')).id}/link`);
    await weir.api.patch(`/v1/operators/${id}`, { role: 'viewer' }).expect(200);
    await browser.post('/v1/plans').send({ name: 'Free' }).expect(403);
    await post('links/inspect', { token: tokenOf(backDoor.body.link) }).expect(410);
    await weir.api.delete(`/v1/operators/${id}`).expect(204);
    await browser.get('/v1/plans').expect(401);
  });

  it('does not start on a password that changed while it was being checked', async () => {
    const { id, email } = await join();
    const throttle = weir.app.get(Throttle);
    jest.spyOn(throttle, 'attempt').mockImplementationOnce(async (...args) => {
      const right = await Throttle.prototype.attempt.apply(throttle, args);
      const { link } = (await weir.api.post(`/v1/operators/${id}/link`)).body;
      await followLink(weir.url, link, { password: 'a password just chosen' });
      return right;
    });
    await post('sign-in', { email, password: PASSWORD }).expect(401);
  });

  it('alone survives its own change of password', async () => {
    const { email, browser } = await join();
    const elsewhere = newBrowser(weir.url);
    await elsewhere.post('/v1/auth/sign-in').send({ email, password: PASSWORD }).expect(200);
    const newPassword = 'crème brûlée à la carte';
    const change = (currentPassword: string) =>
      browser.post('/v1/auth/password').send({ currentPassword, newPassword });
    expect((await change('wrong')).body.errors).toMatchObject([{ path: 'currentPassword' }]);
    await change(PASSWORD).expect(204);
    await browser.get('/v1/keys').expect(200);
    await elsewhere.get('/v1/keys').expect(401);
    await post('sign-in', { email, password: PASSWORD }).expect(401);
    await post('sign-in', { email, password: newPassword.normalize('NFD') }).expect(200);
  });
});

it('throttles a client address, whichever account it tries', async () => {
  const expiresAt = new Date(weir.clock.nowMs() + 1000);
  const data = { subject: sha256('address:192.0.2.1'), count: 99, expiresAt };
  await weir.app.get(Database).prisma.signInAttempts.create({ data });
  const guess = (email: string) =>
    post('sign-in', { email, password: 'guess' }).set(
      'x-forwarded-for',
      `198.51.100.${email.charCodeAt(0)}, 192.0.2.1:443`,
    );
  expect((await guess('one@example.com')).body.code).toBe('invalid_credentials');
  expect((await guess('two@example.com')).body.code).toBe('too_many_attempts');
});

describeWith('postgres', 'redis')('with several processes', () => {
  it('allows ten of 20 concurrent guesses, and then none for 15 minutes', async () => {
    const second = await startWeir({ stores: weir.stores, clock: weir.clock });
    const { email } = await join();
    const guesses = await Promise.all(
      Array.from({ length: 20 }, (_, n) =>
        post('sign-in', { email, password: 'guess' }, [weir, second][n % 2].url),
      ),
    );
    await second.stop();
    expect(guesses.map(({ status }) => status).sort()).toEqual([
      ...Array(10).fill(401),
      ...Array(10).fill(429),
    ]);
    await post('sign-in', { email, password: PASSWORD }).expect(429).expect('retry-after', '900');
    weir.clock.advance(15 * 60_000);
    await post('sign-in', { email, password: PASSWORD }).expect(200);
  });

  it('resets a password with `weir reset-password`', async () => {
    weir.clock.set(new Date().toISOString());
    const { email, browser } = await join();
    const run = (address: string) =>
      startChild(process.execPath, [WEIR_BIN, 'reset-password', address], { env: weir.stores });
    const [known, unknown] = [run(email), run('nobody@example.com')];
    const [link] = await known.printed(/http\S+#\S+/);
    expect([await known.exited, await unknown.exited]).toEqual([0, 1]);

    await followLink(weir.url, link, { password: 'another long password' });
    await browser.get('/v1/keys').expect(401);
    await post('sign-in', { email, password: 'another long password' }).expect(200);
  });
});

describeWith('postgres', 'redis')('rotating WEIR_ADMIN_TOKEN', () => {
  it('takes both values, and ends a link with the one that asked for it', async () => {
    const { stores, clock } = weir;
    const next = 'n'.repeat(32);
    const env = { WEIR_ADMIN_TOKEN: next, WEIR_PREVIOUS_ADMIN_TOKEN: ADMIN_TOKEN };
    const inviteBy = (api: Weir['api'], name: string) =>
      api
        .post('/v1/operators', { email: `${name}@example.com`, name, role: 'viewer' })
        .set('Idempotency-Key', name)
        .expect(201);
    const early = await inviteBy(weir.api, 'early');

    const both = await startWeir({ stores, clock, env });
    const invited = [
      early,
      await inviteBy(both.api, 'old'),
      await inviteBy(both.api.as(next), 'new'),
    ];
    const statuses = () =>
      Promise.all(
        invited.map(async ({ body }) => {
          const token = body.link.split('#')[1];
          return (await both.api.post('/v1/auth/links/inspect', { token })).status;
        }),
      );
    try {
      expect((await inviteBy(both.api, 'early')).body).toEqual(early.body);
      for (const api of [both.api, both.api.as(next)]) {
        await api.post('/v1/check', { key: 'wk_unknown' }).expect(403);
      }
      const { items } = (await both.api.get('/v1/audit-events?pageSize=2')).body;
      expect(items.map(({ actor }) => actor.name)).toEqual(Object.keys(env));
      expect(await statuses()).toEqual([200, 200, 200]);
      delete both.app.get(Settings).env.WEIR_PREVIOUS_ADMIN_TOKEN;
      expect(await statuses()).toEqual([410, 410, 200]);
    } finally {
      await both.stop();
    }
  });
});
