import type { Access } from '@weir/contracts';
import type { ApiClient } from '@weir/testing/api-client';
import { budget } from '@weir/testing/limits';

/** In the name of everything that the furnished tenant owns. */
export const MARK = 'confidential';

export type Furnished = Awaited<ReturnType<typeof furnishTenant>>;

/** A tenant with one of everything that a route can name, and some usage. */
export async function furnishTenant(api: ApiClient, webhookUrl: string) {
  const create = (resource: string, fields = {}) =>
    api.create(`/v1/${resource}`, { name: MARK, ...fields });
  const limits = [budget(1000)];
  const { id: tenantId } = await create('tenants', { limits });
  const plan = await create('plans', { tenantId, limits });
  const key = await create('keys', { tenantId, planId: plan.id });
  const reserve = async (): Promise<string> =>
    (await api.post('/v1/reservations', { keyId: key.id, ttlMs: 60_000 })).body.reservationId;
  await api.post('/v1/check', { keyId: key.id, cost: 777 }).expect(200);
  await api.post('/v1/check', { keyId: key.id, cost: 777 }).expect(429);
  const grant = async (path: string): Promise<string> => {
    const body = { limitName: 'allowance', amount: 1, idempotencyKey: MARK };
    return (await api.post(`${path}/grants`, body).expect(200)).body.grantId;
  };
  const email = `${MARK}@example.com`;
  const webhook = { tenantId, url: webhookUrl, description: MARK, events: ['key.deleted'] };
  return {
    tenantId,
    webhookUrl,
    planId: plan.id,
    keyId: key.id,
    secret: key.secret,
    held: [await reserve(), await reserve()],
    tenantGrantId: await grant(`/v1/tenants/${tenantId}`),
    keyGrantId: await grant(`/v1/keys/${key.id}`),
    spareTenantId: (await create('tenants')).id,
    sparePlanId: (await create('plans', { tenantId })).id,
    priceListId: (await create('price-lists', { meter: 'credits' })).id,
    spareKeyId: (await create('keys', { tenantId })).id,
    tokenId: (await create('access-tokens', { tenantId, role: 'viewer' })).id,
    operatorId: (await create('operators', { tenantId, role: 'viewer', email })).id,
    spareOperatorId: (await create('operators', { tenantId, role: 'viewer', email: `2${email}` }))
      .id,
    portalLinkId: (await api.create(`/v1/tenants/${tenantId}/portal-links`, {})).id,
    webhookId: (await api.create('/v1/webhooks', webhook)).id,
  };
}

export interface Aim {
  id?: string;
  grantId?: string;
  query?: Record<string, string>;
  body?: object;
}

/** Routes that anyone may call. None may show a tenant's data. */
export const PUBLIC_ROUTES = [
  ...['session', 'sso/start', 'sso/callback'].map((path) => `GET /v1/auth/${path}`),
  ...['sign-in', 'sign-out', 'links/inspect', 'links/redeem'].map((p) => `POST /v1/auth/${p}`),
  'POST /v1/portal/open',
  ...['/healthz', '/startedz', '/readyz', '/openapi.json', '/docs', '/*'].map((p) => `GET ${p}`),
  ...['start.js', 'swagger-ui-bundle.js', 'swagger-ui.css'].map((file) => `GET /docs/${file}`),
];

/** Routes with credentials of their own kind, which have tests of their own in the walk. */
export const OWN_CREDENTIALS = ['/v1/gate', '/v1/me', '/v1/auth/password'];

/**
 * For every other route: whom it is for, stated apart from the route table, and valid requests
 * aimed at the furnished tenant. In this order, all of them succeed for a caller who may.
 */
export function samples(t: Furnished): Record<string, [Access, ...Aim[]]> {
  const { tenantId, keyId, planId } = t;
  const name = 'Renamed';
  const [tenant, plan, key, webhook] = [tenantId, planId, keyId, t.webhookId].map((id) => ({ id }));
  const lists: Aim[] = [{}, { query: { tenantId } }, { query: { q: MARK } }];
  const reports = [
    {},
    { tenantId },
    { keyId },
    { planId },
    { underPlanId: planId },
    { limitPlanId: planId },
  ].map((query) => ({ query }) as Aim);
  const subjects = [{ key: t.secret }, { keyId }, { tenantId }];
  const calls = (fields = {}) => subjects.map((subject) => ({ body: { ...subject, ...fields } }));
  const reset = { limitName: 'allowance' };
  const grant = { ...reset, amount: 5, idempotencyKey: 'grant' };
  const groups = ['tenant', 'key', 'plan'].map((groupBy) => ({
    query: { groupBy, format: 'csv' },
  }));
  const searches = [MARK, keyId, t.secret].map((q) => ({ body: { q } }));
  const invitation = { tenantId, name, role: 'admin', email: 'new@example.com' };
  const newWebhook = { tenantId, url: t.webhookUrl, events: ['key.deleted'] };
  const rows = [{ name, key: 'an-imported-secret' }];

  return {
    'POST /v1/check': ['decide', ...calls()],
    'POST /v1/check/batch': ['decide', { body: { checks: subjects } }],
    'POST /v1/calls': [
      'decide',
      { body: { calls: subjects.map((subject) => ({ charge: { ...subject, cost: 1 } })) } },
    ],
    'POST /v1/charges': ['decide', ...calls({ cost: 1 })],
    'POST /v1/reservations': ['decide', ...calls({ ttlMs: 1000 })],
    'POST /v1/reservations/:id/extend': ['decide', { id: t.held[0], body: { ttlMs: 1000 } }],
    'POST /v1/reservations/:id/settle': ['decide', { id: t.held[0], body: { cost: 2 } }],
    'POST /v1/reservations/:id/release': ['decide', { id: t.held[1] }],
    'POST /v1/simulate': ['read', { body: { limits: [], calls: [{ atMs: 0 }] } }],

    'GET /metrics': ['monitor', {}],
    'GET /v1/usage': ['read', ...reports, ...groups],
    'GET /v1/usage/refusals': ['read', ...reports],
    'GET /v1/usage/labels': ['read', {}, { query: { tenantId } }],
    'GET /v1/refusals': ['read', ...reports],
    'GET /v1/call-log': ['read', {}, { query: { tenantId } }, { query: { keyId } }],
    'GET /v1/statements': ['read', {}, { query: { tenantId } }],
    'GET /v1/budgets': ['read', {}, { query: { tenantId } }],
    'GET /v1/audit-events': ['read', ...lists, { query: { resourceId: keyId } }],
    'POST /v1/search': ['read', ...searches],

    'POST /v1/tenants': ['platform', { body: { name } }],
    'GET /v1/tenants': ['read', ...lists],
    'GET /v1/tenants/:id': ['read', tenant],
    'GET /v1/tenants/:id/balance': ['read', tenant],
    'GET /v1/tenants/:id/holds': ['read', tenant],
    'GET /v1/tenants/:id/grants': ['read', tenant],
    'POST /v1/tenants/:id/grants': ['platform', { ...tenant, body: grant }],
    'POST /v1/tenants/:id/grants/:grantId/void': [
      'platform',
      { ...tenant, grantId: t.tenantGrantId },
    ],
    'POST /v1/tenants/:id/erase': ['platform', { ...tenant, body: { labels: { user: 'gone' } } }],
    'POST /v1/tenants/:id/reset': ['platform', { ...tenant, body: reset }],
    'POST /v1/tenants/:id/portal-links': ['platform', tenant],
    'GET /v1/tenants/:id/portal-links': ['platform', tenant],
    'DELETE /v1/portal-links/:id': ['platform', { id: t.portalLinkId }],
    'DELETE /v1/tenants/:id/portal-links': ['platform', tenant],
    'PATCH /v1/tenants/:id': ['platform', { ...tenant, body: { name } }],
    'DELETE /v1/tenants/:id': ['platform', { id: t.spareTenantId }],

    'POST /v1/apply': ['platform', { body: { plans: [{ externalId: 'applied', name }] } }],

    'POST /v1/plans': ['write', { body: { tenantId, name } }],
    'GET /v1/plans': ['read', ...lists],
    'GET /v1/plans/:id': ['read', plan],
    'GET /v1/plans/:id/versions': ['read', plan],
    'POST /v1/plans/:id/preview': ['read', { ...plan, body: { limits: [] } }],
    'PATCH /v1/plans/:id': ['write', { ...plan, body: { name } }],
    'DELETE /v1/plans/:id': ['write', { id: t.sparePlanId }],

    'POST /v1/price-lists': ['platform', { body: { name, meter: 'credits' } }],
    'GET /v1/price-lists': ['monitor', {}],
    'GET /v1/price-lists/:id': ['monitor', { id: t.priceListId }],
    'GET /v1/price-lists/:id/versions': ['monitor', { id: t.priceListId }],
    'GET /v1/price-lists/:id/unpriced': ['monitor', { id: t.priceListId }],
    'PATCH /v1/price-lists/:id': ['platform', { id: t.priceListId, body: { name } }],
    'DELETE /v1/price-lists/:id': ['platform', { id: t.priceListId }],

    'POST /v1/keys': ['write', { body: { tenantId, name } }],
    'POST /v1/keys/import': ['write', { query: { tenantId }, body: rows }],
    'GET /v1/keys': ['read', ...lists, { query: { planId } }],
    'GET /v1/keys/:id': ['read', key],
    'GET /v1/keys/:id/balance': ['read', key],
    'GET /v1/keys/:id/holds': ['read', key],
    'GET /v1/keys/:id/grants': ['read', key],
    'POST /v1/keys/:id/grants': ['write', { ...key, body: grant }],
    'POST /v1/keys/:id/grants/:grantId/void': ['write', { ...key, grantId: t.keyGrantId }],
    'POST /v1/keys/:id/reset': ['write', { ...key, body: reset }],
    'PATCH /v1/keys/:id': ['write', { ...key, body: { name } }],
    'POST /v1/keys/:id/rotate': ['write', { id: t.spareKeyId }],
    'POST /v1/keys/:id/revoke': ['write', { id: t.spareKeyId }],
    'DELETE /v1/keys/:id': ['write', { id: t.spareKeyId }],

    'POST /v1/access-tokens': ['write', { body: { tenantId, name, role: 'admin' } }],
    'GET /v1/access-tokens': ['read', ...lists],
    'GET /v1/access-tokens/:id': ['read', { id: t.tokenId }],
    'DELETE /v1/access-tokens/:id': ['write', { id: t.tokenId }],

    'POST /v1/operators': ['write', { body: invitation }],
    'GET /v1/operators': ['read', ...lists],
    'GET /v1/operators/:id': ['read', { id: t.operatorId }],
    'POST /v1/operators/:id/remove': ['write', { id: t.spareOperatorId, body: { withdraw: [] } }],
    'PATCH /v1/operators/:id': ['write', { id: t.operatorId, body: { role: 'admin' } }],
    'POST /v1/operators/:id/link': ['write', { id: t.operatorId }],
    'DELETE /v1/operators/:id': ['write', { id: t.operatorId }],

    'POST /v1/webhooks': ['write', { body: newWebhook }],
    'GET /v1/webhooks': ['read', ...lists],
    'GET /v1/webhooks/:id': ['read', webhook],
    'GET /v1/webhooks/:id/deliveries': ['read', webhook],
    'POST /v1/webhooks/:id/test': ['write', webhook],
    'POST /v1/webhooks/:id/rotate': ['write', { ...webhook, body: { graceMs: 0 } }],
    'POST /v1/webhooks/:id/resend': ['write', webhook],
    'PATCH /v1/webhooks/:id': ['write', { ...webhook, body: { status: 'disabled' } }],
    'DELETE /v1/webhooks/:id': ['write', webhook],
  };
}
