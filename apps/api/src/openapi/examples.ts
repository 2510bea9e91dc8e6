import type { ResponseOf, RouteName, Routes } from '@weir/contracts';
import type { z } from 'zod';
import {
  ACCESS_TOKEN,
  BALANCE,
  DECISION,
  KEY,
  LIMITS,
  PLAN,
  SECRET,
  TENANT,
  USAGE,
} from './samples';

type RequestExamples = {
  [
    Name in RouteName as Routes[Name] extends { body: z.ZodType } ? Name : never
  ]: Routes[Name] extends { body: infer Body } ? z.input<Body> : never;
};
type AnswerExamples = { [Name in RouteName]?: ResponseOf<Routes[Name]> };

const grant = { limitName: 'monthly', amount: 5000, idempotencyKey: 'invoice-1042' };
const prices = [
  { when: { model: 'small-1' }, rates: { inputTokens: '0.15', outputTokens: '0.6' } },
];
const password = 'an example passphrase';
const linkToken = 'EXAMPLE_LINK_TOKEN';

export const REQUEST_EXAMPLES: RequestExamples = {
  check: { key: SECRET, cost: 1, scope: 'search' },
  callBatch: {
    calls: [{ reserve: { key: SECRET, ttlMs: 30_000 } }, { charge: { key: SECRET, cost: 3 } }],
  },
  checkBatch: { checks: [{ key: SECRET }, { keyId: KEY.id, cost: { tokens: 1200 } }] },
  reserve: { key: SECRET, cost: { tokens: 4000 }, ttlMs: 30_000 },
  settle: { cost: { tokens: 1350 } },
  release: { keepBuckets: true },
  extend: { ttlMs: 30_000 },
  charge: { keyId: KEY.id, cost: { gigabytes: 12 }, idempotencyKey: 'storage-2027-01-15' },
  simulate: { limits: LIMITS, calls: [{ atMs: 0, cost: 10 }, { atMs: 100 }] },
  createTenant: { name: TENANT.name, timeZone: TENANT.timeZone },
  updateTenant: { billingDay: 15, version: 1 },
  createPlan: { name: PLAN.name, limits: LIMITS },
  updatePlan: { limits: LIMITS, version: 1 },
  previewPlan: { limits: LIMITS },
  createPriceList: { name: 'Models', meter: 'microUsd', prices },
  updatePriceList: { prices, version: 1 },
  apply: {
    name: 'pricing',
    plans: [{ externalId: 'pro', name: PLAN.name, limits: LIMITS }],
    tenants: [{ externalId: 'search-team', name: TENANT.name, plan: 'pro' }],
  },
  createKey: { tenantId: TENANT.id, name: KEY.name, planId: PLAN.id, scopes: KEY.scopes },
  updateKey: { status: 'disabled' },
  rotateKey: { graceMs: 86_400_000 },
  search: { q: 'Search team' },
  grantToKey: grant,
  grantToTenant: grant,
  resetKeyLimit: { limitName: 'rate' },
  eraseEndUser: { labels: { user: 'u_81' } },
  resetTenantLimit: { limitName: 'monthly' },
  createAccessToken: { name: ACCESS_TOKEN.name, role: 'enforce', gate: ACCESS_TOKEN.gate },
  inviteOperator: { email: 'support@example.com', name: 'Support', role: 'viewer' },
  updateOperator: { role: 'admin' },
  createWebhook: { url: 'https://example.com/weir', events: ['budget.warning'] },
  removeOperator: { withdraw: ['tok_0m8e4r2k1x9c7v5b3n6q'] },
  rotateWebhook: { graceMs: 3_600_000 },
  resendDeliveries: {},
  updateWebhook: { status: 'disabled' },
  signIn: { email: 'admin@example.com', password },
  changePassword: { currentPassword: password, newPassword: 'another example passphrase' },
  inspectLink: { token: linkToken },
  createPortalLink: {
    keys: { scopes: ['search'], max: 5 },
    returnUrl: 'https://example.com/account',
  },
  openPortal: { token: 'wpl_…' },
  createPortalKey: { name: 'Production' },
  rotatePortalKey: { graceMs: 86_400_000 },
  redeemLink: { token: linkToken, password },
};

export const ANSWER_EXAMPLES: AnswerExamples = {
  check: DECISION,
  callBatch: { decisions: [DECISION, DECISION] },
  checkBatch: { decisions: [DECISION, DECISION] },
  reserve: { ...DECISION, reservationId: 'res_EXAMPLE', expiresAt: '2027-01-15T12:00:30.000Z' },
  settle: DECISION,
  charge: DECISION,
  createTenant: TENANT,
  getTenant: TENANT,
  listTenants: { items: [TENANT], nextCursor: null },
  createPlan: PLAN,
  getPlan: PLAN,
  listPlans: { items: [PLAN], nextCursor: null },
  createKey: { ...KEY, secret: SECRET },
  rotateKey: { ...KEY, secret: SECRET },
  getKey: KEY,
  listKeys: { items: [KEY], nextCursor: null },
  importKeys: { imported: 2, skipped: 0, dryRun: false },
  getKeyBalance: BALANCE,
  createAccessToken: { ...ACCESS_TOKEN, secret: 'wt_EXAMPLE_SECRET' },
  getUsage: USAGE,
};
