import { z } from 'zod';
import { DECISION_STATUS, type DecisionCode } from './codes';
import { labelsSchema, shownLabelsSchema } from './label';
import { costSchema, limitsSchema, meterSchema } from './limit';
import { pricedSchema, pricesSchema } from './prices/price';
import {
  billingDaySchema,
  DAY_MS,
  idempotencyKeySchema,
  idSchema,
  scopeSchema,
  text,
  timeSchema,
  timeZoneSchema,
} from './primitives';

export const MAX_BATCH_CHECKS = 1000;
/** An id describes its reservation, with up to 16 meters and its labels. */
export const MAX_RESERVATION_ID_LENGTH = 4096;
export const MAX_SECRET_LENGTH = 512;
export const MAX_SIMULATED_CALLS = 10_000;

export const maxWaitSchema = z.int().min(0).max(60_000);
const ttlSchema = z.int().min(1).max(DAY_MS);

const subjectFields = {
  // A key read from a file comes with its line end.
  key: text(MAX_SECRET_LENGTH).trim().optional().describe("The key's secret"),
  keyId: idSchema.optional(),
  tenantId: idSchema.optional().describe("Applies the tenant's limits only"),
  labels: labelsSchema.optional(),
  idempotencyKey: idempotencyKeySchema.optional(),
};
const checkFields = {
  ...subjectFields,
  cost: costSchema.optional(),
  scope: scopeSchema.optional(),
  maxWaitMs: maxWaitSchema.optional(),
};

export interface SubjectReference {
  key?: string;
  keyId?: string;
  tenantId?: string;
}

function namesOneSubject({ key, keyId, tenantId }: SubjectReference): boolean {
  return [key, keyId, tenantId].filter((value) => value !== undefined).length === 1;
}
const oneSubject = { path: ['key'], error: 'Give exactly one of key, keyId and tenantId' };

export const checkSchema = z.strictObject(checkFields).refine(namesOneSubject, oneSubject);

interface CheckBatch {
  checks: { idempotencyKey?: string; maxWaitMs?: number }[];
  counts?: number[];
}

function countsFault({ checks, counts }: CheckBatch): string | undefined {
  if (!counts) return undefined;
  if (counts.length !== checks.length) return 'Must have one count for each check';
  if (counts.reduce((sum, count) => sum + count, 0) > MAX_BATCH_CHECKS) {
    return `Must not add up to more than ${MAX_BATCH_CHECKS}`;
  }
  const standsAlone = ({ idempotencyKey, maxWaitMs }: CheckBatch['checks'][0]): boolean =>
    idempotencyKey !== undefined || maxWaitMs !== undefined;
  return checks.some((check, index) => counts[index]! > 1 && standsAlone(check))
    ? 'Must be 1 for a check with an idempotencyKey or maxWaitMs'
    : undefined;
}

export const checkBatchSchema = z
  .strictObject({
    checks: z.array(checkSchema).max(MAX_BATCH_CHECKS),
    counts: z
      .array(z.int().min(1))
      .max(MAX_BATCH_CHECKS)
      .optional()
      .describe('How many times in a row to make each check. Each time has its own decision'),
  })
  .superRefine((batch, context) => {
    const message = countsFault(batch);
    if (message) context.addIssue({ code: 'custom', path: ['counts'], message });
  });
export const reserveSchema = z
  .strictObject({
    ...checkFields,
    ttlMs: ttlSchema,
    onExpiry: z
      .enum(['release', 'charge'])
      .optional()
      .describe('With "charge", a hold that expires is settled at its last known cost'),
  })
  .refine(namesOneSubject, oneSubject);
export const chargeSchema = z
  .strictObject({ ...subjectFields, cost: costSchema })
  .refine(namesOneSubject, oneSubject);
export const settleSchema = z.strictObject({
  cost: costSchema.optional(),
  labels: labelsSchema
    .optional()
    .describe("Merged over the reservation's, for its price and reports. Its balances stay"),
});
export const releaseSchema = z.strictObject({
  keepBuckets: z
    .boolean()
    .optional()
    .describe('Buckets keep what the hold took from them, so that failed work is still paced'),
});
export const extendSchema = z.strictObject({
  ttlMs: ttlSchema,
  cost: costSchema.optional().describe('The cost so far, which an expiry may charge'),
});

const ofReservation = { id: text(MAX_RESERVATION_ID_LENGTH) };
const callSchema = z
  .strictObject({
    reserve: reserveSchema,
    charge: chargeSchema,
    settle: settleSchema.extend(ofReservation),
    release: releaseSchema.extend(ofReservation),
    extend: extendSchema.extend(ofReservation),
  })
  .partial()
  .refine((call) => Object.keys(call).length === 1, 'Give exactly one of these fields');
export const callBatchSchema = z.strictObject({ calls: z.array(callSchema).max(MAX_BATCH_CHECKS) });

export type BatchedCall = z.infer<typeof callSchema>;
export type CheckRequest = z.infer<typeof checkSchema>;
export type ReserveRequest = z.infer<typeof reserveSchema>;
export type SettleRequest = z.infer<typeof settleSchema>;
export type ReleaseRequest = z.infer<typeof releaseSchema>;
export type ExtendRequest = z.infer<typeof extendSchema>;
export type ChargeRequest = z.infer<typeof chargeSchema>;

export const ownerKindSchema = z.enum(['key', 'tenant']);
export type OwnerKind = z.infer<typeof ownerKindSchema>;

export const limitStatusSchema = z.object({
  name: z.string(),
  owner: ownerKindSchema,
  kind: z.enum(['bucket', 'budget', 'concurrency']),
  quota: z.int().nullable().describe('Null for a budget with no ceiling'),
  remaining: z.int().nullable(),
  resetMs: z.int().nullable().describe('Until a bucket is full or a period ends, else null'),
  exceeded: z.boolean(),
  windowMs: z.int().optional().describe("A bucket's time to fill, or the length of the period"),
  nextMs: z.int().optional().describe('Until a bucket that is not full has one more permit'),
  debt: z.int().optional().describe('Present when above 0'),
  meter: z.string().optional().describe('Present when not "permits"'),
  mode: z.enum(['enforce', 'shadow']).optional().describe('Present when "shadow"'),
  skipped: z.boolean().optional().describe('Present when the call asked nothing of this limit'),
  per: z.array(z.string()).optional(),
  labels: shownLabelsSchema.optional().describe('With per: the values that chose the balance'),
  overflowTo: z.string().optional(),
  trialOf: z.string().optional(),
});
export type LimitStatus = z.infer<typeof limitStatusSchema>;

export const decisionSchema = z.object({
  allowed: z.boolean(),
  code: z.enum(Object.keys(DECISION_STATUS) as DecisionCode[]),
  keyId: z.string().optional(),
  tenantId: z.string().optional(),
  retryAfterMs: z.int().nullable().describe('0 when allowed, null when waiting cannot help'),
  limits: z.array(limitStatusSchema),
  priced: pricedSchema.optional().describe("What the tenant's price list added to the cost"),
  aboveQuota: z
    .object({ meter: z.string(), asked: z.int(), quota: z.int(), remaining: z.int() })
    .optional()
    .describe("With budget_exhausted, if the cost is above the whole quota of the budget's chain"),
  waitMs: z.int().optional().describe('With maxWaitMs: how long to sleep before proceeding'),
  reservationId: z.string().optional(),
  expiresAt: z.string().optional().describe('When the hold lapses'),
  scopes: z.array(z.string()).optional(),
  metadata: z.record(z.string(), z.unknown()).optional(),
  degraded: z.boolean().optional().describe("Decided from one process's memory, Redis being away"),
});
export type Decision = z.infer<typeof decisionSchema>;

export const decisionsSchema = z.object({ decisions: z.array(decisionSchema) });

/** What a call on its own gets as a problem. In a batch it is the code of that call's decision. */
export const RESERVATION_PROBLEMS = [
  'not_found',
  'reservation_closed',
  'reservation_expired',
] as const;
const callDecisionSchema = decisionSchema.extend({
  code: z.enum([...decisionSchema.shape.code.options, ...RESERVATION_PROBLEMS]),
});
export type CallDecision = z.infer<typeof callDecisionSchema>;
export const callDecisionsSchema = z.object({ decisions: z.array(callDecisionSchema) });

export const simulateSchema = z.strictObject({
  limits: limitsSchema,
  priceList: z.strictObject({ meter: meterSchema, prices: pricesSchema }).optional(),
  calls: z
    .array(
      z.strictObject({
        atMs: z
          .int()
          .min(0)
          .max(3660 * DAY_MS),
        cost: costSchema.optional(),
        labels: labelsSchema.optional(),
        maxWaitMs: maxWaitSchema.optional(),
      }),
    )
    .max(MAX_SIMULATED_CALLS),
  startAt: timeSchema.optional(),
  timeZone: timeZoneSchema.default('UTC'),
  billingDay: billingDaySchema.default(1),
});
export type SimulateRequest = z.infer<typeof simulateSchema>;
