import { describeWith } from '@weir/testing/describe-with';
import { embeddedStores, freshStores } from '@weir/testing/stores';
import { until } from '@weir/testing/until';
import { startWeirProcess } from '@weir/testing/weir-process';
import { Redis } from 'ioredis';
import fs from 'node:fs';
import path from 'node:path';
import { ExpiryCharges } from '../../src/decisions/expiry-charges.job';
import { AuditRetention } from '../../src/manage/audit/audit-retention.job';
import { Database } from '../../src/platform/postgres/database';
import { Ledger } from '../../src/sync/ledger.service';
import { REAL_TIME, startWeir, type Weir } from '../harness';
import { type Receiver, startReceiver } from '../management/webhook-receiver';
import { compact, query, report } from './deltas';

const DAY = 86_400_000;
const ALLOWANCE = {
  name: 'allowance',
  kind: 'budget',
  amount: 100,
  period: 'month',
  per: ['user'],
};

async function columnsWith(weir: Weir, text: string) {
  const { rows } = await query(
    weir,
    `SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = current_schema()`,
  );
  const tests = rows.map(
    ({ table_name: table, column_name: column }) =>
      `SELECT '${table}.${column}' AS place FROM "${table}"
       WHERE strpos("${column}"::text, $1) > 0 OR strpos("${column}"::text, $2) > 0`,
  );
  const values = [text, Buffer.from(text).toString('hex')];
  return (await query(weir, tests.join(' UNION '), values)).rows.map(({ place }) => place).sort();
}

/** All that Redis has of the installation, or the embedded journal's files. */
async function engineContents(weir: Weir) {
  const { REDIS_URL, WEIR_DATA_DIR } = weir.stores;
  if (!REDIS_URL) {
    const dir = path.join(WEIR_DATA_DIR, 'journal');
    return fs
      .readdirSync(dir)
      .map((name) => fs.readFileSync(path.join(dir, name), 'latin1'))
      .join();
  }
  const redis = new Redis(REDIS_URL);
  const readers = {
    hash: (key: string) => redis.hgetall(key),
    zset: (key: string) => redis.zrange(key, 0, -1),
    stream: (key: string) => redis.xrange(key, '-', '+'),
  };
  const contents = [];
  for (const key of await redis.keys(`*${weir.app.get(Database).installation.namespace}*`)) {
    const type = await redis.type(key);
    if (type !== 'none') contents.push(key, await readers[type](key));
  }
  redis.disconnect();
  expect(contents).not.toEqual([]);
  return JSON.stringify(contents);
}

describe.each([
  ['servers', freshStores],
  ['embedded', embeddedStores],
])('erasure and retention, %s', (_, stores) => {
  let weir: Weir;
  let receiver: Receiver;
  beforeAll(async () => {
    const env = {
      WEIR_WEBHOOKS_ALLOW_PRIVATE: 'true',
      WEIR_KEEP_LABELS_DAYS: '10',
      WEIR_KEEP_REFUSALS_DAYS: '20',
      WEIR_KEEP_AUDIT_DAYS: '30',
    };
    [weir, receiver] = await Promise.all([
      startWeir({ stores: await stores(), env }),
      startReceiver(),
    ]);
  });
  afterAll(() => Promise.all([weir.stop(), receiver.stop()]));

  const erase = (tenantId: string, user: string) =>
    weir.api.post(`/v1/tenants/${tenantId}/erase`, { labels: { user } });
  const byUser = async (tenantId: string, range = {}) => {
    const { groups } = await report(weir, { tenantId, groupBy: 'label.user', ...range });
    return groups.map(({ id, cost }) => [id, cost.permits]);
  };
  const expectGone = async (mark: string) => {
    expect(await columnsWith(weir, mark)).toEqual([]);
    expect(await engineContents(weir)).not.toContain(mark);
  };

  it('leaves the value nowhere, later settlements included, and every total as it was', async () => {
    const { api } = weir;
    const [mark, user] = ['zoe.example', 'zoe.example "ü*"'];
    const labels = { user, model: 'm' };
    const pattern = user.replace('*', '[*]');
    const naming = { ...ALLOWANCE, overrides: [{ when: { user: pattern }, amount: 50 }] };
    const plan = await api.create('/v1/plans', { name: 'Shared', limits: [naming] });
    const { id: keyId, tenantId } = await api.createKey({}, { planId: plan.id, callLogDays: 30 });
    const events = ['budget.exhausted', 'budget.refused', 'key.created'];
    await api.create('/v1/webhooks', { url: receiver.url, events });
    const own = await api.create('/v1/keys', { tenantId, name: 'Own', labels: { user } });

    for (const [named, remove] of [
      [own.id, () => api.delete(`/v1/keys/${own.id}`).expect(204)],
      [plan.id, () => api.patch(`/v1/plans/${plan.id}`, { limits: [ALLOWANCE] }).expect(200)],
    ] as const) {
      const { body } = await erase(tenantId, user).expect(409);
      expect(body).toMatchObject({ code: 'label_in_use', detail: expect.stringContaining(named) });
      await remove();
    }

    const call = { keyId, labels };
    const grant = { limitName: 'allowance', amount: 20, labels: { user }, idempotencyKey: 'g' };
    const { grantId } = (await api.post(`/v1/tenants/${tenantId}/grants`, grant)).body;
    const reserve = async (fields: object) =>
      (await api.post('/v1/reservations', { ...call, ...fields }).expect(200)).body.reservationId;
    const held = await reserve({ cost: 5, ttlMs: 600_000 });
    await reserve({ cost: 1, ttlMs: 60_000, onExpiry: 'charge' });
    await reserve({ cost: 1, ttlMs: 60_000 });
    await api.post('/v1/check', { keyId, labels: { user: 'other' } }).expect(200);
    await api.post('/v1/check', { ...call, cost: 70 }).expect(200);
    await api.post('/v1/check', { ...call, cost: 90 }).expect(429);
    await weir.app.get(Ledger).catchUp();
    await weir.app.get(Ledger).compactTotals();
    await weir.app.get(Ledger).runBookJob('alerts');
    await compact(weir);
    await query(
      weir,
      `INSERT INTO unreadable_entries (shard, epoch, seq, fields, reason) VALUES ('0', 1, 1, $1, '')`,
      [[Buffer.from(JSON.stringify({ tenantId, labels }))]],
    );
    const stored = [
      ...['alert_rounds.labels', 'audit_events.after', 'budget_totals.labels', 'call_log.labels'],
      ...['calls.labels', 'changes.adjustments', 'grants.labels', 'keys.labels'],
      ...['label_sets.labels', 'plan_versions.limits', 'refusal_log.details', 'refusal_log.labels'],
      ...['unreadable_entries.fields', 'webhook_deliveries.payload'],
    ];
    expect(await columnsWith(weir, mark)).toEqual(expect.arrayContaining(stored));
    // A repeat's reply rests on the first call's entry.
    const keyed = { ...call, cost: 10, idempotencyKey: 'once' };
    for (let times = 2; times-- > 0;) await api.post('/v1/check', keyed).expect(200);

    const ledger = weir.app.get(Ledger);
    jest.spyOn(ledger, 'drain').mockImplementationOnce(async () => {
      await ledger.drain(tenantId);
      await reserve({ cost: 2, ttlMs: 60_000, onExpiry: 'charge' });
    });
    const token = (await erase(tenantId, user).expect(200)).body.labels.user;
    await expectGone(mark);
    expect(await byUser(tenantId)).toEqual([
      [token, 80],
      ['other', 1],
    ]);

    weir.clock.advance(120_000);
    await api.post(`/v1/reservations/${held}/settle`, { cost: 7 }).expect(200);
    await weir.app.get(ExpiryCharges).run();
    await api.post(`/v1/tenants/${tenantId}/grants/${grantId}/void`).expect(200);
    expect((await byUser(tenantId))[0]).toEqual([token, 90]);
    await expectGone(mark);
    const { items } = await report(weir, { tenantId }, '/v1/statements');
    expect(items).toMatchObject([{ rejected: 1, cost: { permits: 91 } }]);
    const balance = await report(weir, { 'label.user': user }, `/v1/tenants/${tenantId}/balance`);
    expect(balance.limits).toMatchObject([{ used: 90, held: 0, remaining: 10 }]);
    expect((await erase(tenantId, user).expect(200)).body.labels.user).toBe(token);

    weir.clock.advance(1000);
    await api.post('/v1/check', { ...call, cost: 10 }).expect(200);
    await api.post('/v1/check', call).expect(429);
    expect(await byUser(tenantId)).toContainEqual([user, 10]);
  });

  it('finishes when it is repeated after a failure midway, and touches no other tenant or label', async () => {
    const keys = [await weir.api.createKey(), await weir.api.createKey({}, { callLogDays: 1 })];
    for (const { id: keyId } of keys) {
      await weir.api.post('/v1/check', { keyId, labels: { user: '7', team: '7' } }).expect(200);
    }
    const [{ tenantId: other }, { tenantId }] = keys;
    await weir.app.get(Ledger).catchUp();
    await query(
      weir,
      `ALTER TABLE call_log ADD CONSTRAINT fails CHECK (labels ->> 'user' = '7') NOT VALID`,
    );
    await erase(tenantId, '7').expect(500);
    await query(weir, 'ALTER TABLE call_log DROP CONSTRAINT fails');

    const token = (await erase(tenantId, '7').expect(200)).body.labels.user;
    const logged = await query(weir, 'SELECT labels FROM call_log WHERE tenant_id = $1', [
      tenantId,
    ]);
    expect(logged.rows).toEqual([{ labels: { user: token, team: '7' } }]);
    expect([await byUser(tenantId), await byUser(other)]).toEqual([[[token, 1]], [['7', 1]]]);
    await erase('ten_00000000000000000000', '7').expect(404);
    await erase(tenantId, '').expect(400);
  });

  it('keeps labels, refusals and the audit log for as long as the settings say', async () => {
    const { id: keyId, tenantId } = await weir.api.createKey({ limits: [ALLOWANCE] });
    const check = (user: string, cost: number) =>
      weir.api.post('/v1/check', { keyId, cost, labels: { user } });
    const from = new Date(weir.clock.nowMs()).toISOString();
    await check('short-lived', 60).expect(200);
    await check('short-lived', 60).expect(429);
    const after = async (days: number) => {
      weir.clock.advance(days * DAY);
      await weir.app.get(Ledger).catchUp();
      await compact(weir);
      await weir.app.get(AuditRetention).run();
      const logged = await report(weir, { tenantId }, '/v1/refusals');
      const audit = await report(weir, { tenantId }, '/v1/audit-events');
      const { incomplete } = await report(weir, { tenantId, from, 'label.user': 'short-lived' });
      return [
        await byUser(tenantId, { from }),
        incomplete,
        logged.items.length,
        audit.items.length,
      ];
    };

    expect(await after(9)).toEqual([[['short-lived', 60]], undefined, 1, 2]);
    await check('recent', 1).expect(200);
    const groups = [
      [null, 60],
      ['recent', 1],
    ];
    expect(await after(3)).toEqual([groups, true, 1, 2]);
    expect(await columnsWith(weir, 'short-lived')).not.toContain('label_sets.labels');
    expect(await after(10)).toEqual([[[null, 61]], true, 0, 2]);
    expect(await columnsWith(weir, 'short-lived')).not.toContain('refusal_log.labels');
    expect(await after(9)).toEqual([[[null, 61]], true, 0, 0]);
  });
});

describeWith('postgres', 'redis')('an erasure whose process is killed', () => {
  it('is finished by another, under the same token', async () => {
    const weir = await startWeir({ clock: REAL_TIME });
    const victim = await startWeirProcess({ stores: weir.stores });
    const { id: keyId, tenantId } = await weir.api.createKey(
      { limits: [ALLOWANCE] },
      { callLogDays: 1 },
    );
    const labels = { user: 'cut.short' };
    await victim.api.post('/v1/check', { keyId, labels, idempotencyKey: 'once' }).expect(200);
    await weir.app.get(Ledger).catchUp();
    const blocker = await weir.app.get(Database).pools.management.connect();
    await blocker.query('BEGIN; SELECT FROM call_log FOR UPDATE');

    const path = `/v1/tenants/${tenantId}/erase`;
    const cutShort = victim.api.post(path, { labels }).catch(() => 'no answer');
    const blocked = 'SELECT FROM pg_locks WHERE pg_backend_pid() = ANY (pg_blocking_pids(pid))';
    await until(async () => (await blocker.query(blocked)).rowCount);
    await victim.stop('SIGKILL');
    await blocker.query('ROLLBACK').finally(() => blocker.release());
    expect(await cutShort).toBe('no answer');
    expect(await columnsWith(weir, labels.user)).toContain('call_log.labels');
    const [{ token }] = (await query(weir, 'SELECT token FROM erasures')).rows;

    expect((await weir.api.post(path, { labels }).expect(200)).body.labels.user).toBe(token);
    expect(await columnsWith(weir, labels.user)).toEqual([]);
    expect(await engineContents(weir)).not.toContain(labels.user);
    const { groups } = await report(weir, { tenantId, groupBy: 'label.user' });
    await weir.stop();
    expect(groups).toMatchObject([{ id: token, allowed: 1 }]);
  });
});
