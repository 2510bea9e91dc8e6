import { z } from 'zod';
import { amountSchema, DAY_MS } from './primitives';

export const MAX_LIMITS = 16;
export const MAX_METERS = 16;
const MAX_BUCKET_SIZE = 1e12;
const MAX_FILL_MS = 366 * DAY_MS;

export const limitNameSchema = z
  .string()
  .regex(/^[a-z0-9][a-z0-9_-]{0,63}$/, 'Must be a lower-case slug of up to 64 characters');
export const meterSchema = z
  .string()
  .regex(/^[A-Za-z][A-Za-z0-9_]{0,63}$/, 'Must be an identifier of up to 64 characters');
export const periodSchema = z.enum(['hour', 'day', 'week', 'month', 'lifetime']);
export type Period = z.infer<typeof periodSchema>;

const sharedFields = {
  name: limitNameSchema,
  meter: meterSchema.default('permits'),
  mode: z.enum(['enforce', 'shadow']).default('enforce'),
  whenUnnamed: z.enum(['require', 'skip']).default('require'),
};

const bucketSchema = z
  .strictObject({
    kind: z.literal('bucket'),
    ...sharedFields,
    capacity: z.int().min(1).max(MAX_BUCKET_SIZE),
    refill: z.int().min(1).max(MAX_BUCKET_SIZE),
    intervalMs: z.int().min(1).max(DAY_MS),
  })
  .refine(
    ({ capacity, refill, intervalMs }) =>
      BigInt(capacity) * BigInt(intervalMs) <= BigInt(refill) * BigInt(MAX_FILL_MS),
    {
      path: ['refill'],
      error: 'The bucket must fill within 366 days',
      when: ({ issues }) => issues.length === 0,
    },
  );

const budgetSchema = z.strictObject({
  kind: z.literal('budget'),
  ...sharedFields,
  amount: amountSchema,
  period: periodSchema,
});

const concurrencySchema = z.strictObject({
  kind: z.literal('concurrency'),
  ...sharedFields,
  max: amountSchema,
});

export const limitSchema = z.discriminatedUnion('kind', [
  bucketSchema,
  budgetSchema,
  concurrencySchema,
]);

export const limitsSchema = z
  .array(limitSchema)
  .max(MAX_LIMITS)
  .superRefine((limits, context) => {
    limits.forEach(({ name }, index) => {
      if (limits.findIndex((other) => other.name === name) < index) {
        context.addIssue({
          code: 'custom',
          path: [index, 'name'],
          message: `Two limits are named "${name}"`,
        });
      }
    });
  });

export type Limit = z.infer<typeof limitSchema>;
export type LimitInput = z.input<typeof limitSchema>;
export type BucketLimit = z.infer<typeof bucketSchema>;
export type BudgetLimit = z.infer<typeof budgetSchema>;
export type ConcurrencyLimit = z.infer<typeof concurrencySchema>;

/** The limits in force: an owner's own replace its plan's of the same name and add the others. */
export function effectiveLimits(planLimits: Limit[], ownLimits: Limit[]): Limit[] {
  if (ownLimits.length === 0) return planLimits;
  const byName = new Map([...planLimits, ...ownLimits].map((limit) => [limit.name, limit]));
  return [...byName.values()];
}

const costByMeterSchema = z
  .record(meterSchema, amountSchema)
  .refine((cost) => Object.keys(cost).length <= MAX_METERS, `Name at most ${MAX_METERS} meters`);

export const costSchema = z.union([amountSchema, costByMeterSchema], {
  error: 'Must be a whole number from 0 to 999,999,999,999,999, or a map of them by meter',
});
export type Cost = z.infer<typeof costSchema>;
