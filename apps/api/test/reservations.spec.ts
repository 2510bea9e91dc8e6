import { bucket, budget, concurrency } from '@weir/testing/limits';
import { balanceOf, totalsOf } from './accounts';
import { startWeir, type Weir } from './harness';

const DAY_MS = 86_400_000;
let weir: Weir;

beforeAll(async () => {
  weir = await startWeir({ env: { WEIR_MAX_HOLDS: '3' } });
});
afterAll(() => weir.stop());

async function reserve(key, fields = {}) {
  const { body } = await weir.api.post('/v1/reservations', {
    key: key.secret,
    ttlMs: 60_000,
    ...fields,
  });
  const act = (verb: string, payload?: object) =>
    weir.api.post(`/v1/reservations/${body.reservationId}/${verb}`, payload);
  return { ...body, act };
}

describe('reservations', () => {
  it('counts a call when it is reserved and its cost when it is settled', async () => {
    const key = await weir.api.createKey({
      limits: [budget(100, 'month', { meter: 'tokens' }), concurrency(2)],
    });
    const hold = await reserve(key, { cost: { tokens: 80, microUsd: 5 } });
    expect(await balanceOf(weir.api, key)).toMatchObject({ used: 0, held: 80, remaining: 20 });
    expect((await weir.api.get(`/v1/keys/${key.id}/holds`)).body).toEqual({
      total: 1,
      items: [
        {
          id: hold.reservationId,
          keyId: key.id,
          cost: { permits: 1, tokens: 80, microUsd: 5 },
          expiresAt: hold.expiresAt,
        },
      ],
    });
    expect((await totalsOf(weir.api, key)).cost.tokens ?? 0).toBe(0);

    await hold.act('settle', { cost: { tokens: 130 } }).expect(200);
    await hold.act('settle', { cost: { tokens: 130 } }).expect(200);
    expect((await hold.act('settle', { cost: { tokens: 1 } }).expect(409)).body.code).toBe(
      'reservation_closed',
    );
    expect(await balanceOf(weir.api, key)).toMatchObject({
      used: 130,
      held: 0,
      remaining: 0,
      debt: 30,
    });
    expect(await totalsOf(weir.api, key)).toMatchObject({
      allowed: 1,
      cost: { permits: 1, tokens: 130, microUsd: 5 },
    });
  });

  it('settles after expiry and after the key is gone, but does not extend', async () => {
    const key = await weir.api.createKey({}, { limits: [budget(100, 'lifetime')] });
    const [hold, tooLate] = [await reserve(key, { cost: 30 }), await reserve(key)];
    await hold.act('extend', { ttlMs: 70_000 }).expect(200);
    await weir.api.delete(`/v1/keys/${key.id}`).expect(204);
    weir.clock.advance(60_000 + DAY_MS);

    expect((await hold.act('extend', { ttlMs: 1 }).expect(409)).body.code).toBe(
      'reservation_expired',
    );
    expect((await hold.act('settle', {}).expect(200)).body.limits[0].remaining).toBe(70);
    await tooLate.act('settle', { cost: 1 }).expect(409);
  });

  it('answers a repeated reservation with the same id, and holds once', async () => {
    const key = await weir.api.createKey({ limits: [budget(100)] });
    const fields = { cost: 10, idempotencyKey: 'job' };
    const [first, second] = [await reserve(key, fields), await reserve(key, fields)];
    expect(second.reservationId).toBe(first.reservationId);
    expect((await balanceOf(weir.api, key)).held).toBe(10);
    await second.act('release', { cost: 5 }).expect(400);
    await second.act('release').expect(200);
    expect((await balanceOf(weir.api, key)).held).toBe(0);
  });

  it("knows no forged id, nor another tenant's", async () => {
    const [key, other] = [await weir.api.createKey(), await weir.api.createKey()];
    const { reservationId } = await reserve(key);
    const { secret } = await weir.api.create('/v1/access-tokens', {
      name: 'Other',
      role: 'enforce',
      tenantId: other.tenantId,
    });
    await weir.api.as(secret).post(`/v1/reservations/${reservationId}/release`).expect(404);
    await weir.api
      .post(`/v1/reservations/${reservationId.replace('res_W', 'res_X')}/release`)
      .expect(404);
    await weir.api.post('/v1/reservations/%C3%A9/release').expect(404);
  });

  it('refuses a hold past the cap, by name', async () => {
    const key = await weir.api.createKey();
    for (let count = 0; count < 3; count++) await reserve(key);
    expect(await reserve(key)).toMatchObject({ allowed: false, code: 'too_many_holds' });
  });
});

describe('charges', () => {
  it('records a cost once, not as a call, even for a key revoked since', async () => {
    const key = await weir.api.createKey({ limits: [budget(10, 'lifetime', { meter: 'tokens' })] });
    await weir.api.post(`/v1/keys/${key.id}/revoke`);
    const charge = { key: key.secret, cost: { tokens: 25 }, idempotencyKey: 'job' };
    await weir.api.post('/v1/charges', charge).expect(200);
    weir.clock.advance(DAY_MS - 3_600_000);
    await weir.api.post('/v1/charges', charge).expect(200);
    expect(await balanceOf(weir.api, key)).toMatchObject({ used: 25, debt: 15 });
    expect(await totalsOf(weir.api, key)).toEqual({
      allowed: 0,
      rejected: 0,
      rejectedBy: {},
      cost: { tokens: 25 },
    });
  });
});

describe('grants and resets', () => {
  it('applies a grant once for good', async () => {
    const key = await weir.api.createKey({ limits: [budget(0, 'lifetime')] });
    const grant = (amount = 500) =>
      weir.api.post(`/v1/keys/${key.id}/grants`, {
        limitName: 'allowance',
        amount,
        idempotencyKey: 'invoice',
      });
    await Promise.all([grant().expect(200), grant().expect(200)]);
    await weir.api.post('/v1/check', { key: key.secret, cost: 200 }).expect(200);
    weir.clock.advance(40 * DAY_MS);
    expect((await grant().expect(200)).body.limits[0]).toMatchObject({
      remaining: 300,
      granted: 500,
    });
    await grant(501).expect(409);
  });

  it('lets a grant to a calendar budget end with its period', async () => {
    const key = await weir.api.createKey({}, { limits: [budget(10, 'day')] });
    await weir.api
      .post(`/v1/tenants/${key.tenantId}/grants`, {
        limitName: 'allowance',
        amount: -4,
        idempotencyKey: 'a',
      })
      .expect(200);
    expect((await balanceOf(weir.api, key)).remaining).toBe(6);
    weir.clock.advance(DAY_MS);
    expect((await balanceOf(weir.api, key)).remaining).toBe(10);
  });

  it('refills a bucket or a calendar budget, leaving reports as they were', async () => {
    const limits = [bucket(10, 1, DAY_MS), budget(10), budget(50, 'lifetime', { name: 'credit' })];
    const key = await weir.api.createKey({ limits });
    const reset = (limitName: string) => weir.api.post(`/v1/keys/${key.id}/reset`, { limitName });
    await weir.api.post('/v1/charges', { key: key.secret, cost: 15 });
    await reset('rate').expect(200);
    await reset('allowance').expect(200);
    const { body } = await reset('allowance').expect(200);
    expect(body.limits.map(({ remaining }) => remaining)).toEqual([10, 10, 35]);
    expect((await totalsOf(weir.api, key)).cost).toEqual({ permits: 15 });
    for (const name of ['credit', 'absent']) {
      expect((await reset(name).expect(400)).body.errors[0].path).toBe('limitName');
    }
  });

  it('keeps the current period when the time zone changes', async () => {
    weir.clock.set('2028-01-15T12:00:00Z');
    const key = await weir.api.createKey({ limits: [budget(1, 'day')] });
    await weir.api.post('/v1/check', { key: key.secret }).expect(200);
    await weir.api.patch(`/v1/tenants/${key.tenantId}`, { timeZone: 'Asia/Tokyo' }).expect(200);
    weir.clock.set('2028-01-15T23:59:59Z');
    await weir.api.post('/v1/check', { key: key.secret }).expect(429).expect('retry-after', '1');
    weir.clock.advance(1000);
    expect(await balanceOf(weir.api, key)).toMatchObject({ remaining: 1, resetMs: 15 * 3_600_000 });
  });
});
