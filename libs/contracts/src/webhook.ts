import { z } from 'zod';
import { makerSchema } from './audit';
import { rotateKeySchema } from './key';
import { conditionSchema } from './label';
import {
  DAY_MS,
  externalIdSchema,
  idSchema,
  managedBySchema,
  pageQuerySchema,
  text,
  versionSchema,
} from './primitives';

export const webhookEventSchema = z.enum([
  'budget.warning',
  'budget.exhausted',
  'budget.refused',
  'price.missing',
  'grant.expired',
  'period.closed',
  'tenant.plan_changed',
  'key.expiring',
  'key.created',
  'key.updated',
  'key.rotated',
  'key.revoked',
  'key.deleted',
  'keys.imported',
]);
export type WebhookEvent = z.infer<typeof webhookEventSchema>;

const formatSchema = z.enum(['slack']);

const editableFields = {
  externalId: externalIdSchema.nullish().describe("Unique among its tenant's, or the platform's"),
  url: text(2000).pipe(z.url({ protocol: /^https?$/, error: 'Must be an http or https URL' })),
  events: z.array(webhookEventSchema).min(1).max(32),
  description: text(200, 0).optional(),
  format: formatSchema
    .nullish()
    .describe('Sends a sentence for a Slack channel, in place of the event'),
  when: conditionSchema.nullish().describe("Only events whose balance's or key's labels match"),
};
export const webhookStatusSchema = z.enum(['active', 'disabled']);

export const createWebhookSchema = z.strictObject({
  ...editableFields,
  tenantId: idSchema.nullish().describe("Only this tenant's events"),
});
export const updateWebhookSchema = z
  .strictObject({ ...editableFields, status: webhookStatusSchema, version: versionSchema })
  .partial();

export const rotateWebhookSchema = z.strictObject({
  graceMs: rotateKeySchema.shape.graceMs
    .unwrap()
    .default(DAY_MS)
    .describe('How long messages are signed with the old secret too'),
});

export const webhookSchema = z.object({
  id: z.string(),
  externalId: z.string().optional(),
  managedBy: managedBySchema,
  url: z.string().describe('For a viewer, only its origin and "/…"'),
  description: z.string(),
  events: z.array(webhookEventSchema),
  format: formatSchema.optional(),
  when: z.record(z.string(), z.array(z.string())).optional(),
  status: webhookStatusSchema,
  lastError: z
    .string()
    .optional()
    .describe('Why the newest delivery that was tried failed, if it did'),
  previousSecretExpiresAt: z
    .string()
    .optional()
    .describe('When the secret before the last rotation stops signing, or stopped'),
  tenantId: z.string().nullable(),
  tenantName: z.string().nullable(),
  createdBy: makerSchema.optional(),
  version: z.int(),
  createdAt: z.string(),
});
export type Webhook = z.infer<typeof webhookSchema>;
export const issuedWebhookSchema = webhookSchema.extend({ secret: z.string() });

export const deliverySchema = z.object({
  id: z.string().describe('Sent as webhook-id'),
  event: z.string(),
  payload: z.record(z.string(), z.unknown()),
  status: z.enum(['pending', 'delivered', 'failed']),
  attempts: z.int(),
  responseStatus: z.int().nullable(),
  error: z.string().nullable(),
  lastAttemptAt: z.string().nullable(),
  nextAttemptAt: z.string().nullable(),
  createdAt: z.string(),
});
export type Delivery = z.infer<typeof deliverySchema>;

export const deliveryQuerySchema = pageQuerySchema.extend({
  status: deliverySchema.shape.status.optional(),
});

export const resendSchema = z.strictObject({
  deliveryId: idSchema.optional().describe('Only this one. Otherwise all that failed, but tests'),
});
export const resentSchema = z.object({ count: z.int().describe('How many are pending again') });
