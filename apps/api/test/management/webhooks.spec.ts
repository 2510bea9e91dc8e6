import { DAY_MS } from '@weir/contracts';
import { NEVER_MS } from '@weir/engine';
import { budget } from '@weir/testing/limits';
import { until } from '@weir/testing/until';
import { Webhook } from 'standardwebhooks';
import { booksOf } from '../../src/books';
import { newDelivery } from '../../src/books/alerts/outbox';
import { Sender } from '../../src/manage/webhooks/sender.service';
import { slackMessage } from '../../src/manage/webhooks/slack-message';
import { WebhookJobs } from '../../src/manage/webhooks/webhooks.jobs';
import { Database } from '../../src/platform/postgres/database';
import { Settings } from '../../src/platform/settings';
import { Ledger } from '../../src/sync/ledger.service';
import { startWeir, type Weir } from '../harness';
import { type Receiver, startReceiver } from './webhook-receiver';

const BUDGET_EVENTS = ['budget.warning', 'budget.exhausted'];
let weir: Weir;
let prisma: Database['prisma'];
let receiver: Receiver;
let tenantId: string;

beforeAll(async () => {
  weir = await startWeir({ env: { WEIR_WEBHOOKS_ALLOW_PRIVATE: 'true' } });
  prisma = weir.app.get(Database).prisma;
  weir.clock.set(new Date().toISOString());
});
beforeEach(async () => {
  receiver = await startReceiver();
  tenantId = (await weir.api.create('/v1/tenants', { name: 'Search team' })).id;
});
afterEach(async () => {
  await prisma.webhook.deleteMany();
  await receiver.stop();
});
afterAll(() => weir.stop());

const subscribe = (events: string[], fields = {}) =>
  weir.api.create('/v1/webhooks', { url: receiver.url, events, tenantId, ...fields });
const newKey = (fields = {}) => weir.api.create('/v1/keys', { tenantId, name: 'Key', ...fields });
const logOf = async ({ id }) => (await weir.api.get(`/v1/webhooks/${id}/deliveries`)).body.items;

/** Does now what the background does every few seconds. */
async function settle() {
  const sender = weir.app.get(Sender);
  const pool = weir.app.get(Database).pools.reports;
  const rival = booksOf(weir.app.get(Settings), pool, () => weir.clock.nowMs());
  await Promise.all([weir.app.get(Ledger).runBookJob('alerts'), rival.jobs.alerts()]);
  await sender.idle();
  await sender.dispatch();
  await sender.idle();
}

async function newlyReceived() {
  await settle();
  const events = receiver.events();
  receiver.requests.length = 0;
  return events.sort((one, other) => one.type.localeCompare(other.type));
}

describe('rotating a secret', () => {
  const rotate = ({ id }, body = {}) => weir.api.post(`/v1/webhooks/${id}/rotate`, body);

  /** Which of the secrets a receiver could verify the next event with. */
  async function verifying(...issued: { secret: string }[]) {
    await newKey();
    await settle();
    const { headers, body } = receiver.requests.pop()!;
    const sentAt = new Date(Number(headers['webhook-timestamp']) * 1000);
    const signatures = String(headers['webhook-signature']).split(' ');
    return issued.map(({ secret }) =>
      signatures.includes(new Webhook(secret).sign(String(headers['webhook-id']), sentAt, body)),
    );
  }

  it('signs with both for a day, also if an answer is lost and the request repeated', async () => {
    const startMs = weir.clock.nowMs();
    const first = await subscribe(['key.created']);
    const lost = (await rotate(first).set('Idempotency-Key', 'a').expect(200)).body;
    expect(lost.previousSecretExpiresAt).toBe(new Date(startMs + DAY_MS).toISOString());
    await rotate(first).set('Idempotency-Key', 'a').expect(200, lost);
    weir.clock.advance(1000);
    const last = (await rotate(first).expect(200)).body;

    await weir.api.post(`/v1/webhooks/${first.id}/test`).expect(200);
    const { headers, body } = receiver.requests.pop()!;
    for (const { secret } of [first, last]) {
      expect(new Webhook(secret).verify(body, headers as never)).toHaveProperty('data');
    }
    expect(await verifying(first, lost, last)).toEqual([true, true, true]);
    weir.clock.set(lost.previousSecretExpiresAt);
    expect(await verifying(first, lost, last)).toEqual([false, true, true]);
    weir.clock.set(new Date(startMs).toISOString());

    const { text } = await weir.api.get(`/v1/audit-events?tenantId=${tenantId}`).expect(200);
    expect(text.match(/webhook\.rotated/g)).toHaveLength(2);
    expect(text + (await weir.api.get('/v1/webhooks')).text).not.toContain('whsec_');
  });

  it('never drops the oldest secret to make room, and ends them all with no grace', async () => {
    const first = await subscribe(['key.created']);
    for (let count = 0; count < 5; count++) await rotate(first).expect(200);
    await rotate(first).expect(400);
    expect(await verifying(first)).toEqual([true]);
    const last = (await rotate(first, { graceMs: 0 }).expect(200)).body;
    expect(last.previousSecretExpiresAt).toBeUndefined();
    expect(await verifying(first, last)).toEqual([false, true]);
  });
});

describe('delivery', () => {
  it("signs the tenant's own key changes, and sends no secret", async () => {
    const { secret } = await subscribe(['key.created', 'key.rotated']);
    await weir.api.patch(`/v1/tenants/${tenantId}`, { externalId: 'cus_1' }).expect(200);
    await weir.api.createKey();
    const key = await newKey();
    await weir.api.patch(`/v1/keys/${key.id}`, { name: 'Not subscribed to' });
    await weir.api.post(`/v1/keys/${key.id}/rotate`);
    await weir.api.post('/v1/keys', { tenantId, name: 'Refused', planId: 'plan_x' }).expect(400);
    await settle();

    const verified = receiver.requests.map(({ body, headers }) =>
      new Webhook(secret).verify(body, headers as Record<string, string>),
    );
    expect(verified).toHaveLength(2);
    expect(await newlyReceived()).toMatchObject([
      { type: 'key.created', data: { id: key.id, tenantExternalId: 'cus_1' } },
      { type: 'key.rotated', data: { id: key.id } },
    ]);
    expect(JSON.stringify(verified)).not.toMatch(/wk_[\w-]{43}/);
  });

  it('retries under one id for three days, following no redirect, and then gives up', async () => {
    const hook = await subscribe(['key.created']);
    receiver.status = 307;
    await newKey();
    const waitsMs = [];
    for (;;) {
      await settle();
      const [{ nextAttemptAt }] = await logOf(hook);
      if (nextAttemptAt === null) break;
      waitsMs.push(Date.parse(nextAttemptAt) - weir.clock.nowMs());
      weir.clock.set(nextAttemptAt);
    }
    const schedule = [5, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400];
    const shares = waitsMs.map((ms, index) => ms / 1000 / schedule[index]);
    expect(shares.filter((share) => share >= 0.9 && share <= 1)).toHaveLength(schedule.length);
    expect(new Set(shares).size).toBeGreaterThan(1);
    const [delivery] = await logOf(hook);
    expect(delivery).toMatchObject({ status: 'failed', attempts: 10, responseStatus: 307 });
    const ids = receiver.requests.map(({ headers }) => headers['webhook-id']);
    expect(ids).toEqual(Array(10).fill(delivery.id));
  });

  it.each([
    ['seconds', () => '3600', 3_600_000],
    ['a date', (nowMs: number) => new Date(nowMs + 3_600_000).toUTCString(), 3_600_000],
    ['over a day', () => '9'.repeat(400), DAY_MS],
  ])('sends an endpoint nothing until its Retry-After of %s', async (_, header, waitMs) => {
    weir.clock.advance(1000 - (weir.clock.nowMs() % 1000));
    const hook = await subscribe(['key.created']);
    Object.assign(receiver, {
      status: 429,
      headers: { 'retry-after': header(weir.clock.nowMs()) },
    });
    await newKey();
    expect(await newlyReceived()).toHaveLength(1);
    expect(Date.parse((await logOf(hook))[0].nextAttemptAt)).toBe(weir.clock.nowMs() + waitMs);
    receiver.status = 204;
    await newKey();
    weir.clock.advance(waitMs - 1);
    expect(await newlyReceived()).toEqual([]);
    weir.clock.advance(1);
    expect(await newlyReceived()).toHaveLength(2);
  });

  it('holds retries while disabled, and is disabled by a 410', async () => {
    const hook = await subscribe(['key.created']);
    const path = `/v1/webhooks/${hook.id}`;
    receiver.status = 500;
    await newKey();
    await settle();
    await weir.api.patch(path, { status: 'disabled' });
    weir.clock.advance(5000);
    await newKey();
    await settle();
    expect(await logOf(hook)).toMatchObject([{ status: 'pending', attempts: 1 }]);

    receiver.status = 410;
    await weir.api.patch(path, { status: 'active' });
    await settle();
    expect(await logOf(hook)).toMatchObject([{ status: 'failed', attempts: 2 }]);
    expect((await weir.api.get(path)).body.status).toBe('disabled');
  });

  it('sends a failed delivery again, under the same id', async () => {
    const hook = await subscribe(['key.created']);
    const path = `/v1/webhooks/${hook.id}`;
    receiver.status = 410;
    await newKey();
    await settle();
    await weir.api.patch(path, { status: 'active' });
    await newKey();
    await settle();
    const [{ id: deliveryId }] = await logOf(hook);
    await weir.api.post(`${path}/resend`).expect(400);

    receiver.status = 200;
    await weir.api.patch(path, { status: 'active' });
    await weir.api.post(`${path}/resend`, { deliveryId }).expect(200, { count: 1 });
    await settle();
    expect(receiver.requests.slice(2)).toMatchObject([{ headers: { 'webhook-id': deliveryId } }]);
    await weir.api.post(`${path}/resend`, { deliveryId }).expect(404);
    await weir.api.post(`${path}/resend`).expect(200, { count: 1 });
    await settle();
    expect(await logOf(hook)).toMatchObject([{ status: 'delivered' }, { status: 'delivered' }]);
  });

  it('sends each once when two senders share the outbox', async () => {
    const hook = await subscribe(['key.created']);
    const now = weir.clock.now();
    const due = () => ({
      ...newDelivery(hook.id, { type: 't', data: {} }, now),
      nextAttemptAt: now,
    });
    await prisma.webhookDelivery.createMany({ data: Array.from({ length: 60 }, due) });
    const first = weir.app.get(Sender);
    const second: Sender = Object.assign(Object.create(first), { lanes: new Map() });
    await Promise.all([first.dispatch(), second.dispatch()]);
    await Promise.all([first.idle(), second.idle()]);
    const ids = receiver.requests.map(({ headers }) => headers['webhook-id']);
    expect([ids.length, new Set(ids).size]).toEqual([60, 60]);
  });

  it('tests at once, and keeps tokens out of the audit log', async () => {
    const hook = await subscribe(['key.created'], { url: `${receiver.url}/hidden?token=hidden` });
    await weir.api
      .patch(`/v1/webhooks/${hook.id}`, { url: `${receiver.url}/hidden/2` })
      .expect(200);
    const [edit] = (await weir.api.get(`/v1/audit-events?resourceId=${hook.id}`)).body.items;
    expect(edit.after).toMatchObject({
      url: `${new URL(receiver.url).origin}/…`,
      urlChanged: true,
    });
    const { body } = await weir.api.post(`/v1/webhooks/${hook.id}/test`).expect(200);
    expect(body).toMatchObject({ event: 'webhook.test', status: 'delivered', responseStatus: 204 });
    expect(await logOf(hook)).toEqual([body]);
    expect((await weir.api.get('/v1/audit-events')).text).not.toMatch(/hidden|whsec_/);
    expect((await weir.api.get('/v1/webhooks')).text).not.toContain('whsec_');
  });

  it('logs the newest 1000 for 30 days', async () => {
    const hook = await subscribe(['key.created']);
    const data = Array.from({ length: 1005 }, () => ({
      ...newDelivery(hook.id, { type: 't', data: {} }, weir.clock.now()),
      status: 'delivered',
    }));
    await prisma.webhookDelivery.createMany({ data });
    await weir.app.get(WebhookJobs).prune();
    expect(await prisma.webhookDelivery.count()).toBe(1000);
    expect((await logOf(hook))[0].id).toBe(data.at(-1)!.id);
    weir.clock.advance(30 * DAY_MS + 1);
    await weir.app.get(WebhookJobs).prune();
    expect(await logOf(hook)).toEqual([]);
  });

  it('keeps a failed period.closed for those days, however many follow it', async () => {
    const hook = await subscribe(['period.closed']);
    const finished = (type: string, status: string) => ({
      ...newDelivery(hook.id, { type, data: {} }, weir.clock.now()),
      status,
    });
    const data = [finished('period.closed', 'failed'), finished('key.created', 'failed')];
    while (data.length < 1005) data.push(finished('period.closed', 'delivered'));
    await prisma.webhookDelivery.createMany({ data });
    const path = `/v1/webhooks/${hook.id}/deliveries?status=`;
    const failedAfter = async (ms: number) => {
      weir.clock.advance(ms);
      await weir.app.get(WebhookJobs).prune();
      return (await weir.api.get(`${path}failed`).expect(200)).body.items;
    };
    expect(await failedAfter(29 * DAY_MS)).toMatchObject([{ id: data[0].id }]);
    expect(await failedAfter(2 * DAY_MS)).toEqual([]);
    await weir.api.get(`${path}lost`).expect(400);
  });
});

describe('alerts', () => {
  beforeEach(() => weir.clock.set('2030-01-15T12:00:00Z'));

  /** Writes a budget's total as compaction does. */
  async function setTotal(ownerId: string, used: number, fields = {}) {
    const { period = 'month', periodEnd = Date.parse('2030-02-01'), granted = 0 } = fields as never;
    const id = { ownerId, balanceId: `allowance:permits:${period}`, periodEnd };
    const update = { used, granted, updatedAt: weir.clock.now(), stampUntil: 0 };
    await prisma.budgetTotal.upsert({
      where: { ownerId_balanceId_periodEnd: id },
      create: { ...id, ...update, tenantId, createdAt: weir.clock.now() },
      update,
    });
  }

  it('follow real calls', async () => {
    await subscribe(BUDGET_EVENTS, { tenantId: null });
    const key = await newKey({ limits: [budget(10)] });
    await weir.api.post('/v1/check', { key: key.secret, cost: 8 }).expect(200);
    await until(async () => (await settle(), receiver.requests.length > 0));
    expect(await newlyReceived()).toMatchObject([
      { type: 'budget.warning', data: { keyId: key.id, used: 8, quota: 10 } },
    ]);
  });

  it('come at 80% and 100% of a budget and its grants, once per period', async () => {
    await subscribe(BUDGET_EVENTS);
    const plan = await weir.api.create('/v1/plans', { name: 'Free', limits: [budget(90)] });
    const key = await newKey({ planId: plan.id });
    const after = async (used: number, fields = {}) => {
      await setTotal(key.id, used, { granted: 10, ...fields });
      return newlyReceived();
    };
    expect(await after(79)).toEqual([]);
    expect(await after(80)).toEqual([
      {
        type: 'budget.warning',
        timestamp: '2030-01-15T12:00:00.000Z',
        data: {
          ...{ owner: 'key', tenantId, tenantName: 'Search team', keyId: key.id, keyName: 'Key' },
          ...{ limitName: 'allowance', meter: 'permits', period: 'month', mode: 'enforce' },
          ...{ quota: 100, used: 80, resetsAt: '2030-02-01T00:00:00.000Z' },
        },
      },
    ]);
    expect(await after(99)).toEqual([]);
    expect(await after(100)).toMatchObject([{ type: 'budget.exhausted' }]);
    expect(await after(200, { granted: 110 })).toEqual([]);
    weir.clock.set('2030-02-01T00:00:00Z');
    expect(await after(100, { periodEnd: Date.parse('2030-03-01') })).toHaveLength(2);
  });

  it("come when a tenant's own limit is cut below what it used long ago", async () => {
    await subscribe(['budget.exhausted']);
    const plan = await weir.api.create('/v1/plans', { name: 'Large', limits: [budget(1000)] });
    await weir.api.patch(`/v1/tenants/${tenantId}`, { planId: plan.id });
    await setTotal(tenantId, 50);
    weir.clock.advance(DAY_MS);
    await weir.api.patch(`/v1/tenants/${tenantId}`, { limits: [budget(50, 'day')] });
    expect(await newlyReceived()).toEqual([]);
    await weir.api.patch(`/v1/tenants/${tenantId}`, { limits: [budget(50)] });
    expect(await newlyReceived()).toMatchObject([{ data: { owner: 'tenant', keyId: null } }]);
  });

  it('come again for prepaid credit after a top-up', async () => {
    await subscribe(['budget.exhausted']);
    const key = await newKey({ limits: [budget(0, 'lifetime')] });
    for (const granted of [500, 1000]) {
      await setTotal(key.id, granted, { period: 'lifetime', periodEnd: NEVER_MS, granted });
      expect(await newlyReceived()).toMatchObject([{ data: { quota: granted, resetsAt: null } }]);
    }
  });

  it('come once, a week before a key expires, and again if that time changes', async () => {
    await subscribe(['key.expiring']);
    const expiresAt = '2030-01-23T12:00:00.000Z';
    const key = await newKey({ expiresAt });
    await newKey({ expiresAt, status: 'disabled' });
    await weir.api.createKey({ expiresAt });
    expect(await newlyReceived()).toEqual([]);
    weir.clock.advance(DAY_MS);
    expect(await newlyReceived()).toMatchObject([{ data: { id: key.id, expiresAt } }]);
    expect(await newlyReceived()).toEqual([]);
    await weir.api.patch(`/v1/keys/${key.id}`, { expiresAt: '2030-01-20T12:00:00Z' });
    expect(await newlyReceived()).toHaveLength(1);
  });
});

describe('for a chat', () => {
  it('says in a sentence what happened to the labels that it hears of', async () => {
    const limits = [
      budget(2_000_000, 'lifetime', { name: 'spend', meter: 'microUsd', per: ['team'] }),
    ];
    await weir.api.patch(`/v1/tenants/${tenantId}`, { limits }).expect(200);
    const fields = { format: 'slack', when: { team: 'se*' } };
    const hook = await subscribe(['budget.warning', 'key.created'], fields);
    for (const team of ['search', 'ads']) {
      await weir.api.post('/v1/check', {
        tenantId,
        cost: { microUsd: 1_612_345 },
        labels: { team },
      });
      await newKey({ name: `<!channel> & *${team}*\n`, labels: { team } });
    }
    await newKey();
    await weir.app.get(Ledger).sync();
    await weir.app.get(Ledger).compactTotals();
    await settle();

    const sent = receiver.events();
    expect(sent.map(({ text }) => text).sort()).toEqual([
      'Search team (team search): the budget "spend" has reached 80%. It has used $1.612345 of $2.00.',
      'Search team: the key "&lt;!channel&gt; &amp; *search* " was created.',
    ]);
    expect(sent[0]).toMatchObject({
      mrkdwn: false,
      blocks: [{ text: { type: 'plain_text', text: sent[0].text } }],
    });
    expect((await logOf(hook)).map(({ payload }) => payload.type)).toContain('key.created');
  });

  it.each([
    [
      'grant.expired',
      '"tenantName":"A","keyName":"K","limitName":"credit","meter":"microUsd","remaining":1500000',
      'A, key "K": a grant to "credit" expired with $1.50 left.',
    ],
    [
      'period.closed',
      '"name":"A","from":"2027-01-01T00:00:00Z","to":"2027-02-01T00:00:00Z","cost":{"microUsd":9007199254740993}',
      'It cost $9,007,199,254.740993.',
    ],
    [
      'price.missing',
      '"tenantName":"A","priceListName":"Models","labels":{"model":"m"},"meters":["tokens"]',
      'A (model m): the price list "Models" has no rate for tokens.',
    ],
    [
      'budget.refused',
      '"tenantName":"A","limitName":"b","meter":"tokens","cost":1200,"quota":1000,"used":0',
      'cost 1,200 tokens. It has used 0 tokens of 1,000 tokens.',
    ],
    ['key.updated', `"tenantName":"A","name":"${'&'.repeat(700)}"`, '&amp;'],
  ])('words %s within what Slack takes', (type, data, ending) => {
    const { text } = JSON.parse(slackMessage(`{"type":"${type}","data":{${data}}}`));
    expect(text.slice(-ending.length)).toBe(ending);
    expect(text.length).toBeLessThanOrEqual(3000);
  });

  it("hears of a key's own budget by the key's labels", async () => {
    await subscribe(['budget.exhausted'], { when: { team: 'search' } });
    for (const team of ['search', 'ads']) {
      const key = await newKey({ name: team, labels: { team }, limits: [budget(1)] });
      await weir.api.post('/v1/check', { key: key.secret }).expect(200);
    }
    await weir.app.get(Ledger).sync();
    await weir.app.get(Ledger).compactTotals();
    await settle();
    expect(receiver.events()).toMatchObject([{ data: { keyName: 'search' } }]);
  });

  it('refuses a when for events that have no labels', async () => {
    const { id } = await subscribe(['period.closed']);
    await weir.api.patch(`/v1/webhooks/${id}`, { when: { team: 'a' } }).expect(400, /no labels/);
    expect((await weir.api.get(`/v1/webhooks/${id}`)).body.when).toBeUndefined();
  });
});
