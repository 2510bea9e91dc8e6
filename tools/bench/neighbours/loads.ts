// What one tenant can do with its own credentials, within the stated limits.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { budget, concurrency } from '../../testing/limits';
import type { Tenant } from './tenant';

/** One step is repeated by so many callers at once. */
export interface Load {
  callers: number;
  step(): Promise<unknown>;
  /** What the steps may be answered. */
  statuses?: number[];
  /** Resolves when enough has been sent, if that takes more than time. */
  enough?: Promise<unknown>;
  stop?(): Promise<void>;
}

const DAY_MS = 86_400_000;
/** What Redis keeps for one key with default settings: half of its tenant's room. */
export const MAX_BALANCES = 2_000_000;

const times = <Item>(length: number, item: (at: number) => Item) =>
  Array.from({ length }, (_, at) => item(at));
const named = (length: number, value: (at: number) => unknown) =>
  Object.fromEntries(times(length, (at) => [`n${at}`, value(at)]));
const perUser = (at: number, fields = {}) =>
  budget(1e12, 'month', { name: `l${at}`, per: ['user'], ...fields });

/** Close to 10,000 patterns, which is all that a list may have. */
const overriding = (label: string, pattern: (at: number) => string) =>
  times(39, (limit) =>
    perUser(limit, {
      per: [label],
      overrides: times(256, (at) => ({
        when: { [label]: pattern(limit * 256 + at) },
        amount: 1e9,
      })),
    }),
  );
/** Postgres cannot compress them. */
const MEGABYTE_OF_LIMITS = overriding('user', () => randomBytes(45).toString('base64url'));

function posting(tenant: Tenant, callers: number, path: string, body: object): Load {
  const json = JSON.stringify(body);
  return { callers, step: () => tenant.send('POST', path, json) };
}

async function batchOn(tenant: Tenant, limits: object[]): Promise<Load> {
  const keyId = await tenant.keyWith(limits);
  const checks = times(1000, (at) => ({ keyId, labels: { user: `u${at}` } }));
  return posting(tenant, 4, '/v1/check/batch', { checks });
}

/** As many as each tenant may have, to an endpoint that takes 5 s. Answers how to remove them. */
async function slowWebhooks(tenants: Tenant[], events: string[]): Promise<() => Promise<void>> {
  const server = http.createServer((request, response) => {
    request.resume();
    setTimeout(() => response.end(), 5000).unref();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  const removals: (() => PromiseLike<unknown>)[] = [];
  for (const { api } of tenants) {
    for (let made = 0; made < 20; made++) {
      const { id } = await api.create('/v1/webhooks', { url, events });
      removals.push(() => api.delete(`/v1/webhooks/${id}`));
    }
  }
  return async () => {
    for (const remove of removals) await remove();
    server.close().closeAllConnections();
  };
}

export const LOADS: Record<string, (tenant: Tenant, another: Tenant) => Promise<Load>> = {
  async holds(tenant) {
    const keyId = await tenant.keyWith([concurrency(1e6)]);
    const calls = times(1000, () => ({ reserve: { keyId, ttlMs: DAY_MS } }));
    for (let made = 0; made < 10; made++) await tenant.api.post('/v1/calls', { calls }).expect(200);
    return { callers: 8, step: () => tenant.send('GET', `/v1/keys/${keyId}/holds?pageSize=1000`) };
  },

  balances: (tenant) => batchOn(tenant, times(64, perUser)),

  async grants(tenant) {
    const chain = times(4, (at) =>
      budget(0, 'lifetime', { name: `l${at}`, overflowTo: at < 3 ? `l${at + 1}` : undefined }),
    );
    const keyId = await tenant.keyWith(chain);
    for (let at = 0; at < 4 * 64; at++) {
      const expiresAt = new Date(Date.now() + (at + 1) * DAY_MS).toISOString();
      const grant = { limitName: `l${at % 4}`, amount: 1e6, expiresAt, idempotencyKey: `g${at}` };
      await tenant.api.post(`/v1/keys/${keyId}/grants`, grant).expect(200);
    }
    return posting(tenant, 4, '/v1/check/batch', { checks: times(1000, () => ({ keyId })) });
  },

  overrides: (tenant) =>
    batchOn(
      tenant,
      overriding('user', (at) => `*-${at}-*`),
    ),

  async simulation(tenant) {
    const calls = times(10_000, (atMs) => ({ atMs }));
    const limits = times(64, (at) => budget(1e9, 'month', { name: `l${at}` }));
    return { ...posting(tenant, 4, '/v1/simulate', { limits, calls }), statuses: [400] };
  },

  async labels(tenant) {
    const keyId = await tenant.keyWith([]);
    let calls = 0;
    const cost = named(16, () => 1);
    const check = () => ({ keyId, cost, labels: named(8, () => `${calls++}`.padEnd(256, 'x')) });
    const step = () =>
      tenant.send('POST', '/v1/check/batch', JSON.stringify({ checks: times(400, check) }));
    return { callers: 4, step };
  },

  async gate(tenant) {
    const gate = { keylessTenantId: tenant.id, labels: named(8, (at) => `x-n${at}`) };
    const token = { name: 'Gateway', role: 'enforce', tenantId: tenant.id, gate };
    const { secret } = await tenant.api.create('/v1/access-tokens', token);
    let calls = 0;
    const label = (at: number) => [`x-n${at}`, `${calls++}`.padEnd(256, 'x')];
    const headers = () => ({ 'x-weir-token': secret, ...Object.fromEntries(times(8, label)) });
    return { callers: 32, step: () => tenant.send('GET', '/v1/gate', undefined, headers()) };
  },

  async alerts(tenant) {
    const alertAt = times(10, (at) => at + 1);
    const keyId = await tenant.keyWith([perUser(0, { amount: 1, alertAt })]);
    const events = ['budget.warning', 'budget.exhausted', 'budget.refused'];
    const stop = await slowWebhooks([tenant], events);
    let calls = 0;
    const check = () => ({ keyId, labels: { user: `u${calls++ >> 1}` } });
    const step = () =>
      tenant.send('POST', '/v1/check/batch', JSON.stringify({ checks: times(1000, check) }));
    return { callers: 4, step, stop };
  },

  async audit(tenant) {
    const keyId = await tenant.keyWith(MEGABYTE_OF_LIMITS);
    let steps = 0;
    const step = () =>
      steps++ % 2 === 0
        ? tenant.send('PATCH', `/v1/keys/${keyId}`, JSON.stringify({ name: `Key ${steps}` }))
        : tenant.send('GET', '/v1/audit-events?pageSize=1000');
    return { callers: 8, step };
  },

  async series(tenant) {
    const cookie = await tenant.portalCookie();
    const from = new Date(Date.now() - 200 * DAY_MS).toISOString();
    const path = `/v1/portal/usage?interval=hour&from=${from}`;
    return { callers: 32, step: () => tenant.send('GET', path, undefined, { cookie }) };
  },

  async webhooks(...tenants) {
    const stop = await slowWebhooks(tenants, ['key.created']);
    const step = () =>
      Promise.all(tenants.map((one) => one.send('POST', '/v1/keys', '{"name":"Key"}')));
    return { callers: 2, step, stop };
  },

  async events(tenant) {
    const keyId = await tenant.keyWith(MEGABYTE_OF_LIMITS);
    const stop = await slowWebhooks([tenant], ['key.updated']);
    let edits = 0;
    const step = () =>
      tenant.send('PATCH', `/v1/keys/${keyId}`, JSON.stringify({ name: `Key ${edits++}` }));
    return { callers: 4, step, stop };
  },

  async pages(tenant) {
    const url = 'http://127.0.0.1:9/';
    const { id } = await tenant.api.create('/v1/webhooks', { url, events: ['key.created'] });
    for (let made = 0; made < 7; made++) await tenant.keyWith(MEGABYTE_OF_LIMITS);
    const paths = ['/v1/keys', `/v1/webhooks/${id}/deliveries`];
    let steps = 0;
    const step = () => tenant.send('GET', `${paths[(steps++ >> 1) % 2]}?pageSize=1000`);
    const stop = async () => void (await tenant.api.delete(`/v1/webhooks/${id}`));
    return { callers: 8, step, stop };
  },

  async imports(tenant) {
    const key = () => ({
      name: 'Key',
      key: randomBytes(24).toString('hex'),
      metadata: { note: randomBytes(2000).toString('hex') },
    });
    return posting(tenant, 2, `/v1/keys/import?tenantId=${tenant.id}`, times(15_000, key));
  },

  async oversize(tenant) {
    const keyId = await tenant.keyWith([]);
    const bodies = [
      ['/v1/check', { keyId, labels: named(90_000, () => 1) }],
      ['/v1/check/batch', { checks: times(300_000, () => ({})) }],
      [
        '/v1/plans',
        { name: 'Plan', limits: [perUser(0, { when: { user: times(400_000, () => 1) } })] },
      ],
    ] as const;
    const loads = bodies.map(([path, body]) => posting(tenant, 1, path, body));
    return {
      callers: 2,
      step: () => Promise.all(loads.map(({ step }) => step())),
      statuses: [400],
    };
  },

  async edits(tenant) {
    const keyId = await tenant.keyWith([]);
    let edits = 0;
    const step = () =>
      tenant.send('PATCH', `/v1/keys/${keyId}`, JSON.stringify({ limits: [budget(++edits)] }));
    return { callers: 64, step };
  },

  async addresses(tenant) {
    const keyId = await tenant.keyWith([]);
    const edits = [1, 2].map((net) =>
      JSON.stringify({ limits: overriding('ip', (at) => `2001:${net}:${at + 1}::/48`) }),
    );
    let steps = 0;
    const step = async () => {
      await tenant.send('PATCH', `/v1/keys/${keyId}`, edits[steps++ % 2]);
      await tenant.send('POST', '/v1/check', JSON.stringify({ keyId, labels: { ip: '::1' } }));
    };
    return { callers: 2, step };
  },

  // Last, as Redis and Postgres keep what it leaves.
  async users(tenant) {
    const keyId = await tenant.keyWith(times(64, perUser));
    const progress = new EventTarget();
    let [sent, charged] = [0, 0];
    const charge = () => ({ charge: { keyId, cost: 1, labels: { user: `u${sent++}` } } });
    async function step() {
      const body = JSON.stringify({ calls: times(200, charge) });
      if ((await tenant.send('POST', '/v1/calls', body)) === 200) charged += 200;
      if (64 * charged > 1.1 * MAX_BALANCES) progress.dispatchEvent(new Event('past the cap'));
    }
    return { callers: 4, step, enough: once(progress, 'past the cap') };
  },
};
