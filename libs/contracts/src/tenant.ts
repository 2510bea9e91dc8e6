import { z } from 'zod';
import { labelsSchema, shownLabelsSchema } from './label';
import { allowDormantCreditSchema, dormantLimitsSchema, limitSchema, limitsSchema } from './limit';
import { restartMonthField, shownNextPlanFields, tenantNextPlanField } from './next-plan';
import { priceListIdField } from './prices/price-list';
import {
  allowedScopesSchema,
  callLogDaysSchema,
  billingDaySchema,
  externalIdSchema,
  idSchema,
  managedBySchema,
  metadataSchema,
  nameSchema,
  tenantPageQuerySchema,
  timeZoneSchema,
  versionSchema,
} from './primitives';

const tenantStatusSchema = z.enum(['active', 'suspended']);
const onOutageSchema = z.enum(['deny', 'local']);

export const TENANT_DEFAULTS = {
  timeZone: 'UTC',
  billingDay: 1,
  status: 'active',
  onOutage: 'deny',
} as const;

export const createTenantSchema = z.strictObject({
  name: nameSchema,
  externalId: externalIdSchema.nullish(),
  timeZone: timeZoneSchema.optional(),
  billingDay: billingDaySchema.optional(),
  status: tenantStatusSchema.optional(),
  onOutage: onOutageSchema.optional(),
  planId: idSchema.nullish(),
  nextPlan: tenantNextPlanField,
  limits: limitsSchema.nullish(),
  metadata: metadataSchema.nullish(),
  allowedScopes: allowedScopesSchema,
  callLogDays: callLogDaysSchema,
  priceListId: priceListIdField,
});
export const updateTenantSchema = createTenantSchema.partial().extend({
  restartMonth: restartMonthField,
  version: versionSchema.optional(),
  allowDormantCredit: allowDormantCreditSchema,
});

export const tenantQuerySchema = tenantPageQuerySchema.extend({
  planId: idSchema.optional(),
  priceListId: idSchema.optional(),
  externalId: externalIdSchema.optional(),
  status: tenantStatusSchema.optional(),
  deleted: z.stringbool().optional().describe('Only deleted tenants, whose statements remain'),
});

export const MAX_KEYS_REVOKED_WITH_TENANT = 1000;
export const deleteTenantQuerySchema = z.strictObject({
  revokeKeys: z
    .stringbool()
    .optional()
    .describe(`Revoke its keys in the same change, up to ${MAX_KEYS_REVOKED_WITH_TENANT}`),
});

export const tenantSchema = z.object({
  id: z.string(),
  name: z.string(),
  externalId: z.string().nullable(),
  timeZone: z.string(),
  billingDay: z.int(),
  calendarFrom: z
    .string()
    .optional()
    .describe(
      'While a new timeZone or billingDay is pending: when billing months start to follow it',
    ),
  status: tenantStatusSchema,
  onOutage: onOutageSchema,
  planId: z.string().nullable(),
  planName: z.string().nullable(),
  ...shownNextPlanFields,
  limits: z.array(limitSchema),
  dormantLimits: dormantLimitsSchema,
  metadata: z.record(z.string(), z.unknown()),
  allowedScopes: z.array(z.string()).optional(),
  callLogDays: z.int().optional(),
  priceListId: z.string().optional(),
  managedBy: managedBySchema,
  version: z.int(),
  createdAt: z.string(),
  updatedAt: z.string(),
  deletedAt: z.string().optional(),
});
export type Tenant = z.infer<typeof tenantSchema>;

export const eraseSchema = z.strictObject({
  labels: labelsSchema
    .refine((labels) => Object.keys(labels).length > 0, 'Give at least one label a value')
    .describe('The values to erase, each on its own, such as {"user": "u_81"}'),
});

export const erasedSchema = z.object({
  labels: shownLabelsSchema.describe('The token that has replaced each value'),
});
export type Erased = z.infer<typeof erasedSchema>;
