import { z } from 'zod';
import { limitStatusSchema, ownerKindSchema } from './decision';
import { type Labels, labelsSchema, shownLabelsSchema } from './label';
import { withLabelParameters } from './label-query';
import { limitNameSchema, periodSchema } from './limit';
import {
  idempotencyKeySchema,
  idSchema,
  MAX_AMOUNT,
  pageQuerySchema,
  queryInteger,
  text,
  timeSchema,
} from './primitives';

const scheduledChangeSchema = z.object({
  at: z.string(),
  change: z
    .enum(['renews', 'resizes', 'ends'])
    .describe('It starts a new period, keeps what it has used, or goes out of force'),
  amount: z.int().nullish().describe("The budget's from then on, unless it ends"),
});
export type ScheduledChange = z.infer<typeof scheduledChangeSchema>;

export const limitBalanceSchema = limitStatusSchema.extend({
  debt: z.int(),
  meter: z.string(),
  mode: z.enum(['enforce', 'shadow']),
  period: periodSchema.optional(),
  used: z.int().optional(),
  held: z.int().optional(),
  granted: z.int().optional(),
  rolledOver: z.int().optional().describe('With rollover: the part of quota from the last period'),
  scheduled: scheduledChangeSchema
    .optional()
    .describe('What a next plan does to a budget by the end of its period; if anything'),
});
export type LimitBalance = z.infer<typeof limitBalanceSchema>;

export const balanceQuerySchema = withLabelParameters({});

export const dormantCreditSchema = z.object({
  name: z.string().describe("The budget's"),
  owner: ownerKindSchema,
  meter: z.string(),
  period: periodSchema,
  labels: shownLabelsSchema.optional().describe('With per: whose balance it is'),
  remaining: z.int(),
});
export type DormantCredit = z.infer<typeof dormantCreditSchema>;

export const balanceSchema = z.object({
  limits: z.array(limitBalanceSchema),
  dormant: z
    .array(dormantCreditSchema)
    .optional()
    .describe(
      'Unspent credit of budgets that are out of force, the largest 100 first. Left out with labels, and while Postgres is away',
    ),
});
export type Balance = z.infer<typeof balanceSchema>;

export const grantedBalanceSchema = balanceSchema.extend({ grantId: z.string() });
export type GrantedBalance = z.infer<typeof grantedBalanceSchema>;

export const ownBalanceSchema = balanceSchema.pick({ limits: true }).extend({
  keyId: z.string(),
  tenantId: z.string(),
  name: z.string(),
  scopes: z.array(z.string()),
  expiresAt: z.string().nullable(),
});
export type OwnBalance = z.infer<typeof ownBalanceSchema>;

/** How many grants to one budget can be waiting to expire. */
export const MAX_EXPIRING_GRANTS = 64;
/** Of all an owner's budgets. Each is a balance that every call reads. */
export const MAX_OWNERS_EXPIRING_GRANTS = 256;

/** As `labelsSchema`, but a label that is said to be absent stays, as "". */
const choosingLabelsSchema = labelsSchema.in
  .transform((given, context): Labels => {
    const { data, error } = labelsSchema.safeParse(given);
    for (const { path, message } of error?.issues ?? [])
      context.addIssue({ code: 'custom', path, message });
    return { ...Object.fromEntries(Object.keys(given).map((name) => [name, ''])), ...data };
  })
  .describe('For a limit with per: each of its labels, or "" for the calls that lack one');

export const grantSchema = z.strictObject({
  limitName: limitNameSchema,
  amount: z.int().min(-MAX_AMOUNT).max(MAX_AMOUNT),
  labels: choosingLabelsSchema.optional(),
  expiresAt: timeSchema
    .nullish()
    .describe('When what is unspent of it goes. For a lifetime budget without per'),
  reason: text(500).nullish().describe("For people. The tenant's own operators can read it"),
  idempotencyKey: idempotencyKeySchema,
});
export type GrantRequest = z.infer<typeof grantSchema>;

export const grantQuerySchema = pageQuerySchema.extend({
  limitName: limitNameSchema.optional(),
  live: z
    .stringbool()
    .optional()
    .describe('Whether it has an expiresAt that is still to come, and is not voided'),
});

export const shownGrantSchema = z.object({
  id: z.string(),
  limitName: z.string(),
  amount: z.int(),
  labels: shownLabelsSchema.optional(),
  expiresAt: z.string().optional(),
  remaining: z
    .int()
    .optional()
    .describe('With expiresAt: what is unspent, and 0 once it has passed'),
  reason: z.string().optional(),
  meter: z.string().optional().describe("Its budget's. A grant of an earlier release may lack it"),
  voidedAt: z.string().optional(),
  voided: z.int().optional().describe('What its void took back'),
  idempotencyKey: z.string(),
  createdAt: z.string(),
});
export type Grant = z.infer<typeof shownGrantSchema>;

export const voidedSchema = z.object({ voided: z.int().describe('What was taken back') });
export type Voided = z.infer<typeof voidedSchema>;

export const resetSchema = grantSchema.pick({ limitName: true, labels: true });
export type ResetRequest = z.infer<typeof resetSchema>;

const holdSchema = z.object({
  id: z.string().optional().describe("The reservation's id. Only the platform's admins see it"),
  keyId: z.string().nullable(),
  cost: z.record(z.string(), z.int()),
  labels: z.record(z.string(), z.string()).optional(),
  expiresAt: z.string(),
});
export const holdsSchema = z.object({
  items: z.array(holdSchema).describe('The 100 that expire first'),
  total: z.int(),
});
export type Holds = z.infer<typeof holdsSchema>;

export const budgetOutlookQuerySchema = z.strictObject({
  tenantId: idSchema.optional(),
  top: queryInteger(1, 100).default(10),
});

const budgetOutlookSchema = z.object({
  owner: ownerKindSchema,
  ownerId: z.string(),
  ownerName: z.string(),
  tenantId: z.string(),
  tenantName: z.string(),
  limitName: z.string(),
  labels: shownLabelsSchema.optional().describe('With per: whose balance it is'),
  meter: z.string(),
  period: periodSchema,
  quota: z.number(),
  used: z.number(),
  overflowTo: z.string().optional(),
  chainRemaining: z
    .number()
    .nullish()
    .describe('What its whole chain can still pay, if it is in one. Null if that has no ceiling'),
  resetsAt: z.string().nullable(),
  runsOutAt: z
    .string()
    .nullable()
    .describe('At the pace so far; null if it is spent or will last until it resets'),
});
export type BudgetOutlook = z.infer<typeof budgetOutlookSchema>;
export const budgetOutlooksSchema = z.object({ items: z.array(budgetOutlookSchema) });
