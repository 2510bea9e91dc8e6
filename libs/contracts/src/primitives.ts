import { Temporal } from 'temporal-polyfill';
import { z } from 'zod';
import { timeFault } from './time-faults';

/** The largest amount: 15 digits, exact in a double and legal in a RateLimit header. */
export const MAX_AMOUNT = 999_999_999_999_999;
export const DAY_MS = 86_400_000;
export const MAX_BODY_BYTES = 1024 * 1024;
export const MAX_METADATA_BYTES = 4096;

/** Postgres stores neither NUL nor half of a surrogate pair. */
const UNSTORABLE = /[\0\p{Surrogate}]/u;
const UNSTORABLE_MESSAGE = 'Must not contain NUL or a lone surrogate';

export function text(maxLength: number, minLength: number = 1): z.ZodString {
  return z
    .string()
    .min(minLength)
    .max(maxLength)
    .refine((value) => !UNSTORABLE.test(value), UNSTORABLE_MESSAGE);
}

/** A number as a query string carries it. */
export function queryInteger(min: number, max: number): z.ZodCoercedNumber<number> {
  return z.coerce
    .number<number>({
      error: ({ code }) => (code === 'invalid_type' ? 'Must be a whole number' : undefined),
    })
    .int()
    .min(min)
    .max(max);
}

/** The body of a route that takes none. */
export const noFieldsSchema = z.strictObject({});

export const idSchema = text(64);
/** The name of a meter or a label. */
export const identifierSchema = z
  .string()
  .regex(
    /^[A-Za-z][A-Za-z0-9_]{0,63}$/,
    'The name of a meter or label has 1 to 64 letters, digits and _, and starts with a letter',
  );
export const nameSchema = text(200).refine((name) => name.trim() !== '', 'Must not be blank');
export const externalIdSchema = text(200);
/** Of a plan or tenant, in answers. */
export const managedBySchema = z
  .string()
  .optional()
  .describe('The name of the applied file that has it, if any');
export const amountSchema = z.int().min(0).max(MAX_AMOUNT);
export const scopeSchema = text(200);
export const scopesSchema = z
  .array(scopeSchema)
  .max(64)
  .describe('One that ends in * takes any ending');
/** A space at an end, or a character that shows as nothing or as a plain space. */
const STRAY_SPACE = /^ | $|[^\S ]|[\p{Cc}\u200b\u2060]/u;
export const STRAY_SPACE_MESSAGE =
  'Has a stray space or an invisible character, so no call would match it';

export function hasStraySpace(scope: string): boolean {
  return STRAY_SPACE.test(scope);
}

/** For what cannot be edited. An edit may repeat a stored scope, so only what it adds is checked. */
export const newScopeSchema = scopeSchema.refine(
  (scope) => !hasStraySpace(scope),
  STRAY_SPACE_MESSAGE,
);
export const newScopesSchema = z.array(newScopeSchema).max(64);
export const callLogDaysSchema = z
  .int()
  .min(1)
  .max(400)
  .nullish()
  .describe("Logs every allowed call for this many days. A tenant's own wins over its plan's");

export const allowedScopesSchema = z
  .array(scopeSchema)
  .max(256)
  .nullish()
  .describe("A call's scope must also be among these. Only the platform sets them");
export const idempotencyKeySchema = text(255);
export const versionSchema = z.int().min(1).max(2_147_483_647);

export const timeSchema = z.iso
  .datetime({ offset: true, error: ({ input }) => timeFault(input) })
  .refine((time) => {
    const year = new Date(time).getUTCFullYear();
    return Number.isNaN(year) || (year >= 1970 && year <= 9000);
  }, 'Must be between the years 1970 and 9000');

/** By the library that computes periods: Intl also takes names such as PST, which it does not. */
function isTimeZone(name: string): boolean {
  try {
    new Temporal.ZonedDateTime(0n, name);
    return /^[a-z]/i.test(name);
  } catch {
    return false;
  }
}

export const timeZoneSchema = text(64).refine(
  isTimeZone,
  'Must be an IANA time zone, such as Europe/Berlin',
);
export const billingDaySchema = z.int().min(1).max(31);

const MAX_METADATA_DEPTH = 8;

const METADATA_TOO_LARGE = `Must not exceed ${MAX_METADATA_BYTES} bytes`;

function metadataFault(metadata: object): string | undefined {
  let members = 0;
  function faultIn(value: unknown, depth: number): string | undefined {
    if (typeof value === 'string') {
      return UNSTORABLE.test(value) ? UNSTORABLE_MESSAGE : undefined;
    }
    if (typeof value === 'number' && !Number.isFinite(value)) return 'Numbers must be finite';
    if (typeof value !== 'object' || value === null) return undefined;
    if (depth > MAX_METADATA_DEPTH) return `Must not nest deeper than ${MAX_METADATA_DEPTH} levels`;
    members += (Array.isArray(value) ? value : Object.keys(value)).length;
    if (members > MAX_METADATA_BYTES) return METADATA_TOO_LARGE;
    for (const [name, member] of Object.entries(value)) {
      const fault = faultIn(name, depth) ?? faultIn(member, depth + 1);
      if (fault) return fault;
    }
    return undefined;
  }
  const bytes = (): number => new TextEncoder().encode(JSON.stringify(metadata)).length;
  return faultIn(metadata, 1) ?? (bytes() > MAX_METADATA_BYTES ? METADATA_TOO_LARGE : undefined);
}

export const metadataSchema = z.record(z.string(), z.unknown()).superRefine((value, context) => {
  const message = metadataFault(value);
  if (message) context.addIssue({ code: 'custom', message });
});
export type Metadata = z.infer<typeof metadataSchema>;

export const pageQuerySchema = z.strictObject({
  pageSize: queryInteger(1, 1000).default(50),
  cursor: text(200).optional(),
  q: text(200, 0).optional(),
});
export const tenantPageQuerySchema = pageQuerySchema.extend({ tenantId: idSchema.optional() });
export type PageQuery = z.infer<typeof pageQuerySchema>;

export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

export function pageOf<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item>; nextCursor: z.ZodNullable<z.ZodString> }> {
  return z.object({ items: z.array(item), nextCursor: z.string().nullable() });
}
