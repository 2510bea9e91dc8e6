import { z } from 'zod';
import { dormantCreditSchema, limitBalanceSchema } from './balance';
import { callLogFormatSchema } from './call-log';
import { keySchema } from './key';
import { labelsSchema } from './label';
import {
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
  keys: keyTermsSchema.nullish().describe('Lets the customer make keys, exactly like this'),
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
    .describe("404 unless it is the session's, which another tab may have replaced"),
});
export const portalPageQuerySchema = portalQuerySchema.extend({
  pageSize: queryInteger(1, 50).default(20),
  cursor: pageQuerySchema.shape.cursor,
});
export type PortalPageQuery = z.infer<typeof portalPageQuerySchema>;

const { keyId, from, to, period } = usageFilterFields;
const filterFields = { keyId, from, to, period };
export const portalUsageQuerySchema = portalQuerySchema.extend({
  ...filterFields,
  interval: usageQuerySchema.shape.interval,
});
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
    debt: true,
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
  limits: z.array(portalLimitSchema),
  dormant: z
    .array(dormantCreditSchema.pick({ name: true, meter: true, remaining: true }))
    .optional()
    .describe('Credit that is kept, and that the plan does not spend'),
});
export const portalKeyBalanceSchema = portalBalanceSchema.pick({ limits: true }).extend({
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

export const portalStatementSchema = statementSchema.pick({
  from: true,
  to: true,
  final: true,
  allowed: true,
  rejected: true,
  cost: true,
  budgets: true,
  late: true,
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
  .extend({ changeable: z.boolean().describe('Whether this session may rotate and revoke it') });
export type PortalKey = z.infer<typeof portalKeySchema>;
export const issuedPortalKeySchema = portalKeySchema.extend({ secret: z.string() });
export type IssuedPortalKey = z.infer<typeof issuedPortalKeySchema>;
