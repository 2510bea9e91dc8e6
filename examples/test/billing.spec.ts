import { freePort } from '@weir/testing/child';
import { ADMIN_TOKEN } from '@weir/testing/stores';
import { until } from '@weir/testing/until';
import supertest from 'supertest';
import { Webhook } from 'standardwebhooks';
import { Database } from '../../apps/api/src/platform/postgres/database';
import { ManualClock, startWeir } from '../../apps/api/test/harness';
import { invoiceLinesOf } from '../billing/invoice-lines';
import { runExample } from './run-example';

let weir, example, billing, bridge, tenantId;
beforeAll(async () => {
  // A month that has ended by now, as signatures are checked against the real time.
  const clock = new ManualClock(new Date(Date.now() - 33 * 86_400_000).toISOString());
  weir = await startWeir({ clock, env: { WEIR_WEBHOOKS_ALLOW_PRIVATE: 'true' } });
  const port = String(await freePort());
  example = runExample('billing', {
    WEIR_URL: weir.url,
    WEIR_TOKEN: ADMIN_TOKEN,
    BRIDGE_PORT: port,
  });
  billing = supertest((await example.printed(/curl (\S+)\/payments/))[1]);
  bridge = supertest(`http://127.0.0.1:${port}`);
  tenantId = (await weir.api.get('/v1/tenants')).body.items[0].id;
});
afterAll(() => Promise.all([example.stop(), weir.stop()]));

test("takes the manual's customer from a payment to an invoice, each once", async () => {
  const payment = (await billing.post('/payments').send({ customer: 'cus_example', cents: 2000 }))
    .body;
  await billing.post('/payments').send(payment).expect(201);
  await billing.post('/payments').send({ customer: 'cus_nobody', cents: 1 }).expect(502);
  await billing.post('/payments').send({ cents: 1 }).expect(502);
  const grants = (await weir.api.get(`/v1/tenants/${tenantId}/grants`)).body.items;
  expect(grants).toMatchObject([{ amount: 20_000, remaining: 20_000 }]);

  await weir.api.post('/v1/check', { tenantId, cost: 132_500 }).expect(200);
  weir.clock.set(new Date().toISOString());
  const statement = (await weir.api.get('/v1/statements')).body.items.at(-1);
  expect(statement.budgets.map(({ charged }) => charged)).toEqual([100_000, 20_000, 12_500]);
  const { webhookDelivery } = weir.app.get(Database).prisma;
  const delivered = () =>
    until(async () => (await webhookDelivery.count({ where: { status: 'pending' } })) === 0);
  await delivered();
  // As if Weir had lost the bridge's answers.
  await webhookDelivery.updateMany({
    data: { status: 'pending', nextAttemptAt: weir.clock.now() },
  });
  await delivered();
  expect(await webhookDelivery.findFirst()).toMatchObject({ status: 'delivered', attempts: 2 });
  expect((await billing.get('/invoice-lines')).body).toMatchObject([
    { customer: 'cus_example', from: statement.from, quantity: 12_500, cents: 2500 },
  ]);
});

test.each(['/weir', '/payments'])('%s takes no message that another has signed', async (path) => {
  const now = new Date();
  const headers = {
    'webhook-id': 'msg_1',
    'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
    'webhook-signature': new Webhook('whsec_b3RoZXI=').sign('msg_1', now, '{}'),
  };
  await bridge.post(path).set(headers).send({}).expect(401);
});

test('bills late overage on a line of its own, and no month whose budgets are unknown', () => {
  const overage = (charged) => [{ name: 'overage', meter: 'permits', charged }];
  const month = { externalId: 'cus_1', budgets: overage(0), late: { budgets: overage(40) } };
  expect(invoiceLinesOf(month as never)).toMatchObject([{ quantity: 40, cents: 8 }]);
  expect(() => invoiceLinesOf({ ...month, budgets: null } as never)).toThrow('by hand');
});
