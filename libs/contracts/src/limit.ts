import { z } from 'zod';
import { conditionSchema, labelNameSchema } from './label';
import { withTotal } from './oversize';
import { amountSchema, DAY_MS, identifierSchema, timeSchema } from './primitives';

export const MAX_LIMITS = 64;
export const MAX_METERS = 16;
const MAX_PER = 3;
const MAX_OVERRIDES = 256;
/** In all the conditions and overrides of a list of limits. */
const MAX_PATTERNS_IN_ALL = 10_000;
const MAX_ALERTS = 10;
const MAX_BUCKET_SIZE = 1e12;
const MAX_FILL_MS = 366 * DAY_MS;

export const limitNameSchema = z
  .string()
  .regex(
    /^[a-z0-9][a-z0-9_-]{0,63}$/,
    "A limit's name has 1 to 64 lower-case letters, digits, - and _, and starts with a letter or digit",
  );
export const meterSchema = identifierSchema;
export const periodSchema = z.enum(['hour', 'day', 'week', 'month', 'year', 'lifetime']);
export type Period = z.infer<typeof periodSchema>;

const sharedFields = {
  name: limitNameSchema,
  meter: meterSchema.default('permits'),
  mode: z.enum(['enforce', 'shadow']).default('enforce'),
  whenUnnamed: z.enum(['require', 'skip']).default('require'),
  per: z
    .array(labelNameSchema)
    .min(1)
    .max(MAX_PER)
    .refine((names) => new Set(names).size === names.length, 'Name each label once')
    .optional()
    .describe('Keeps a balance for each combination of these labels'),
  when: conditionSchema.optional().describe('Applies only if every named label matches'),
  unless: conditionSchema.optional().describe('Does not apply if every named label matches'),
  trialOf: limitNameSchema.optional().describe('The limit that this shadow is a new version of'),
};

const bucketFigures = z.strictObject({
  capacity: z.int().min(1).max(MAX_BUCKET_SIZE),
  refill: z.int().min(1).max(MAX_BUCKET_SIZE),
  intervalMs: z.int().min(1).max(DAY_MS),
});

const overrideFields = {
  when: conditionSchema,
  until: timeSchema
    .transform((time) => new Date(time).toISOString())
    .pipe(z.string())
    .optional()
    .describe('From then on it matches nothing'),
};

function overridesOf<Shape extends z.ZodRawShape>(
  figures: Shape,
): z.ZodOptional<z.ZodArray<z.ZodObject<Shape & typeof overrideFields, z.core.$strict>>> {
  return z
    .array(z.strictObject({ ...overrideFields, ...figures }))
    .max(MAX_OVERRIDES)
    .optional()
    .describe('With per: the first whose when matches replaces the figures that it names') as never;
}

const bucketSchema = z.strictObject({
  kind: z.literal('bucket'),
  ...sharedFields,
  ...bucketFigures.shape,
  overrides: overridesOf(bucketFigures.partial().shape),
});

const budgetSchema = z.strictObject({
  kind: z.literal('budget'),
  ...sharedFields,
  amount: amountSchema.nullable().describe('Null for no ceiling, which can only end a chain'),
  period: periodSchema,
  rollover: z
    .strictObject({ max: amountSchema.min(1) })
    .optional()
    .describe('What is left when a month or year ends, up to max, counts in the next'),
  overrides: overridesOf({ amount: amountSchema }),
  overflowTo: limitNameSchema.nullish().describe('The budget that pays once this one is spent'),
  alertAt: z
    .array(z.int().min(1).max(100))
    .max(MAX_ALERTS)
    .optional()
    .describe('Percentages at which budget.warning is sent, in place of 80'),
});

const concurrencySchema = z.strictObject({
  kind: z.literal('concurrency'),
  ...sharedFields,
  max: amountSchema,
  overrides: overridesOf({ max: amountSchema }),
});

function fillsInTime({ capacity, refill, intervalMs }: z.infer<typeof bucketFigures>): boolean {
  return BigInt(capacity) * BigInt(intervalMs) <= BigInt(refill) * BigInt(MAX_FILL_MS);
}

/** What is wrong between the fields of one limit. */
function checkLimit(limit: Limit, context: z.RefinementCtx): void {
  const fault = (message: string, ...path: (string | number)[]): void =>
    context.addIssue({ code: 'custom', path, message });
  const tooSlow = 'The bucket must fill within 366 days';
  if (limit.kind === 'bucket' && !fillsInTime(limit)) fault(tooSlow, 'refill');
  if (limit.trialOf && limit.mode !== 'shadow')
    fault('Only a shadow limit can be a dry run', 'trialOf');
  if (limit.kind === 'budget' && limit.rollover) {
    if (limit.period !== 'month' && limit.period !== 'year') {
      fault('Only a month or a year rolls over', 'rollover');
    } else if (limit.per) fault('A budget with per cannot roll over', 'rollover');
    else if (limit.amount === null) fault('Needs an amount', 'rollover');
  }
  if (
    limit.kind === 'budget' &&
    limit.amount === null &&
    limit.alertAt?.length &&
    !limit.overrides
  ) {
    fault('Needs an amount', 'alertAt');
  }
  if (limit.overrides && !limit.per) return fault('Needs per, to say whose they are', 'overrides');

  limit.overrides?.forEach(({ when, until, ...figures }, index) => {
    const stray = Object.keys(when).find((name) => !limit.per!.includes(name));
    if (stray) fault('Must be one of the labels in per', 'overrides', index, 'when', stray);
    if (Object.keys(figures).length === 0) fault('Give a figure to replace', 'overrides', index);
    if (limit.kind === 'bucket' && !fillsInTime({ ...limit, ...figures })) {
      fault(tooSlow, 'overrides', index, 'refill');
    }
  });
}

export const limitSchema = z
  .discriminatedUnion('kind', [bucketSchema, budgetSchema, concurrencySchema])
  .superRefine(checkLimit, { when: ({ issues }) => issues.length === 0 });

export function patternsIn(limits: Limit[]): string[] {
  return limits
    .flatMap(({ when, unless, overrides = [] }) => [
      when,
      unless,
      ...overrides.map((one) => one.when),
    ])
    .flatMap((condition) => Object.values(condition ?? {}).flat());
}

/** Of input that may have any shape. */
function countPatterns(given: unknown): number {
  return Array.isArray(given) ? given.reduce((sum: number, one) => sum + patternsOf(one), 0) : 0;
}

function patternsOf(limitOrOverride: unknown, isOverride: boolean = false): number {
  const { when, unless, overrides } = Object(limitOrOverride) as Record<string, unknown>;
  let count = 0;
  for (const condition of [when, unless]) {
    if (typeof condition !== 'object' || condition === null || Array.isArray(condition)) continue;
    for (const patterns of Object.values(condition)) {
      count += Array.isArray(patterns) ? patterns.length : 1;
    }
  }
  if (isOverride || !Array.isArray(overrides)) return count;
  return overrides.reduce((sum: number, one) => sum + Math.max(1, patternsOf(one, true)), count);
}

const limitListSchema = z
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

export const limitsSchema = withTotal(
  limitListSchema,
  MAX_PATTERNS_IN_ALL,
  'patterns in all',
  countPatterns,
);

/** Of an edit of a plan, key or tenant. */
export const allowDormantCreditSchema = z
  .boolean()
  .optional()
  .describe('Lets the edit take a budget that has unspent credit out of force');

/** Of a key or tenant, in answers. */
export const dormantLimitsSchema = z
  .array(z.string())
  .optional()
  .describe('Its own limits that are out of force, as its plan lacks the link that they replaced');

export type Limit = BucketLimit | BudgetLimit | ConcurrencyLimit;
export type LimitInput = z.input<typeof limitSchema>;
export type BucketLimit = z.infer<typeof bucketSchema>;
export type BudgetLimit = z.infer<typeof budgetSchema>;
export type ConcurrencyLimit = z.infer<typeof concurrencySchema>;

const costByMeterSchema = z
  .record(meterSchema, amountSchema)
  .refine((cost) => Object.keys(cost).length <= MAX_METERS, `Name at most ${MAX_METERS} meters`);

export const costSchema = z.union([amountSchema, costByMeterSchema], {
  error: 'Must be a whole number from 0 to 999,999,999,999,999, or a map of them by meter',
});
export type Cost = z.infer<typeof costSchema>;
