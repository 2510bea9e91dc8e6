import { z } from 'zod';
import { priceListIdField } from './prices/price-list';
import { allowDormantCreditSchema, limitSchema, limitsSchema } from './limit';
import {
  allowedScopesSchema,
  callLogDaysSchema,
  externalIdSchema,
  idSchema,
  managedBySchema,
  nameSchema,
  tenantPageQuerySchema,
  versionSchema,
} from './primitives';

const externalId = externalIdSchema.nullish().describe('Unique. Only the platform sets it');

export const createPlanSchema = z.strictObject({
  name: nameSchema,
  externalId,
  tenantId: idSchema.nullish().describe('Makes the plan private to this tenant'),
  limits: limitsSchema.nullish(),
  allowedScopes: allowedScopesSchema,
  callLogDays: callLogDaysSchema,
  priceListId: priceListIdField,
});

export const updatePlanSchema = z.strictObject({
  name: nameSchema.optional(),
  externalId,
  limits: limitsSchema.nullish(),
  allowedScopes: allowedScopesSchema,
  callLogDays: callLogDaysSchema,
  priceListId: priceListIdField,
  version: versionSchema.optional(),
  allowDormantCredit: allowDormantCreditSchema,
});

export const planQuerySchema = tenantPageQuerySchema.extend({
  externalId: externalIdSchema.optional(),
  priceListId: idSchema.optional(),
  shared: z.stringbool().optional().describe('Only shared plans, or only private ones'),
});

export const planSchema = z.object({
  id: z.string(),
  name: z.string(),
  externalId: z.string().optional(),
  managedBy: managedBySchema,
  tenantId: z.string().nullable(),
  limits: z
    .array(limitSchema)
    .describe("A tenant's caller reads a shared plan's without overrides, and with no patterns"),
  allowedScopes: z.array(z.string()).optional(),
  callLogDays: z.int().optional(),
  priceListId: z.string().optional(),
  keyCount: z.int().describe('Keys on the plan that the caller can see'),
  tenantCount: z.int().describe('Tenants on the plan that the caller can see'),
  version: z.int(),
  createdAt: z.string(),
  updatedAt: z.string(),
});
export type Plan = z.infer<typeof planSchema>;

export const planVersionSchema = z.object({
  version: z.int(),
  name: z.string(),
  limits: z.array(limitSchema),
  createdAt: z.string(),
});
export type PlanVersion = z.infer<typeof planVersionSchema>;

export const previewRequestSchema = z.strictObject({ limits: limitsSchema });

const outcomeCountsSchema = z.object({ allowed: z.int(), rejected: z.int() });

export const previewSchema = z.object({
  from: z.string(),
  to: z.string(),
  current: outcomeCountsSchema.nullable(),
  proposed: outcomeCountsSchema.nullable(),
  notReplayed: z
    .array(z.string())
    .optional()
    .describe('The changed limits that cannot be replayed, if any. Both counts are then null'),
  keys: z
    .array(
      z.object({
        keyId: z.string(),
        name: z.string(),
        tenantId: z.string(),
        tenantName: z.string(),
        current: outcomeCountsSchema,
        proposed: outcomeCountsSchema,
      }),
    )
    .describe('The keys most affected'),
  caveats: z.array(z.string()).describe('What this estimate leaves out, as sentences'),
});
export type Preview = z.infer<typeof previewSchema>;
