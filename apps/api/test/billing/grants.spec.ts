import { budget } from '@weir/testing/limits';
import { startWeir, type Weir } from '../harness';
import { customerOf } from './customer';

const DAY_MS = 86_400_000;
const credit = (fields = {}) => budget(0, 'lifetime', { name: 'credit', ...fields });

let weir: Weir;
beforeAll(async () => (weir = await startWeir()));
afterAll(() => weir.stop());

const inDays = (days: number) => new Date(weir.clock.nowMs() + days * DAY_MS).toISOString();
const prepaid = () => customerOf(weir, { limits: [credit()] });

it('spends what expires soonest first, lists what is left, and loses it at that instant', async () => {
  const customer = await prepaid();
  const [friday, monday] = [inDays(7), inDays(3)];
  expect((await customer.check()).allowed).toBe(false);
  for (const expiresAt of [friday, monday, undefined])
    await customer.grant(5, { expiresAt }).expect(200);
  expect((await customer.check(7)).limits[0].remaining).toBe(8);

  const grants = await customer.grants();
  expect(grants.map(({ amount, expiresAt, remaining }) => [amount, expiresAt, remaining])).toEqual([
    [5, undefined, undefined],
    [5, monday, 0],
    [5, friday, 3],
  ]);
  weir.clock.advance(7 * DAY_MS - 1);
  expect((await customer.limits())[0].remaining).toBe(8);
  expect(await customer.grants('live=true')).toEqual([grants[2]]);
  weir.clock.advance(1);
  expect((await customer.limits())[0].remaining).toBe(5);
  expect((await customer.grants())[2].remaining).toBe(0);

  const { nextCursor } = (await weir.api.get(`${customer.path}/grants?pageSize=2`)).body;
  expect(await customer.grants(`cursor=${nextCursor}`)).toMatchObject([{ expiresAt: friday }]);
});

it.each(['a charge', 'a negative grant'])('pays off the debt of %s for good', async (cause) => {
  const customer = await prepaid();
  await (cause === 'a charge' ? customer.charge(30) : customer.grant(-30).expect(200));
  const afterGrant = async (amount: number) =>
    (await customer.grant(amount, { expiresAt: inDays(1) }).expect(200)).body.limits[0];
  expect(await afterGrant(20)).toMatchObject({ remaining: 0, debt: 10 });
  expect(await afterGrant(25)).toMatchObject({ remaining: 15, debt: 0 });
  expect((await customer.grants('live=true')).map(({ remaining }) => remaining)).toEqual([15, 0]);
  weir.clock.advance(DAY_MS);
  expect((await customer.limits())[0]).toMatchObject({ remaining: 0, debt: 0, used: 0 });
});

it('applies a repeat once, even after the expiry, and takes another expiry for a conflict', async () => {
  const customer = await prepaid();
  const grant = { idempotencyKey: 'order', expiresAt: inDays(1) };
  await customer.grant(5, grant).expect(200);
  const sameInstant = { ...grant, expiresAt: grant.expiresAt.replace('Z', '+00:00') };
  expect((await customer.grant(5, sameInstant).expect(200)).body.limits[0].remaining).toBe(5);
  for (const expiresAt of [inDays(2), undefined]) {
    const { body } = await customer.grant(5, { ...grant, expiresAt }).expect(409);
    expect(body.code).toBe('idempotency_conflict');
  }
  weir.clock.advance(DAY_MS);
  expect((await customer.grant(5, grant).expect(200)).body.limits[0].remaining).toBe(0);
});

it('refuses an expiry that cannot be kept', async () => {
  const limits = [credit(), budget(5), credit({ name: 'each', per: ['user'] })];
  const customer = await customerOf(weir, { limits });
  for (const [fields, message] of [
    [{ limitName: 'allowance' }, /lifetime budget/],
    [{ limitName: 'each', labels: { user: 'a' } }, /without per/],
    [{ amount: -5 }, /more than 0/],
    [{ expiresAt: inDays(0) }, /future/],
  ] as const) {
    const { body } = await customer.grant(5, { expiresAt: inDays(1), ...fields }).expect(400);
    expect(body.errors).toEqual([{ path: 'expiresAt', message: expect.stringMatching(message) }]);
  }
  expect(await customer.grants()).toEqual([]);
});

it('keeps at most 64 grants of a budget waiting to expire', async () => {
  const customer = await prepaid();
  for (let days = 1; days <= 64; days++)
    await customer.grant(1, { expiresAt: inDays(days) }).expect(200);
  await customer.grant(1, { expiresAt: inDays(90) }).expect(400);
  await customer.grant(1).expect(200);
  weir.clock.advance(DAY_MS);
  await customer.grant(1, { expiresAt: inDays(90) }).expect(200);
  expect((await customer.check(65)).limits[0]).toMatchObject({ remaining: 0, exceeded: false });
});

it('gives a key expiring credit until it is revoked', async () => {
  const key = await weir.api.createKey({ limits: [credit()] });
  const grant = (idempotencyKey: string, expiresAt?: string) =>
    weir.api.post(`/v1/keys/${key.id}/grants`, {
      limitName: 'credit',
      amount: 5,
      idempotencyKey,
      expiresAt,
    });
  await grant('a', inDays(1)).expect(200);
  await weir.api.post('/v1/check', { key: key.secret, cost: 2 }).expect(200);
  expect((await weir.api.get(`/v1/keys/${key.id}/grants`)).body.items).toMatchObject([
    { remaining: 3 },
  ]);
  await weir.api.post(`/v1/keys/${key.id}/revoke`, {}).expect(200);
  expect((await grant('b', inDays(1)).expect(409)).body.code).toBe('key_revoked');
  await grant('c').expect(200);
});
