import {
  checkInput,
  configOutlineSchema,
  type FieldError,
  type PlanEntry,
  planEntrySchema,
  type PriceListEntry,
  priceListEntrySchema,
  pricingFaults,
  type TenantEntry,
  tenantEntrySchema,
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
): Promise<Entry[]> {
  const entries = new Map<string, Entry>();
  await paced(given, (item, index) => {
    const fault = ({ path, message }: FieldError): number =>
      faults.push({ path: path ? `${list}.${index}.${path}` : `${list}.${index}`, message });
    const { data, errors } = checkInput(schema, item);
    if (errors) errors.forEach(fault);
    else if (!entries.has(data.externalId)) entries.set(data.externalId, data);
    else fault({ path: 'externalId', message: `An earlier entry is also "${data.externalId}"` });
  });
  return [...entries.values()];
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
  if (faults.length > 0) throw invalidFields(faults);
  return { name: outline.name, priceLists, plans, tenants };
}
