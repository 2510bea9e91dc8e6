import type {
  AccessToken,
  Balance,
  IssuedKey,
  Key,
  Page,
  Plan,
  PriceList,
  Tenant,
} from '@weir/contracts';
import type { DemoApi } from './demo-api';
import { PLANS, PRICE_LIST, type SampleKey, TENANTS, TRY_ME } from './samples';

const TOKEN_NAME = 'Demo traffic';

export type Sender = SampleKey & { keyId: string };

export interface SampleData {
  senders: Sender[];
  enforceToken: string;
  trialSecret: string;
}

async function refillBuckets(api: DemoApi, keyId: string): Promise<void> {
  const { limits } = await api.send<Balance>('GET', `/v1/keys/${keyId}/balance`);
  for (const { name, kind, owner } of limits) {
    if (kind !== 'bucket' || owner !== 'key') continue;
    await api.send('POST', `/v1/keys/${keyId}/reset`, { limitName: name });
  }
}

/** Brings a budget to its share, whatever earlier runs have used of it. */
async function spend(api: DemoApi, keyId: string, share: number): Promise<void> {
  const path = `/v1/keys/${keyId}`;
  const { limits } = await api.send<Balance>('GET', `${path}/balance`);
  const budget = limits.find(({ name, owner }) => name === 'monthly' && owner === 'key');
  if (budget?.period !== 'month' || budget.quota === null) return;
  const amount = Math.floor(budget.quota * share) - budget.used!;
  if (amount > 0) {
    await api.send('POST', '/v1/charges', { keyId, cost: { [budget.meter]: amount } });
    // The charge has put the key's buckets in debt too.
    await refillBuckets(api, keyId);
  } else if (budget.remaining === 0 && share < 1) {
    await api.send('POST', `${path}/reset`, { limitName: budget.name });
    await spend(api, keyId, share);
  }
}

async function grantCredit(api: DemoApi, keyId: string, amount: number): Promise<void> {
  const path = `/v1/keys/${keyId}`;
  const { limits } = await api.send<Balance>('GET', `${path}/balance`);
  if (
    !limits.some(
      ({ name, owner, granted }) => name === 'credit' && owner === 'key' && granted === 0,
    )
  )
    return;
  await api.send('POST', `${path}/grants`, { limitName: 'credit', amount, idempotencyKey: 'demo' });
}

/** Secrets are shown once, so each run replaces the last run's. */
async function newEnforceToken(api: DemoApi): Promise<string> {
  const path = '/v1/access-tokens';
  const { items } = await api.send<Page<AccessToken>>('GET', `${path}?q=${TOKEN_NAME}`);
  for (const { id } of items.filter(({ name }) => name === TOKEN_NAME)) {
    await api.send('DELETE', `${path}/${id}`);
  }
  return (await api.send<{ secret: string }>('POST', path, { name: TOKEN_NAME, role: 'enforce' }))
    .secret;
}

/** Makes whichever samples are missing, and leaves the others as they were edited. */
export async function createSampleData(api: DemoApi): Promise<SampleData> {
  const planIds = new Map<string, string>();
  for (const [name, limits] of Object.entries(PLANS)) {
    planIds.set(name, (await api.ensure<Plan>('/v1/plans', { name, limits })).id);
  }

  const priceList = await api.ensure<PriceList>('/v1/price-lists', PRICE_LIST);
  const senders: Sender[] = [];
  let tenantId: string | undefined;
  for (const tenant of TENANTS) {
    const priceListId = tenant.hasPriceList ? priceList.id : undefined;
    const stored = await api.ensure<Tenant>('/v1/tenants', { ...tenant.fields, priceListId });
    tenantId = stored.id;
    // An earlier release made it, and its calls would cost nothing.
    if (priceListId && stored.createdAt < priceList.createdAt && !stored.priceListId) {
      await api.send('PATCH', `/v1/tenants/${tenantId}`, { priceListId });
    }
    for (const sample of tenant.keys) {
      const fields = {
        tenantId,
        name: sample.name,
        planId: planIds.get(sample.plan),
        ...sample.fields,
      };
      const key = await api.ensure<Key>('/v1/keys', fields);
      if (sample.spentShare && key.status === 'active') await spend(api, key.id, sample.spentShare);
      if (sample.credit) await grantCredit(api, key.id, sample.credit);
      senders.push({ ...sample, keyId: key.id });
    }
  }

  const trial = await api.ensure<Key & { secret?: string }>('/v1/keys', { tenantId, ...TRY_ME });
  const trialSecret =
    trial.secret ?? (await api.send<IssuedKey>('POST', `/v1/keys/${trial.id}/rotate`, {})).secret;
  await refillBuckets(api, trial.id);
  return { senders, enforceToken: await newEnforceToken(api), trialSecret };
}
