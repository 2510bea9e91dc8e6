import { z } from 'zod';
import { maxWaitSchema } from './decision';
import { labelNameSchema, MAX_LABELS } from './label';
import { costSchema } from './limit';
import { idSchema, newScopeSchema } from './primitives';

const SECRET_HEADERS = /^(x-api-key|x-weir-token|(proxy-)?authorization|cookie)$/i;

const labelHeaderSchema = z
  .string()
  .regex(/^[\w-]{1,64}$/, "Must be a header's name, such as X-Real-IP")
  .refine((name) => !SECRET_HEADERS.test(name), 'This header holds a secret, and labels are shown');

export const gateSettingsSchema = z
  .strictObject({
    cost: costSchema.optional(),
    scope: newScopeSchema.optional(),
    maxWaitMs: maxWaitSchema.optional(),
    refusalStatus: z.literal([429, 403]).optional(),
    labels: z
      .record(labelNameSchema, labelHeaderSchema)
      .refine(
        (labels) => Object.keys(labels).length <= MAX_LABELS,
        `Name at most ${MAX_LABELS} labels`,
      )
      .optional()
      .describe('The request header that gives each label, such as {"ip": "X-Real-IP"}'),
    keylessTenantId: idSchema.optional().describe('Whose limits decide a request with no key'),
  })
  .refine(({ scope, keylessTenantId }) => scope === undefined || keylessTenantId === undefined, {
    path: ['keylessTenantId'],
    error: 'Cannot be given with scope, which only a key can have',
  });
export type GateSettings = z.infer<typeof gateSettingsSchema>;
