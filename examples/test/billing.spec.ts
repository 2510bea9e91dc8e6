import { freePort } from '@weir/testing/child';
import { ADMIN_TOKEN } from '@weir/testing/stores';
import { until } from '@weir/testing/until';
import { Webhook } from 'standardwebhooks';
import Stripe from 'stripe';
import supertest from 'supertest';
import { Database } from '../../apps/api/src/platform/postgres/database';
import { ManualClock, startWeir } from '../../apps/api/test/harness';
import { invoiceLinesOf } from '../billing/invoice-lines';
import { runExample } from './run-example';
import { startStripe } from './stripe-stand-in';

const DAY_MS = 86_400_000;
const STRIPE_WEBHOOK_SECRET = 'whsec_stripe';

let weir, stripe, example, bridge, planId;
beforeAll(async () => {
  // A month that has ended by now, as signatures are checked against the real time.
  const clock = new ManualClock(new Date(Date.now() - 33 * DAY_MS).toISOString());
  weir = await startWeir({ clock, env: { WEIR_WEBHOOKS_ALLOW_PRIVATE: 'true' } });
  stripe = await startStripe();
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const hook = { url: `${url}/weir`, events: ['period.closed'] };
  example = runExample('billing', {
    WEIR_URL: weir.url,
    WEIR_TOKEN: ADMIN_TOKEN,
    WEIR_WEBHOOK_SECRET: (await weir.api.create('/v1/webhooks', hook)).secret,
    STRIPE_SECRET_KEY: 'sk_test_example',
    STRIPE_WEBHOOK_SECRET,
    STRIPE_MOCK_PORT: String(stripe.port),
    BRIDGE_PORT: String(port),
  });
  await example.printed(/listening/);
  bridge = supertest(url);
  planId = (await weir.api.get('/v1/plans?externalId=pro')).body.items[0].id;
});
afterAll(() => Promise.all([example.stop(), weir.stop(), stripe.stop()]));

const customer = async (externalId?: string): Promise<string> =>
  (await weir.api.create('/v1/tenants', { name: 'Customer', externalId, planId })).id;

const created = Math.floor(Date.now() / 1000);
function tell(type: string, fields: object, secret = STRIPE_WEBHOOK_SECRET) {
  const paid = { created, captured: true, amount_captured: 2000, currency: 'usd' };
  const object = { ...paid, metadata: { buys: 'credit' }, refunded: false, ...fields };
  const payload = JSON.stringify({ object: 'event', type, data: { object } });
  const signature = Stripe.webhooks.generateTestHeaderString({ payload, secret });
  return bridge.post('/stripe').type('json').set('stripe-signature', signature).send(payload);
}

test('grants a payment once, and voids it at a refund, in whichever order they come', async () => {
  const tenantId = await customer('cus_1');
  const [first, second] = ['ch_1', 'ch_2'].map((id) => ({ id, customer: 'cus_1' }));
  for (let sent = 0; sent < 2; sent++) await tell('charge.succeeded', first).expect(204);
  await weir.api.post('/v1/check', { tenantId, cost: 105_000 }).expect(200);
  for (const charge of [first, second, first]) {
    await tell('charge.refunded', { ...charge, refunded: true }).expect(204);
    await tell('charge.succeeded', charge).expect(204);
  }

  for (const [fields, status] of [
    [{ metadata: {} }, 204],
    [{ captured: false }, 204],
    [{ currency: 'jpy' }, 500],
    [{ customer: null }, 500],
    [{ customer: 'cus_nobody' }, 500],
  ] as const) {
    await tell('charge.succeeded', { ...first, id: 'ch_3', ...fields }).expect(status);
  }
  expect((await weir.api.get(`/v1/tenants/${tenantId}/grants`)).body.items).toMatchObject([
    { idempotencyKey: 'ch_2', amount: 20_000, voided: 20_000 },
    { idempotencyKey: 'ch_1', amount: 20_000, voided: 15_000 },
  ]);
});

test('invoices overage once, through lost answers and replays days later', async () => {
  for (const tenantId of [await customer('cus_2'), await customer()]) {
    await weir.api.post('/v1/check', { tenantId, cost: 112_500 }).expect(200);
  }
  const { webhookDelivery } = weir.app.get(Database).prisma;
  const count = (where: object) => webhookDelivery.count({ where });
  async function replayAfter(days: number) {
    stripe.nowMs += days * DAY_MS;
    await webhookDelivery.updateMany({
      data: { status: 'pending', nextAttemptAt: weir.clock.now() },
    });
    await until(async () => (await count({ status: 'pending' })) === 0);
    expect(await count({ status: 'failed' })).toBe(0);
  }

  // The client's three attempts all go unanswered, so the delivery fails with the item made.
  stripe.answersToLose = { '/v1/invoiceitems': 3, '/v1/invoices': 1 };
  weir.clock.set(new Date().toISOString());
  await weir.api.get('/v1/statements').expect(200);
  await until(async () => (await count({ status: 'pending', responseStatus: 500 })) === 1);
  expect(stripe.items).toMatchObject([{ customer: 'cus_2', amount: 2500, invoice: null }]);

  for (let other = 0; other < 3; other++)
    stripe.addItem({ customer: 'cus_2', invoice: 'in_other' });
  for (const days of [2, 0, 3]) await replayAfter(days);
  expect(stripe.items.filter(({ metadata }) => metadata.reference)).toMatchObject([
    { description: 'Calls over the allowance: 12,500', currency: 'usd', invoice: 'in_0' },
  ]);
  expect(stripe.invoices).toEqual([{ id: 'in_0', customer: 'cus_2', total: 2500 }]);
});

test('takes no message that another has signed', async () => {
  const now = new Date();
  const headers = {
    'webhook-id': 'msg_1',
    'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
    'webhook-signature': new Webhook('whsec_b3RoZXI=').sign('msg_1', now, '{}'),
  };
  await bridge.post('/weir').set(headers).send({}).expect(401);
  await bridge.post('/stripe').send({}).expect(401);
  await tell('charge.succeeded', {}, 'whsec_other').expect(401);
});

test('bills late overage on a line of its own, and no month whose budgets are unknown', () => {
  const overage = (charged) => [{ name: 'overage', meter: 'permits', charged }];
  const month = { externalId: 'cus_1', budgets: overage(0), late: { budgets: overage(40) } };
  expect(invoiceLinesOf(month as never)).toMatchObject([{ quantity: 40, cents: 8 }]);
  expect(() => invoiceLinesOf({ ...month, budgets: null } as never)).toThrow('by hand');
});
