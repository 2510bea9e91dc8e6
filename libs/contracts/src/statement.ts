import { z } from 'zod';
import { idSchema, pageQuerySchema } from './primitives';
import { billingMonthSchema, dollarsSchema } from './usage-filter';

export const statementQuerySchema = pageQuerySchema.omit({ q: true }).extend({
  tenantId: idSchema.optional(),
  period: billingMonthSchema
    .optional()
    .describe('2027-01 is the billing month that starts in January. Every month if left out'),
  format: z.enum(['json', 'csv']).default('json').describe('CSV has every page'),
  dollars: dollarsSchema,
});
export type StatementQuery = z.infer<typeof statementQuerySchema>;

const costSchema = z.record(z.string(), z.number());
const budgetsSchema = z.array(
  z.object({ name: z.string(), meter: z.string(), charged: z.number() }),
);

export const statementSchema = z.object({
  tenantId: z.string(),
  externalId: z.string().optional().describe("The tenant's, if it has one"),
  name: z.string(),
  from: z.string(),
  to: z.string(),
  final: z.boolean().describe('A final statement never changes'),
  plans: z
    .array(
      z.object({
        planId: z.string(),
        externalId: z.string().optional(),
        name: z.string(),
        from: z.string(),
        to: z.string(),
      }),
    )
    .optional()
    .describe(
      'The plans that the tenant has been on in the month. Left out if an earlier release made it final',
    ),
  allowed: z.number(),
  rejected: z.number(),
  unpriced: z.number().optional().describe('Charges and settlements that lacked a price; if any'),
  cost: costSchema,
  budgets: budgetsSchema
    .nullable()
    .describe(
      "What each of the tenant's own enforced budgets paid. Null if a release without statements served part of the month",
    ),
  late: z
    .object({ cost: costSchema, budgets: budgetsSchema })
    .optional()
    .describe('Usage of earlier months that arrived after they were final; if any'),
});
export type Statement = z.infer<typeof statementSchema>;
