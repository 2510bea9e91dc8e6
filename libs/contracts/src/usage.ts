import { z } from 'zod';
import { ownerKindSchema } from './decision';
import { withLabelParameters } from './label-query';
import { identifierSchema, idSchema, queryInteger, timeZoneSchema } from './primitives';
import { dollarsSchema, usageFilterFields } from './usage-filter';

export * from './refusal-log';
export * from './usage-filter';

/** The longest range of a report, in its intervals. */
export const MAX_USAGE_SLOTS = 5000;
/** How many of a tenant's meters, besides `permits`, are reported by name without a limit. */
export const MAX_NAMED_METERS = 256;
/** Stands for the rest. No meter can have this name. */
export const OTHER_METERS = '_other';

const intervalSchema = z.enum(['minute', 'hour', 'day', 'month']);

const fixedDimensionSchema = z.enum(['tenant', 'key', 'plan', 'limit', 'code']);
export type FixedDimension = z.infer<typeof fixedDimensionSchema>;
const labelDimensionSchema = z.templateLiteral(['label.', identifierSchema]);
const dimensionSchema = z.union([fixedDimensionSchema, labelDimensionSchema]);
export type Dimension = z.infer<typeof dimensionSchema>;

const groupBySchema = z
  .union(
    [
      fixedDimensionSchema,
      labelDimensionSchema,
      z.templateLiteral([dimensionSchema, ',', dimensionSchema]),
      z.templateLiteral([dimensionSchema, ',', dimensionSchema, ',', dimensionSchema]),
    ],
    'Must be tenant, key, plan, limit, code or label.<name>, or up to three of them with commas between',
  )
  .refine(
    (groupBy) => new Set(groupBy.split(',')).size === groupBy.split(',').length,
    'Must not name a dimension twice',
  );

const sortSchema = z.union(
  [z.enum(['calls', 'rejected', 'shadowRejected']), z.templateLiteral(['cost.', identifierSchema])],
  'Must be calls, rejected, shadowRejected or cost.<meter>',
);

export const usageQuerySchema = withLabelParameters({
  ...usageFilterFields,
  interval: intervalSchema.optional().describe('Chosen from the range if left out'),
  groupBy: groupBySchema.optional().describe('One to three dimensions, such as "key,label.model"'),
  sort: sortSchema.default('calls').describe('Orders groups, largest first'),
  top: queryInteger(1, 10_000).optional().describe('Keeps only the first groups'),
  timeZone: timeZoneSchema.optional().describe("Of the slots; by default the tenant's, else UTC"),
  format: z.enum(['json', 'csv']).default('json'),
  dollars: dollarsSchema,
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
  unpriced: z.number().optional().describe('Charges and settlements that lacked a price; if any'),
  expired: z.number().optional().describe('Reservations that expired unsettled; if any'),
});
export type UsageTotals = z.infer<typeof usageTotalsSchema>;

export const usageSchema = z.object({
  from: z.string(),
  to: z.string(),
  completeThrough: z.string(),
  interval: intervalSchema,
  timeZone: z.string(),
  incomplete: z
    .boolean()
    .optional()
    .describe(
      'True if calls that match the label filter may be missing, or if the range is older than labels are kept',
    ),
  unreportedLabels: z
    .array(z.string())
    .optional()
    .describe('The labels in the query that reports leave out; if any'),
  otherMeters: z
    .boolean()
    .optional()
    .describe(`True if meters past a tenant's ${MAX_NAMED_METERS} are summed as "${OTHER_METERS}"`),
  totals: usageTotalsSchema,
  series: z.array(usageTotalsSchema.extend({ start: z.string() })).describe('Every slot, in order'),
  groups: z
    .array(
      usageTotalsSchema.extend({
        id: z
          .string()
          .nullable()
          .describe('An id, a code, a label\'s value or a limit ("rate", "tenant.monthly")'),
        name: z.string().nullable(),
        ids: z.array(z.string().nullable()).optional().describe('With several dimensions'),
        names: z.array(z.string().nullable()).optional(),
        overflow: z
          .boolean()
          .optional()
          .describe("True for the sets of labels that a tenant's day had no room for"),
        externalId: z.string().optional().describe('Of the tenant, key or plan that id names'),
        tenantId: z.string().optional().describe('With groupBy=key'),
        tenantName: z.string().optional(),
        tenantExternalId: z.string().optional(),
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
  firstAt: z.string().describe("With a label filter, the start of the first one's quarter-hour"),
  lastAt: z.string().describe("With a label filter, the end of the last one's quarter-hour"),
});
export type Refusal = z.infer<typeof refusalSchema>;
export const refusalsSchema = z.object({
  items: z.array(refusalSchema),
  incomplete: usageSchema.shape.incomplete,
});

export const labelNamesQuerySchema = z.strictObject({ tenantId: idSchema.optional() });

const labelNameUseSchema = z.object({
  name: z.string(),
  reported: z.boolean().describe('False if only limits and the refusal log follow it'),
});
export type LabelNameUse = z.infer<typeof labelNameUseSchema>;
export const labelNameUsesSchema = z.object({ items: z.array(labelNameUseSchema) });
