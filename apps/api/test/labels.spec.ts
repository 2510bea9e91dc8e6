import { bucket, budget } from '@weir/testing/limits';
import { embeddedStores, freshStores } from '@weir/testing/stores';
import { startWeir, type Weir } from './harness';

const perUser = (amount: number, period = 'day') => budget(amount, period, { per: ['user'] });

describe.each([
  ['servers', freshStores],
  ['embedded stores', embeddedStores],
])('labels on %s', (_name, stores) => {
  let weir: Weir;
  const check = (key, labels?, fields = {}) =>
    weir.api.post('/v1/check', { key: key.secret, labels, ...fields });
  const balance = async (key, query = '') =>
    (await weir.api.get(`/v1/keys/${key.id}/balance${query}`).expect(200)).body.limits;

  beforeAll(async () => {
    weir = await startWeir({ stores: await stores(), env: { WEIR_MAX_BALANCES: '3' } });
  });
  afterAll(() => weir.stop());

  it("lets a key's labels win, in its balances and in reports", async () => {
    const limits = [budget(5, 'day', { per: ['team'] })];
    const key = await weir.api.createKey({ labels: { team: 'web' } }, { limits });
    const { body } = await check(key, { team: 'lab', user: 7 }).expect(200);
    expect(body.limits).toMatchObject([{ per: ['team'], labels: { team: 'web' }, remaining: 4 }]);

    const usage = await weir.api.get(`/v1/usage?keyId=${key.id}&groupBy=label.team,label.user`);
    expect(usage.body.groups).toMatchObject([{ ids: ['web', '7'], allowed: 1 }]);
    const lab = await weir.api.get(`/v1/tenants/${key.tenantId}/balance?label.team=lab`);
    expect(lab.body.limits[0].remaining).toBe(5);
  });

  it("leaves a key's labels to the platform", async () => {
    const key = await weir.api.createKey({ labels: { team: 'web' } });
    const token = { name: 'Admin', role: 'admin', tenantId: key.tenantId };
    const admin = weir.api.as((await weir.api.create('/v1/access-tokens', token)).secret);
    await admin.post('/v1/keys', { name: 'Key', labels: { team: 'lab' } }).expect(403);
    await admin.patch(`/v1/keys/${key.id}`, { labels: null }).expect(403);
    await admin.patch(`/v1/keys/${key.id}`, { name: 'Same', labels: key.labels }).expect(200);
    const cleared = await weir.api.patch(`/v1/keys/${key.id}`, { labels: null }).expect(200);
    expect(cleared.body).not.toHaveProperty('labels');
  });

  it('settles by the labels of the reservation, which its id does not show', async () => {
    const key = await weir.api.createKey({ limits: [perUser(100)] });
    const reservation = { key: key.secret, labels: { user: 'a-secret' }, cost: 30, ttlMs: 60_000 };
    const { reservationId } = (await weir.api.post('/v1/reservations', reservation)).body;
    expect(Buffer.from(reservationId.slice(4), 'base64url').toString()).not.toContain('a-secret');

    await weir.api.patch(`/v1/keys/${key.id}`, { labels: { user: 'b' } }).expect(200);
    await weir.api.post(`/v1/reservations/${reservationId}/settle`, { cost: 20 }).expect(200);
    await weir.api.patch(`/v1/keys/${key.id}`, { labels: null }).expect(200);
    expect(await balance(key, '?label.user=a-secret')).toMatchObject([{ used: 20, held: 0 }]);
    expect(await balance(key, '?label.user=b')).toMatchObject([{ used: 0 }]);
  });

  it('settles the largest reservation that it makes', async () => {
    const key = await weir.api.createKey();
    const names = Array.from({ length: 16 }, (_, index) => `m${index}`.padEnd(64, 'x'));
    const cost = Object.fromEntries(names.map((name) => [name, 999_999_999_999_999]));
    const labels = (length) => ({ a: 'é'.repeat(256), b: 'x'.repeat(256), c: 'x'.repeat(length) });
    const reserve = (length) =>
      weir.api.post('/v1/reservations', {
        key: key.secret,
        labels: labels(length),
        cost,
        ttlMs: 9,
      });
    expect((await reserve(235).expect(400)).body.errors[0].path).toBe('labels');
    const { reservationId } = (await reserve(234).expect(200)).body;
    await weir.api.post(`/v1/reservations/${reservationId}/settle`).expect(200);
  });

  it('takes a repeat with other labels, but for its address, for a conflict', async () => {
    const key = await weir.api.createKey({ limits: [perUser(9)] });
    const repeat = (labels) => check(key, labels, { idempotencyKey: 'k' });
    await repeat({ user: 'a', model: 'm', ip: '203.0.113.9' }).expect(200);
    const again = await repeat({ ip: '203.0.113.10', model: 'm', user: 'a', team: null });
    expect(again.body.limits).toMatchObject([{ remaining: 8, labels: { user: 'a' } }]);
    expect((await repeat({ user: 'b', model: 'm' })).body.code).toBe('idempotency_conflict');
  });

  it('tops up and resets one value', async () => {
    const limits = [perUser(10), bucket(5, 1, 60_000, { per: ['user'], when: { model: 'large' } })];
    const key = await weir.api.createKey({ limits });
    for (const user of ['a', 'b']) await check(key, { user, model: 'large' }, { cost: 4 });
    const correct = (action, fields) => weir.api.post(`/v1/keys/${key.id}/${action}`, fields);
    const grant = { limitName: 'allowance', amount: 7, idempotencyKey: 'g' };

    await correct('grants', { ...grant, labels: { usr: 'a' } }).expect(400);
    await correct('grants', { ...grant, labels: { user: 'a' } }).expect(200);
    await correct('grants', { ...grant, labels: { user: 'a' } }).expect(200);
    await correct('grants', { ...grant, labels: { user: 'b' } }).expect(409);
    for (const limitName of ['allowance', 'rate']) {
      await correct('reset', { limitName, labels: { user: 'b' } }).expect(200);
    }
    const left = async (query) => (await balance(key, query)).map(({ remaining }) => remaining);
    expect(await left('?label.user=a&label.model=large')).toEqual([13, 1]);
    expect(await left('?label.user=b&label.model=large')).toEqual([10, 5]);
    expect(await left('?label.user=a')).toEqual([13]);
    expect(await left('')).toEqual([10, 5]);
  });

  it('corrects a balance with per only if told whose, and shows a key holder the same', async () => {
    const key = await weir.api.createKey({
      limits: [budget(10, 'day', { per: ['user', 'model'] })],
    });
    const send = (action: string, labels?: object) =>
      weir.api.post(`/v1/keys/${key.id}/${action}`, {
        limitName: 'allowance',
        labels,
        ...(action === 'grants' && { amount: 7, idempotencyKey: JSON.stringify([labels]) }),
      });
    for (const action of ['grants', 'reset']) {
      for (const labels of [undefined, {}, { user: 'a' }]) {
        const { body } = await send(action, labels).expect(400);
        expect(body.errors).toMatchObject([
          { path: 'labels', message: expect.stringMatching(/Give (user|model)/) },
        ]);
      }
      await send(action, { user: 'a', model: '' }).expect(200);
    }
    await send('grants', { user: 'a', model: '' }).expect(200);
    const own = (query: string) => weir.api.as(key.secret).get(`/v1/me${query}`);
    const left = async (query: string) => (await own(query).expect(200)).body.limits[0].remaining;
    expect([await left(''), await left('?label.user=a'), await left('?label.user=b')]).toEqual([
      10, 17, 10,
    ]);
    await own('?labels.user=a').expect(400);

    await weir.api.patch(`/v1/keys/${key.id}`, { labels: { user: 'b' } }).expect(200);
    expect((await send('grants', { user: 'a', model: 'm' })).body.errors[0].path).toBe(
      'labels.user',
    );
    await send('grants', { model: 'm' }).expect(200);
    expect(await left('?label.user=a&label.model=m')).toBe(17);
  });

  it('refuses a new balance past the cap, says by which limit, and still records a charge', async () => {
    const key = await weir.api.createKey({ limits: [perUser(9, 'lifetime')] });
    for (const user of ['a', 'b', 'c', 'a']) await check(key, { user }).expect(200);
    expect((await check(key, { user: 'd' }).expect(429)).body.code).toBe('too_many_balances');
    await weir.api.post('/v1/charges', { key: key.secret, labels: { user: 'd' }, cost: 2 });
    expect(await balance(key, '?label.user=d')).toMatchObject([{ used: 2 }]);
    const log = await weir.api.get(`/v1/refusals?keyId=${key.id}`).expect(200);
    expect(log.body.items).toMatchObject([
      { code: 'too_many_balances', labels: { user: 'd' }, limit: { name: 'allowance' } },
    ]);
  });

  it.each([
    [{ labels: { 'not a name': 'a' } }, 'labels.not a name'],
    [{ labels: { user: 'x'.repeat(257) } }, 'labels.user'],
    [{ labels: { user: 1.5 } }, 'labels.user'],
    [{ labels: { user: 'a\0' } }, 'labels.user'],
    [{ labels: Object.fromEntries([...'abcdefghi'].map((name) => [name, 1])) }, 'labels'],
  ])('names the field of a bad call: %j', async (fields, path) => {
    const { body } = await weir.api.post('/v1/check', { key: 'wk_1', ...fields }).expect(400);
    expect(body.errors[0].path).toBe(path);
  });

  it.each([
    [{ per: ['a', 'a'] }, 'per'],
    [{ when: { ip: '10.0.0.0/33' } }, 'when.ip'],
    [{ unless: {} }, 'unless'],
    [{ overrides: [{ when: { user: 'a' }, amount: 1 }] }, 'overrides'],
    [{ per: ['user'], overrides: [{ when: { team: 'a' }, amount: 1 }] }, 'overrides.0.when.team'],
    [{ trialOf: 'rate' }, 'trialOf'],
    [{ mode: 'shadow', trialOf: 'missing' }, 'trialOf'],
  ])('names the field of a bad limit: %j', async (fields, path) => {
    const plan = { name: 'Plan', limits: [budget(1, 'day', fields)] };
    const { body } = await weir.api.post('/v1/plans', plan).expect(400);
    expect(body.errors[0].path).toBe(`limits.0.${path}`);
  });
});
