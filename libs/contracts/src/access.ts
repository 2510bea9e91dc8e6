import { z } from 'zod';
import { makerSchema } from './audit';
import { gateSettingsSchema } from './gate';
import { idSchema, nameSchema, text, versionSchema } from './primitives';

export type { GateSettings } from './gate';

export const roleSchema = z.enum(['enforce', 'viewer', 'admin']);
export type Role = z.infer<typeof roleSchema>;

export const createAccessTokenSchema = z.strictObject({
  name: nameSchema,
  role: roleSchema,
  tenantId: idSchema.nullish(),
  gate: gateSettingsSchema.nullish(),
});

export const accessTokenSchema = z.object({
  id: z.string(),
  name: z.string(),
  role: roleSchema,
  tenantId: z.string().nullable(),
  tenantName: z.string().nullable(),
  gate: gateSettingsSchema.nullable(),
  hint: z.string(),
  createdBy: makerSchema.optional(),
  createdAt: z.string(),
});
export type AccessToken = z.infer<typeof accessTokenSchema>;
export const issuedAccessTokenSchema = accessTokenSchema.extend({ secret: z.string() });

export const MIN_PASSWORD_LENGTH = 12;
const emailSchema = z.email().max(254).toLowerCase();
const newPasswordSchema = text(256, MIN_PASSWORD_LENGTH);
const operatorRoleSchema = roleSchema.exclude(['enforce']);

export const inviteOperatorSchema = z.strictObject({
  email: emailSchema,
  name: nameSchema,
  role: operatorRoleSchema,
  tenantId: idSchema.nullish(),
});
const withdrawSchema = z
  .array(idSchema)
  .max(1000)
  .describe('Access tokens to revoke, webhooks to disable and operators to remove, all or none');
export const updateOperatorSchema = z
  .strictObject({
    name: nameSchema,
    role: operatorRoleSchema,
    withdraw: withdrawSchema,
    version: versionSchema,
  })
  .partial();
export const removeOperatorSchema = z.strictObject({ withdraw: withdrawSchema });

export const operatorSchema = z.object({
  id: z.string(),
  email: z.string(),
  name: z.string(),
  role: operatorRoleSchema,
  tenantId: z.string().nullable(),
  tenantName: z.string().nullable(),
  status: z.enum(['invited', 'active']),
  lastSignInAt: z.string().nullable(),
  openLink: z
    .object({ expiresAt: z.string(), issuerId: z.string().nullable() })
    .optional()
    .describe('In lists: an invitation or password-reset link that still works, and who made it'),
  version: z.int(),
  createdAt: z.string(),
});
export type Operator = z.infer<typeof operatorSchema>;

export const invitationSchema = operatorSchema.extend({
  link: z.string().describe('One-time: /welcome/#<token>'),
  linkExpiresAt: z.string(),
});

export const sessionSchema = z.object({
  operator: operatorSchema.nullable(),
  needsSetup: z.boolean().describe('The platform has no admin yet'),
  singleSignOn: z.boolean(),
  hasPassword: z.boolean().optional().describe('Of the operator who is signed in'),
});
export type Session = z.infer<typeof sessionSchema>;

/** What `/sign-in/?error=` can say after single sign-on, and the sentence to show for it. */
export const SINGLE_SIGN_ON_ERRORS = {
  not_configured: 'Single sign-on is not set up here.',
  not_invited: 'No operator has your email address. Ask an admin for an invitation.',
  unverified_email: 'Your provider did not give a verified email address.',
  failed: "Single sign-on failed. Try again; Weir's log has the reason.",
} as const;
export type SingleSignOnError = keyof typeof SINGLE_SIGN_ON_ERRORS;

/** Where to go after signing in: only a page of the dashboard, whatever the link that led there says. */
export function pageAfterSignIn(next: string = '/'): string {
  return /^\/([a-z-]+\/)*(\?[!-~]{0,1000})?$/.test(next) ? next : '/';
}

export const singleSignOnQuerySchema = z.object({
  next: z.string().optional().describe('The page of the dashboard to return to'),
});

export const signInSchema = z.strictObject({ email: emailSchema, password: text(256) });
export const changePasswordSchema = z.strictObject({
  currentPassword: text(256).optional().describe('Required of an operator who has one'),
  newPassword: newPasswordSchema,
});

export const linkTokenSchema = z.strictObject({ token: text(200) });
export const linkSchema = z.object({
  purpose: z.enum(['setup', 'invitation', 'password_reset', 'sign_in']),
  email: z.string().nullable(),
  name: z.string().nullable(),
});
export type Link = z.infer<typeof linkSchema>;

export const redeemLinkSchema = linkTokenSchema.extend({
  email: emailSchema.optional().describe('Required for setup'),
  name: nameSchema.optional().describe('Required for setup'),
  password: newPasswordSchema.optional().describe('Required for every purpose but sign_in'),
});
