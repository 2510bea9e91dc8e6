import { z } from 'zod';
import { MAX_SECRET_LENGTH } from './decision';
import { labelsSchema, shownLabelsSchema } from './label';
import { allowDormantCreditSchema, dormantLimitsSchema, limitSchema, limitsSchema } from './limit';
import { nextPlanField, shownNextPlanFields } from './next-plan';
import {
  DAY_MS,
  externalIdSchema,
  idSchema,
  managedBySchema,
  metadataSchema,
  nameSchema,
  scopesSchema,
  tenantPageQuerySchema,
  text,
  timeSchema,
  versionSchema,
} from './primitives';

export const MAX_IMPORT_BYTES = 64 * 1024 * 1024;
export const MAX_IMPORT_ROWS = 200_000;
/** How many of a key's earlier secrets can be in their grace period at once. */
export const MAX_EARLIER_SECRETS = 5;

const keyStatusSchema = z.enum(['active', 'disabled', 'revoked']);

const editableFields = {
  name: nameSchema,
  externalId: externalIdSchema.nullish().describe('Unique in the tenant'),
  planId: idSchema.nullish(),
  nextPlan: nextPlanField,
  limits: limitsSchema.nullish(),
  scopes: scopesSchema.nullish(),
  labels: labelsSchema.nullish().describe("These win over a call's. Only the platform sets them"),
  expiresAt: timeSchema.nullish(),
  metadata: metadataSchema.nullish(),
};

export const createKeySchema = z.strictObject({
  tenantId: idSchema.optional().describe("Defaults to the caller's tenant"),
  ...editableFields,
  status: keyStatusSchema.exclude(['revoked']).optional(),
});
export const updateKeySchema = z
  .strictObject({
    ...editableFields,
    status: keyStatusSchema,
    version: versionSchema,
    allowDormantCredit: allowDormantCreditSchema,
  })
  .partial();
export const rotateKeySchema = z.strictObject({
  graceMs: z
    .int()
    .min(0)
    .max(366 * DAY_MS)
    .default(0),
});

export const keyQuerySchema = tenantPageQuerySchema.extend({
  externalId: externalIdSchema.optional(),
  planId: idSchema.optional(),
  status: keyStatusSchema.optional(),
  expired: z.stringbool().optional().describe('Whether expiresAt has passed, whatever the status'),
});

export const keySchema = z.object({
  id: z.string(),
  tenantId: z.string(),
  tenantName: z.string(),
  name: z.string(),
  externalId: z.string().optional(),
  managedBy: managedBySchema,
  hint: z.string().describe('Enough of the secret to recognise it'),
  planId: z.string().nullable(),
  planName: z.string().nullable(),
  ...shownNextPlanFields,
  limits: z.array(limitSchema),
  dormantLimits: dormantLimitsSchema,
  scopes: z.array(z.string()),
  labels: shownLabelsSchema.optional(),
  expiresAt: z.string().nullable(),
  metadata: z.record(z.string(), z.unknown()),
  status: keyStatusSchema,
  previousSecretExpiresAt: z.string().nullable().describe("The end of a rotation's grace period"),
  earlierSecretsExpireAt: z
    .array(z.string())
    .optional()
    .describe('The end of each secret that is still in its grace period, oldest first; if any'),
  version: z.int(),
  createdAt: z.string(),
  updatedAt: z.string(),
});
export type Key = z.infer<typeof keySchema>;

export const issuedKeySchema = keySchema.extend({ secret: z.string() });
export type IssuedKey = z.infer<typeof issuedKeySchema>;

export const importQuerySchema = z.strictObject({
  tenantId: idSchema.optional(),
  planId: idSchema.optional(),
  dryRun: z.stringbool().default(false),
});
export const importResultSchema = z.object({
  imported: z.int(),
  skipped: z.int(),
  dryRun: z.boolean(),
  ignoredColumns: z
    .array(z.string())
    .optional()
    .describe('Columns that Weir does not read, if any'),
  warnings: z.array(z.string()).optional().describe('What the file may be missing, if anything'),
});
export type ImportResult = z.infer<typeof importResultSchema>;

export const searchSchema = z.strictObject({
  q: text(MAX_SECRET_LENGTH).describe('A name, id, external id, hint or whole secret'),
});
const searchHitSchema = z.object({
  type: z.enum(['tenant', 'key', 'plan']),
  id: z.string(),
  name: z.string(),
  tenantName: z.string().nullable(),
  hint: z.string().nullable(),
  inactive: z
    .enum(['suspended', 'disabled', 'revoked', 'expired', 'replaced'])
    .optional()
    .describe('Why its calls are refused, if they are. "replaced" is of a secret, not its key'),
});
export type SearchHit = z.infer<typeof searchHitSchema>;
export const searchResultSchema = z.object({
  items: z.array(searchHitSchema),
  bySecret: z.literal(true).optional().describe("The text is the key's secret"),
  more: z.literal(true).optional().describe('More of some type match than are listed'),
});
export type SearchResult = z.infer<typeof searchResultSchema>;
