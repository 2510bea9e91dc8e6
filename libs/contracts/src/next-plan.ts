import { z } from 'zod';
import { idSchema, timeSchema } from './primitives';

export const nextPlanSchema = z.strictObject({
  planId: idSchema,
  at: timeSchema
    .optional()
    .describe('Defaults to the end of the billing month. A past time means at once'),
});

export const restartMonthField = z
  .boolean()
  .optional()
  .describe('Ends the billing month at the change of plan, and starts a whole new one');

export const tenantNextPlanSchema = nextPlanSchema.extend({ restartMonth: restartMonthField });
export type NextPlanRequest = z.infer<typeof tenantNextPlanSchema>;

const TAKES_OVER = 'A plan that takes over later. Null, or a new planId, cancels it';
export const nextPlanField = nextPlanSchema.nullish().describe(TAKES_OVER);
export const tenantNextPlanField = tenantNextPlanSchema.nullish().describe(TAKES_OVER);

/** Of a tenant or key, in answers. */
export const shownNextPlanFields = {
  nextPlan: z
    .object({ planId: z.string(), at: z.string(), restartMonth: z.boolean().optional() })
    .optional()
    .describe('The plan that is to take over, if any'),
  nextPlanName: z.string().optional(),
};
