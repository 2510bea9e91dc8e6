import { keyEntrySchema, planEntrySchema, tenantEntrySchema, webhookEntrySchema } from './config';
import type { Key } from './key';
import type { Plan } from './plan';
import type { PriceList } from './prices/price-list';
import type { Tenant } from './tenant';
import type { Webhook } from './webhook';

export type Entry = Record<string, unknown>;
/** Undefined for a plan or tenant that has none. */
export type ExternalIdOf = (id: string) => string | null | undefined;

/** The fields of `shown` that an entry has, and that are set. */
function entryOf(shape: object, shown: Entry): Entry {
  const fields = new Set(['externalId', 'name', 'tenant', 'plan', ...Object.keys(shape)]);
  const pairs = [...fields].map((field) => [field, shown[field]]);
  return Object.fromEntries(pairs.filter(([, value]) => value != null));
}

/** A reference by `externalId`; or by id, as `planId` or `tenantId`, which no file can hold. */
function reference(field: string, id: string | null, externalIdOf: ExternalIdOf): Entry {
  if (id === null) return {};
  const externalId = externalIdOf(id);
  return externalId ? { [field]: externalId } : { [`${field}Id`]: id };
}

export function entryOfPriceList({ externalId, name, meter, prices }: PriceList): Entry {
  return { externalId, name, meter, prices };
}

export function entryOfPlan(
  { tenantId, ...plan }: Omit<Plan, 'keyCount' | 'tenantCount'>,
  externalIdOf: ExternalIdOf,
): Entry {
  const owner = reference('tenant', tenantId, externalIdOf);
  const prices = reference('priceList', plan.priceListId ?? null, externalIdOf);
  return { ...entryOf(planEntrySchema.shape, { ...plan, ...owner }), ...owner, ...prices };
}

export function entryOfTenant({ planId, ...tenant }: Tenant, externalIdOf: ExternalIdOf): Entry {
  const plan = reference('plan', planId, externalIdOf);
  const nextPlan = tenant.nextPlan && {
    ...reference('plan', tenant.nextPlan.planId, externalIdOf),
    at: tenant.nextPlan.at,
    ...(tenant.nextPlan.restartMonth && { restartMonth: true }),
  };
  const prices = reference('priceList', tenant.priceListId ?? null, externalIdOf);
  return {
    ...entryOf(tenantEntrySchema.shape, { ...tenant, ...plan, nextPlan }),
    ...plan,
    ...prices,
  };
}

export function entryOfKey({ tenantId, planId, ...key }: Key, externalIdOf: ExternalIdOf): Entry {
  const references = {
    ...reference('tenant', tenantId, externalIdOf),
    ...reference('plan', planId, externalIdOf),
  };
  const nextPlan = key.nextPlan && {
    ...reference('plan', key.nextPlan.planId, externalIdOf),
    at: key.nextPlan.at,
  };
  return { ...entryOf(keyEntrySchema.shape, { ...key, ...references, nextPlan }), ...references };
}

/** Without its URL. */
export function entryOfWebhook(
  { tenantId, url, ...webhook }: Webhook,
  externalIdOf: ExternalIdOf,
): Entry {
  const owner = reference('tenant', tenantId, externalIdOf);
  return { ...entryOf(webhookEntrySchema.shape, { ...webhook, ...owner }), ...owner };
}
