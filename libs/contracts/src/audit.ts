import { z } from 'zod';
import { idSchema, tenantPageQuerySchema, timeSchema } from './primitives';

export const auditQuerySchema = tenantPageQuerySchema.extend({
  resourceId: idSchema.optional(),
  from: timeSchema.optional(),
  to: timeSchema.optional(),
});

const snapshotSchema = z.record(z.string(), z.unknown()).nullable();

export const actorSchema = z.object({
  type: z.enum(['operator', 'access_token', 'portal', 'system']),
  id: z.string(),
  name: z.string(),
});

export const makerSchema = actorSchema.extend({
  removed: z.literal(true).optional().describe('The operator has been removed'),
});
export type Maker = z.infer<typeof makerSchema>;

export const madeByQuerySchema = tenantPageQuerySchema.extend({
  createdBy: idSchema
    .optional()
    .describe('What this operator or access token made, itself or through any chain of tokens'),
});

export const auditEventSchema = z.object({
  id: z.string(),
  action: z.string().describe('noun.verb, such as "plan.updated"'),
  actor: actorSchema,
  resourceId: z.string(),
  resourceName: z.string(),
  tenantId: z.string().nullable(),
  tenantName: z.string().optional(),
  before: snapshotSchema,
  after: snapshotSchema,
  createdAt: z.string(),
});
export type AuditEvent = z.infer<typeof auditEventSchema>;

/** For the actions whose own words would mislead: "Key granted" gave nobody a key. */
export const ACTION_PHRASES: Record<string, string> = {
  'key.granted': 'Credit adjusted',
  'tenant.granted': 'Credit adjusted',
  'key.reset': 'Balance reset',
  'tenant.erased': 'End user erased',
  'tenant.reset': 'Balance reset',
  'webhook.rotated': 'Signing secret rotated',
  'webhook.resent': 'Deliveries sent again',
};
