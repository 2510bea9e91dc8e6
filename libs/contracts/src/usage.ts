import { z } from 'zod';
import { ownerKindSchema } from './decision';
import { idSchema, queryInteger, timeSchema, timeZoneSchema } from './primitives';

/** The longest range of a report, in its intervals. */
export const MAX_USAGE_SLOTS = 5000;

export const usageFilterSchema = z.strictObject({
  tenantId: idSchema.optional(),
  keyId: idSchema.optional(),
  planId: idSchema.optional().describe('The plan as it was at the call'),
  from: timeSchema.optional(),
  to: timeSchema.optional(),
  period: z.enum(['current', 'previous']).optional().describe("Each tenant's own billing month"),
});
export type UsageFilter = z.infer<typeof usageFilterSchema>;

const intervalSchema = z.enum(['minute', 'hour', 'day', 'month']);

export const usageQuerySchema = usageFilterSchema.extend({
  interval: intervalSchema.optional().describe('Chosen from the range if left out'),
  groupBy: z.enum(['tenant', 'key', 'plan', 'limit', 'code']).optional(),
  sort: z.enum(['calls', 'rejected']).default('calls').describe('Orders groups, largest first'),
  top: queryInteger(1, 10_000).optional().describe('Keeps only the first groups'),
  timeZone: timeZoneSchema.optional().describe("Of the slots; by default the tenant's, else UTC"),
  format: z.enum(['json', 'csv']).default('json'),
});
export type UsageQuery = z.infer<typeof usageQuerySchema>;

const countsSchema = z.record(z.string(), z.number());

const usageTotalsSchema = z.object({
  allowed: z.number(),
  rejected: z.number(),
  rejectedBy: countsSchema,
  cost: countsSchema,
  shadowRejected: z.number().optional().describe('Allowed, but over a shadow limit; if any'),
  degraded: z.number().optional().describe('Decided while Redis was away; if any'),
});
export type UsageTotals = z.infer<typeof usageTotalsSchema>;

export const usageSchema = z.object({
  from: z.string(),
  to: z.string(),
  completeThrough: z.string(),
  interval: intervalSchema,
  timeZone: z.string(),
  totals: usageTotalsSchema,
  series: z.array(usageTotalsSchema.extend({ start: z.string() })).describe('Every slot, in order'),
  groups: z
    .array(
      usageTotalsSchema.extend({
        id: z.string().nullable().describe('An id, a code or a limit ("rate", "tenant.monthly")'),
        name: z.string().nullable(),
        tenantId: z.string().optional().describe('With groupBy=key'),
        tenantName: z.string().optional(),
      }),
    )
    .optional(),
});
export type Usage = z.infer<typeof usageSchema>;

const refusalSchema = z.object({
  code: z.string(),
  limitName: z.string().nullable(),
  owner: ownerKindSchema.nullable(),
  planId: z.string().nullable().describe("The plan of the limit's owner"),
  planName: z.string().nullable(),
  planVersion: z.int().nullable(),
  shadow: z.boolean().describe('A shadow limit would have refused these calls'),
  count: z.number(),
  firstAt: z.string(),
  lastAt: z.string(),
});
export type Refusal = z.infer<typeof refusalSchema>;
export const refusalsSchema = z.object({ items: z.array(refusalSchema) });
