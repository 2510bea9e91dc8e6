import { z } from 'zod';
import { DECISION_STATUS, type DecisionCode } from './codes';
import { withLabelParameters } from './label-query';
import { idSchema, queryInteger, timeSchema, versionSchema } from './primitives';

/** `current`, `previous`, or a year and month. */
export const billingMonthSchema = z.union(
  [z.enum(['current', 'previous']), z.string().regex(/^(19[7-9]\d|[2-8]\d{3})-(0[1-9]|1[0-2])$/)],
  'Must be current, previous, or a month such as 2027-01',
);

/** Counts millionths of a dollar. */
export const DOLLAR_METER = 'microUsd';
export const dollarsSchema = z
  .stringbool('Must be true or false')
  .optional()
  .describe(`With format=csv: shows ${DOLLAR_METER} as dollars, with six decimals`);

export const usageFilterFields = {
  tenantId: idSchema.optional(),
  keyId: idSchema.optional(),
  planId: idSchema.optional().describe('The plan as it was at the call'),
  underPlanId: idSchema
    .optional()
    .describe('As planId, and also every call of the tenants that are on the plan now'),
  from: timeSchema.optional(),
  to: timeSchema.optional(),
  period: billingMonthSchema
    .optional()
    .describe("Each tenant's own billing month; 2027-01 is the one that starts in January"),
  code: z.enum(Object.keys(DECISION_STATUS) as DecisionCode[]).optional(),
  limit: z
    .string()
    .regex(/^((key|tenant)\.)?[a-z0-9][a-z0-9_-]{0,63}$/, "Must be a limit's name")
    .optional()
    .describe('The refusing limit: "rate", or only one owner\'s, as "key.rate" or "tenant.rate"'),
  shadow: z
    .stringbool('Must be true or false')
    .optional()
    .describe('Only what shadow limits would have refused, or none of that'),
  limitPlanId: idSchema.optional().describe("The plan of the refusing limit's owner"),
  fromPlanVersion: queryInteger(1, versionSchema.maxValue!)
    .optional()
    .describe('With limitPlanId: only from this version of that plan on'),
};

export const usageFilterSchema = withLabelParameters(usageFilterFields);
export type UsageFilter = z.infer<typeof usageFilterSchema>;
