// One made-up installation, from which the document's examples are taken.
import type * as Api from '@weir/contracts';

export const SECRET = 'wk_EXAMPLE_SECRET';
export const OWNER_IDS = { keyId: 'key_4Hc9mWq2', tenantId: 'ten_7Jp3xRk8' };
export const NOW = '2027-01-15T12:00:00.000Z';

const versioned = { version: 1, createdAt: NOW, updatedAt: NOW };
const ofTenant = { tenantId: OWNER_IDS.tenantId, tenantName: 'Search team' };
const onPlan = { planId: 'plan_2Fd6tYn5', planName: 'Starter', limits: [] };
const limitDefaults = { meter: 'permits', mode: 'enforce', whenUnnamed: 'require' } as const;

export const LIMITS = [
  { name: 'rate', kind: 'bucket', capacity: 10, refill: 2, intervalMs: 1000 },
  { name: 'monthly', kind: 'budget', amount: 100_000, period: 'month' },
] satisfies Api.LimitInput[];

export const BUCKET_STATUS: Api.LimitStatus = {
  name: 'rate',
  owner: 'key',
  kind: 'bucket',
  quota: 10,
  remaining: 9,
  resetMs: 500,
  exceeded: false,
  windowMs: 5000,
  nextMs: 500,
};
export const BUDGET_STATUS: Api.LimitStatus = {
  name: 'monthly',
  owner: 'key',
  kind: 'budget',
  quota: 100_000,
  remaining: 99_999,
  resetMs: 1_425_600_000,
  exceeded: false,
  windowMs: 2_678_400_000,
};

export const DECISION: Api.Decision = {
  allowed: true,
  code: 'ok',
  ...OWNER_IDS,
  retryAfterMs: 0,
  limits: [BUCKET_STATUS, BUDGET_STATUS],
};

export const BALANCE: Api.Balance = {
  limits: [
    {
      ...BUDGET_STATUS,
      meter: 'permits',
      mode: 'enforce',
      period: 'month',
      used: 1,
      held: 0,
      granted: 0,
      debt: 0,
    },
  ],
};

export const TENANT: Api.Tenant = {
  id: ofTenant.tenantId,
  name: ofTenant.tenantName,
  externalId: null,
  timeZone: 'Europe/Berlin',
  billingDay: 1,
  status: 'active',
  onOutage: 'deny',
  planId: null,
  planName: null,
  limits: [],
  metadata: {},
  ...versioned,
};

export const PLAN: Api.Plan = {
  id: onPlan.planId,
  name: onPlan.planName,
  tenantId: null,
  limits: LIMITS.map((limit) => ({ ...limit, ...limitDefaults })),
  keyCount: 1,
  tenantCount: 0,
  ...versioned,
};

export const KEY: Api.Key = {
  id: OWNER_IDS.keyId,
  ...ofTenant,
  name: 'Production',
  hint: 'wk_EXAM',
  ...onPlan,
  scopes: ['search'],
  expiresAt: null,
  metadata: {},
  status: 'active',
  previousSecretExpiresAt: null,
  ...versioned,
};

export const ACCESS_TOKEN: Api.AccessToken = {
  id: 'tok_9Bv4sLe1',
  name: 'Edge gateway',
  role: 'enforce',
  tenantId: null,
  tenantName: null,
  gate: { refusalStatus: 403 },
  hint: 'wt_EXAM',
  createdAt: NOW,
};

const totals = {
  allowed: 120,
  rejected: 3,
  rejectedBy: { rate_limited: 3 },
  cost: { permits: 120 },
};
const from = '2027-01-15T11:00:00.000Z';
export const USAGE: Api.Usage = {
  from,
  to: NOW,
  completeThrough: NOW,
  interval: 'hour',
  timeZone: 'UTC',
  totals,
  series: [{ start: from, ...totals }],
};
