import { z } from 'zod';
import { nextPlanSchema, restartMonthField } from './next-plan';
import { createKeySchema } from './key';
import { createPlanSchema } from './plan';
import { createPriceListSchema } from './prices/price-list';
import { externalIdSchema, nameSchema } from './primitives';
import { createTenantSchema } from './tenant';
import { createWebhookSchema, webhookStatusSchema } from './webhook';

export const MAX_CONFIG_BYTES = 10 * 1024 * 1024;
/** Of plans, of tenants, and of keys. */
export const MAX_CONFIG_ENTRIES = 20_000;
const MAX_CONFIG_PRICE_LISTS = 1000;
const MAX_CONFIG_WEBHOOKS = 1000;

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

const NEXT_PLAN = 'A plan that takes over later. If left out, what is scheduled stays';
const nextPlanEntrySchema = nextPlanSchema
  .omit({ planId: true })
  .extend({ plan: externalIdSchema.describe("A plan's externalId") });

export const tenantEntrySchema = createTenantSchema
  .omit({ planId: true, priceListId: true })
  .extend({
    externalId,
    priceList,
    plan: externalIdSchema.nullish().describe("A plan's externalId. If left out, the plan stays"),
    restartMonth: restartMonthField,
    nextPlan: nextPlanEntrySchema
      .extend({ restartMonth: restartMonthField })
      .nullish()
      .describe(NEXT_PLAN),
  });
export type TenantEntry = z.infer<typeof tenantEntrySchema>;

export const keyEntrySchema = createKeySchema.omit({ tenantId: true, planId: true }).extend({
  externalId,
  tenant: externalIdSchema.describe("Its tenant's externalId"),
  plan: tenantEntrySchema.shape.plan,
  nextPlan: nextPlanEntrySchema.nullish().describe(NEXT_PLAN),
});
export type KeyEntry = z.infer<typeof keyEntrySchema>;

export const webhookEntrySchema = createWebhookSchema.omit({ tenantId: true }).extend({
  externalId,
  tenant: externalIdSchema.nullish().describe("A tenant's externalId, to hear only of that one"),
  url: createWebhookSchema.shape.url.optional().describe('If left out, it stays'),
  status: webhookStatusSchema.optional().describe('If left out, it stays'),
});
export type WebhookEntry = z.infer<typeof webhookEntrySchema>;

/** A URL is a secret, so a file only says where the command finds it. */
const fileWebhookSchema = webhookEntrySchema.omit({ url: true }).extend({
  urlEnv: z
    .string()
    .optional()
    .describe('The environment variable that has its URL. If left out, the URL stays'),
});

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
  keys: z.array(z.unknown()).max(MAX_CONFIG_ENTRIES).nullish(),
  webhooks: z.array(z.unknown()).max(MAX_CONFIG_WEBHOOKS).nullish(),
});

export const configSchema = configOutlineSchema.extend({
  priceLists: z.array(priceListEntrySchema).max(MAX_CONFIG_PRICE_LISTS).nullish(),
  plans: z.array(planEntrySchema).max(MAX_CONFIG_ENTRIES).nullish(),
  tenants: z.array(tenantEntrySchema).max(MAX_CONFIG_ENTRIES).nullish(),
  keys: z.array(keyEntrySchema).max(MAX_CONFIG_ENTRIES).nullish(),
  webhooks: z.array(webhookEntrySchema).max(MAX_CONFIG_WEBHOOKS).nullish(),
});

export const applyQuerySchema = z.strictObject({
  dryRun: z.stringbool().default(false),
  secrets: z
    .stringbool()
    .default(true)
    .describe('With false, it fails rather than make a secret that the answer would hold'),
  prune: z
    .stringbool()
    .default(false)
    .describe(
      'Deletes what a file of this name created, and this one no longer has. Keys are only disabled',
    ),
  allowDormantCredit: z
    .stringbool()
    .default(false)
    .describe('Lets the file take budgets that have unspent credit out of force'),
});

const entrySchema = z.record(z.string(), z.unknown()).nullable();

export const configChangeSchema = z.object({
  action: z.enum(['create', 'update', 'delete']),
  type: z.enum(['priceList', 'plan', 'tenant', 'key', 'webhook']),
  externalId: z.string(),
  tenant: z.string().optional().describe('The externalId of the tenant of a key or webhook'),
  secret: z.string().optional().describe('Of a new key or webhook. It is not shown again'),
  before: entrySchema.describe('As an entry of a file; null for create'),
  after: entrySchema.describe('Null for delete'),
  warnings: z.array(z.string()),
});
export type ConfigChange = z.infer<typeof configChangeSchema>;

export const applyResultSchema = z.object({
  changes: z.array(configChangeSchema),
  warnings: z.array(z.string()).optional().describe('About entries that changed nothing, if any'),
});
export type ApplyResult = z.infer<typeof applyResultSchema>;

/** The JSON Schema of a file, as the text that is committed. Editors know draft 7 best. */
export function configJsonSchema(): string {
  const file = configSchema.extend({
    webhooks: z.array(fileWebhookSchema).max(MAX_CONFIG_WEBHOOKS).nullish(),
  });
  const schema = z.toJSONSchema(file, { io: 'input', target: 'draft-7', reused: 'ref' });
  const patternProperties = { [EXTENSION.source]: {} };
  return `${JSON.stringify({ title: "Weir's plans and tenants", ...schema, patternProperties }, null, 2)}\n`;
}
