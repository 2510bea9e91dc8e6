import { z } from 'zod';

const fieldErrorSchema = z.object({
  path: z.string().describe('Dotted, such as "limits.0.capacity"; empty for the whole input'),
  message: z.string(),
});
export type FieldError = z.infer<typeof fieldErrorSchema>;

export const problemSchema = z.object({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  code: z.string(),
  detail: z.string(),
  requestId: z.string(),
  errors: z.array(fieldErrorSchema).optional(),
  'violated-policies': z.array(z.string()).optional(),
});
export type Problem = z.infer<typeof problemSchema>;
