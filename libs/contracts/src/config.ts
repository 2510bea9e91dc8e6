import { z } from 'zod';
import { nextPlanSchema } from './next-plan';
import { createPlanSchema } from './plan';
import { createPriceListSchema } from './prices/price-list';
import { externalIdSchema, nameSchema } from './primitives';
import { createTenantSchema } from './tenant';

export const MAX_CONFIG_BYTES = 10 * 1024 * 1024;
/** Of plans, and of tenants. */
export const MAX_CONFIG_ENTRIES = 20_000;
const MAX_CONFIG_PRICE_LISTS = 1000;

const externalId = externalIdSchema.describe('What identifies it, in this file and in Weir');

const priceList = externalIdSchema.nullish().describe("A price list's externalId");

export const priceListEntrySchema = createPriceListSchema.extend({ externalId });
export type PriceListEntry = z.infer<typeof priceListEntrySchema>;

export const planEntrySchema = createPlanSchema.omit({ tenantId: true, priceListId: true }).extend({
  externalId,
  priceList,
  tenant: externalIdSchema
    .nullish()
    .describe('Makes the plan private to the tenant of this externalId'),
});
export type PlanEntry = z.infer<typeof planEntrySchema>;

export const tenantEntrySchema = createTenantSchema
  .omit({ planId: true, priceListId: true })
  .extend({
    externalId,
    priceList,
    plan: externalIdSchema.nullish().describe("A plan's externalId. If left out, the plan stays"),
    nextPlan: nextPlanSchema
      .omit({ planId: true })
      .extend({ plan: externalIdSchema.describe("A plan's externalId") })
      .nullish()
      .describe('A plan that takes over later. If left out, what is scheduled stays'),
  });
export type TenantEntry = z.infer<typeof tenantEntrySchema>;

const EXTENSION = /^x-/;

/** A file without its `x-` sections, which only hold what YAML's aliases refer to. */
export function withoutExtensions(file: unknown): unknown {
  if (typeof file !== 'object' || file === null || Array.isArray(file)) return file;
  return Object.fromEntries(Object.entries(file).filter(([name]) => !EXTENSION.test(name)));
}

/** The file with its entries unchecked, so that a large one can be checked a piece at a time. */
export const configOutlineSchema = z.strictObject({
  $schema: z.string().optional().describe('For editors'),
  name: nameSchema.optional().describe('Marks what this file creates, so that it can be pruned'),
  priceLists: z.array(z.unknown()).max(MAX_CONFIG_PRICE_LISTS).nullish(),
  plans: z.array(z.unknown()).max(MAX_CONFIG_ENTRIES).nullish(),
  tenants: z.array(z.unknown()).max(MAX_CONFIG_ENTRIES).nullish(),
});

export const configSchema = configOutlineSchema.extend({
  priceLists: z.array(priceListEntrySchema).max(MAX_CONFIG_PRICE_LISTS).nullish(),
  plans: z.array(planEntrySchema).max(MAX_CONFIG_ENTRIES).nullish(),
  tenants: z.array(tenantEntrySchema).max(MAX_CONFIG_ENTRIES).nullish(),
});

export const applyQuerySchema = z.strictObject({
  dryRun: z.stringbool().default(false),
  prune: z
    .stringbool()
    .default(false)
    .describe('Deletes what a file of this name created, and this one no longer has'),
  allowDormantCredit: z
    .stringbool()
    .default(false)
    .describe('Lets the file take budgets that have unspent credit out of force'),
});

const entrySchema = z.record(z.string(), z.unknown()).nullable();

export const configChangeSchema = z.object({
  action: z.enum(['create', 'update', 'delete']),
  type: z.enum(['priceList', 'plan', 'tenant']),
  externalId: z.string(),
  before: entrySchema.describe('As an entry of a file; null for create'),
  after: entrySchema.describe('Null for delete'),
  warnings: z.array(z.string()),
});
export type ConfigChange = z.infer<typeof configChangeSchema>;

export const applyResultSchema = z.object({ changes: z.array(configChangeSchema) });
export type ApplyResult = z.infer<typeof applyResultSchema>;

/** The JSON Schema of a file, as the text that is committed. Editors know draft 7 best. */
export function configJsonSchema(): string {
  const schema = z.toJSONSchema(configSchema, { io: 'input', target: 'draft-7', reused: 'ref' });
  const patternProperties = { [EXTENSION.source]: {} };
  return `${JSON.stringify({ title: "Weir's plans and tenants", ...schema, patternProperties }, null, 2)}\n`;
}
