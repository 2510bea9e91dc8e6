import { z } from 'zod';
import { dormantCreditSchema, limitBalanceSchema } from './balance';
import { callLogFormatSchema } from './call-log';
import { keySchema } from './key';
import { labelsSchema } from './label';
import {
  identifierSchema,
  idSchema,
  nameSchema,
  newScopesSchema,
  pageOf,
  pageQuerySchema,
  queryInteger,
  text,
} from './primitives';
import { refusalLogSchema, refusedCallSchema } from './refusal-log';
import { statementSchema } from './statement';
import { tenantSchema } from './tenant';
import { usageQuerySchema, usageSchema } from './usage';
import { usageFilterFields } from './usage-filter';

// Every answer here picks its fields, so that one added elsewhere does not reach customers.

const keyTermsSchema = z.strictObject({
  planId: idSchema.nullish(),
  scopes: newScopesSchema.nullish(),
  labels: labelsSchema.nullish(),
  max: z
    .int()
    .min(0)
    .max(1000)
    .default(10)
    .describe('How many such keys. A revoked one counts while it has used a budget of this period'),
});

export const createPortalLinkSchema = z.strictObject({
  keys: keyTermsSchema
    .nullish()
    .describe('Lets the customer make keys exactly like this, and revoke any'),
  returnUrl: text(2048)
    .refine(
      (url) => /^https?:\/\//i.test(url) && URL.canParse(url),
      'Must be a whole URL that starts with https:// or http://',
    )
    .nullish()
    .describe('Where the portal leads back to'),
});
export type CreatePortalLink = z.infer<typeof createPortalLinkSchema>;

export const portalLinkSchema = z.object({
  id: z.string(),
  url: z.string(),
  expiresAt: z.string(),
});
export type PortalLink = z.infer<typeof portalLinkSchema>;

export const livePortalLinkSchema = z.object({
  id: z.string(),
  opened: z.boolean().describe('Whether it has become a session'),
  makesKeys: z.boolean(),
  issuerId: z.string().describe('The operator or access token that asked for it'),
  expiresAt: z.string(),
});
export type LivePortalLink = z.infer<typeof livePortalLinkSchema>;
export const portalLinkQuerySchema = pageQuerySchema.omit({ q: true });

export const portalSessionSchema = tenantSchema
  .pick({ name: true, status: true, timeZone: true })
  .extend({
    tenantId: z.string(),
    expiresAt: z.string(),
    returnUrl: z.string().optional(),
    keys: z
      .object({ count: z.int(), max: z.int() })
      .optional()
      .describe('If it may make keys: how many count towards max'),
  });
export type PortalSession = z.infer<typeof portalSessionSchema>;

export const portalQuerySchema = z.strictObject({
  tenantId: idSchema
    .optional()
    .describe('Whose session is meant, as a browser may have several. By default the latest'),
});
export const portalPageQuerySchema = portalQuerySchema.extend({
  pageSize: queryInteger(1, 50).default(20),
  cursor: pageQuerySchema.shape.cursor,
});
export type PortalPageQuery = z.infer<typeof portalPageQuerySchema>;

const { keyId, from, to, period } = usageFilterFields;
const filterFields = { keyId, from, to, period };
const { interval, format } = usageQuerySchema.shape;
export const portalUsageQuerySchema = portalQuerySchema.extend({
  ...filterFields,
  interval,
  format,
});
export const portalBreakdownQuerySchema = portalQuerySchema.extend({
  ...filterFields,
  label: identifierSchema.optional().describe('The label to split by. Without it, keys'),
  format: format.describe('JSON has the 100 largest rows, and CSV all'),
});
export const portalStatementsQuerySchema = portalPageQuerySchema.extend({ format });
export const portalRefusalsQuerySchema = portalPageQuerySchema.extend(filterFields);

export const portalCallLogQuerySchema = portalRefusalsQuerySchema.extend({
  format: callLogFormatSchema,
});

export const portalLimitSchema = limitBalanceSchema
  .pick({
    name: true,
    owner: true,
    kind: true,
    meter: true,
    period: true,
    quota: true,
    remaining: true,
    used: true,
    held: true,
    rolledOver: true,
    granted: true,
    debt: true,
    resetMs: true,
    scheduled: true,
    windowMs: true,
    overflowTo: true,
    per: true,
    labels: true,
  })
  .extend({
    renewsAt: z.string().optional().describe("The end of a budget's period"),
    expiring: z
      .array(z.object({ remaining: z.int(), expiresAt: z.string() }))
      .optional()
      .describe('The parts of what is left that expire, soonest first'),
    varies: z
      .boolean()
      .optional()
      .describe('True if calls meet different balances, so that only the quota says anything'),
  });
export type PortalLimit = z.infer<typeof portalLimitSchema>;

export const portalBalanceSchema = z.object({
  planName: z.string().optional(),
  nextPlan: z.object({ name: z.string(), at: z.string() }).optional(),
  limits: z.array(portalLimitSchema),
  dormant: z
    .array(dormantCreditSchema.pick({ name: true, meter: true, remaining: true }))
    .optional()
    .describe('Credit that is kept, and that the plan does not spend'),
});
export type PortalBalance = z.infer<typeof portalBalanceSchema>;
export const portalKeyBalanceSchema = portalBalanceSchema.omit({ dormant: true }).extend({
  id: z.string(),
  name: z.string(),
});
export type PortalKeyBalance = z.infer<typeof portalKeyBalanceSchema>;

const totalsSchema = usageSchema.shape.totals.pick({
  allowed: true,
  rejected: true,
  rejectedBy: true,
  cost: true,
});
export const portalUsageSchema = usageSchema
  .pick({ from: true, to: true, completeThrough: true, interval: true, timeZone: true })
  .extend({ totals: totalsSchema, series: z.array(totalsSchema.extend({ start: z.string() })) });
export type PortalUsage = z.infer<typeof portalUsageSchema>;

export const portalBreakdownSchema = z.object({
  items: z.array(
    totalsSchema.omit({ rejectedBy: true }).extend({
      name: z
        .string()
        .nullable()
        .describe("A key's name or a label's value; null for calls with none"),
      overflow: z.boolean().optional().describe('True for the values that a day had no room for'),
    }),
  ),
  isCut: z.boolean().describe('Whether there are more rows'),
  labels: z.array(z.string()).describe('The labels that it can be split by'),
});
export type PortalBreakdown = z.infer<typeof portalBreakdownSchema>;

export const portalRefusalSchema = refusedCallSchema
  .pick({
    at: true,
    code: true,
    count: true,
    keyId: true,
    keyName: true,
    labels: true,
    cost: true,
    retryAfterMs: true,
  })
  .extend({ limit: portalLimitSchema.nullable() });
export type PortalRefusal = z.infer<typeof portalRefusalSchema>;
export const portalRefusalsSchema = pageOf(portalRefusalSchema).extend({
  droppedThrough: refusalLogSchema.shape.droppedThrough,
});

export const portalStatementSchema = statementSchema
  .pick({
    from: true,
    to: true,
    final: true,
    allowed: true,
    rejected: true,
    cost: true,
    budgets: true,
    late: true,
  })
  .extend({
    plans: z.array(z.object({ name: z.string(), from: z.string(), to: z.string() })).optional(),
  });
export type PortalStatement = z.infer<typeof portalStatementSchema>;

export const createPortalKeySchema = z.strictObject({ name: nameSchema });
export const portalKeySchema = keySchema
  .pick({
    id: true,
    name: true,
    hint: true,
    status: true,
    expiresAt: true,
    earlierSecretsExpireAt: true,
    createdAt: true,
  })
  .extend({ changeable: z.boolean().describe('Whether this session may rotate it') });
export type PortalKey = z.infer<typeof portalKeySchema>;
export const issuedPortalKeySchema = portalKeySchema.extend({ secret: z.string() });
export type IssuedPortalKey = z.infer<typeof issuedPortalKeySchema>;
