import { z } from 'zod';
import { shownLabelsSchema } from './label';
import { withLabelParameters } from './label-query';
import { pageOf, pageQuerySchema } from './primitives';
import { usageFilterFields } from './usage-filter';

const { pageSize, cursor } = pageQuerySchema.shape;
const { tenantId, keyId, planId, underPlanId, from, to, period } = usageFilterFields;

export const callLogFormatSchema = z
  .enum(['json', 'csv'])
  .default('json')
  .describe('CSV has every page, oldest call first');

export const callLogQuerySchema = withLabelParameters({
  tenantId,
  keyId,
  planId,
  underPlanId,
  from,
  to,
  period,
  pageSize,
  cursor,
  format: callLogFormatSchema,
});
export type CallLogQuery = z.infer<typeof callLogQuerySchema>;

export const loggedCallSchema = z.object({
  at: z.string().describe("A reservation's is that of its settlement, once it has one"),
  tenantId: z.string(),
  tenantName: z.string().nullable(),
  keyId: z.string().nullable(),
  keyName: z.string().nullable(),
  labels: shownLabelsSchema,
  cost: z.record(z.string(), z.int()).describe('Negative where it corrects a charge at expiry'),
  paidBy: z
    .array(z.object({ name: z.string(), meter: z.string(), amount: z.int() }))
    .describe("The tenant's budgets, as on its statement"),
  idempotencyKey: z.string().optional(),
});
export type LoggedCall = z.infer<typeof loggedCallSchema>;

export const callLogSchema = pageOf(loggedCallSchema);
