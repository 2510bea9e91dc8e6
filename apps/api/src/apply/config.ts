import {
  checkInput,
  configOutlineSchema,
  type FieldError,
  type KeyEntry,
  keyEntrySchema,
  type PlanEntry,
  planEntrySchema,
  type PriceListEntry,
  priceListEntrySchema,
  pricingFaults,
  type TenantEntry,
  tenantEntrySchema,
  type WebhookEntry,
  webhookEntrySchema,
  withoutExtensions,
} from '@weir/contracts';
import type { z } from 'zod';
import { invalidFields, parseInput } from '../platform/http/problem';
import { paced } from './paced';

export interface Config {
  name: string | undefined;
  priceLists: PriceListEntry[];
  plans: PlanEntry[];
  tenants: TenantEntry[];
  keys: KeyEntry[];
  webhooks: WebhookEntry[];
}

const soundPriceListSchema = priceListEntrySchema.superRefine(({ meter, prices }, context) => {
  if (context.issues.length > 0) return;
  for (const { path, message } of pricingFaults({ meter, prices: prices ?? [] })) {
    context.addIssue({ code: 'custom', path: [path], message });
  }
});

async function readEntries<Entry extends { externalId: string }>(
  list: string,
  schema: z.ZodType<Entry>,
  given: unknown[],
  faults: FieldError[],
  identityOf = ({ externalId }: Entry): string => externalId,
): Promise<Entry[]> {
  const entries = new Map<string, Entry>();
  await paced(given, (item, index) => {
    const fault = ({ path, message }: FieldError): number =>
      faults.push({ path: path ? `${list}.${index}.${path}` : `${list}.${index}`, message });
    const { data, errors } = checkInput(schema, item);
    if (errors) errors.forEach(fault);
    else if (!entries.has(identityOf(data))) entries.set(identityOf(data), data);
    else fault({ path: 'externalId', message: `An earlier entry is also "${data.externalId}"` });
  });
  return [...entries.values()];
}

/** A key's or webhook's `externalId` is unique only in its tenant. */
function inItsTenant({ tenant, externalId }: KeyEntry | WebhookEntry): string {
  return JSON.stringify([tenant, externalId]);
}

/** Checks a file as `configSchema` would, while decisions go on. */
export async function readConfig(body: unknown): Promise<Config> {
  const outline = parseInput(configOutlineSchema, withoutExtensions(body));
  const faults: FieldError[] = [];
  const priceLists = await readEntries(
    'priceLists',
    soundPriceListSchema,
    outline.priceLists ?? [],
    faults,
  );
  const plans = await readEntries('plans', planEntrySchema, outline.plans ?? [], faults);
  const tenants = await readEntries('tenants', tenantEntrySchema, outline.tenants ?? [], faults);
  const keys = await readEntries('keys', keyEntrySchema, outline.keys ?? [], faults, inItsTenant);
  const webhooks = await readEntries(
    'webhooks',
    webhookEntrySchema,
    outline.webhooks ?? [],
    faults,
    inItsTenant,
  );
  if (faults.length > 0) throw invalidFields(faults);
  return { name: outline.name, priceLists, plans, tenants, keys, webhooks };
}
