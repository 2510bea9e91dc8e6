import { z } from 'zod';
import { matchesAny, normalisePattern, patternFault, type Readings } from './label-patterns';
import { isTooLong, MAX_LABEL_LENGTH, normaliseLabel } from './label-values';
import { identifierSchema, MAX_BODY_BYTES, text } from './primitives';

export const MAX_LABELS = 8;
/** Of a reservation's labels as JSON, its key's included, since its id carries them. */
export const MAX_RESERVED_LABEL_BYTES = 1024;
const MAX_PATTERNS = 64;
const TOO_LONG = `Must not exceed ${MAX_LABEL_LENGTH} characters`;
const TOO_MANY = `Name at most ${MAX_LABELS} labels`;

/** Normalised, with no empty value. Read it with `labelOf`: a label may be called "constructor". */
export type Labels = Record<string, string>;
/** Met if every label that it names matches one of its patterns. */
export type Condition = Record<string, string[]>;

export function labelOf(labels: Labels | undefined, name: string): string | undefined {
  return labels && Object.hasOwn(labels, name) ? labels[name] : undefined;
}

export function meets(
  labels: Labels | undefined,
  condition: Condition,
  readings: Readings = 'any',
): boolean {
  for (const name in condition) {
    const value = labelOf(labels, name);
    if (value === undefined || !matchesAny(name, condition[name]!, value, readings)) return false;
  }
  return true;
}

export const labelNameSchema = identifierSchema;
/** As answers have them. */
export const shownLabelsSchema = z.record(z.string(), z.string());

// The length that counts is the normalised one: a path may come with a long query.
const givenValueSchema = z.union([text(MAX_BODY_BYTES, 0), z.int()], {
  error: 'Must be text, or a whole number of up to 15 digits',
});

export const labelsSchema = z
  .record(labelNameSchema, givenValueSchema.nullish())
  .transform((given, context) => {
    const labels: Labels = {};
    let count = 0;
    for (const name in given) {
      const value = String(given[name] ?? '');
      if (value === '') continue;
      labels[name] = normaliseLabel(name, value);
      count += 1;
      if (isTooLong(labels[name])) {
        context.addIssue({ code: 'custom', path: [name], message: TOO_LONG });
      }
    }
    if (count > MAX_LABELS) context.addIssue({ code: 'custom', message: TOO_MANY });
    return labels;
  })
  .describe('What a call is about, such as {"user": "u_81"}. Null and "" mean absent');

const givenPatternSchema = z.union([text(4 * MAX_LABEL_LENGTH), z.int()]);
const givenPatternsSchema = z.union(
  [givenPatternSchema, z.array(givenPatternSchema).min(1).max(MAX_PATTERNS)],
  { error: `Must be a pattern, or a list of 1 to ${MAX_PATTERNS} of them` },
);

export const conditionSchema = z
  .record(labelNameSchema, givenPatternsSchema)
  .transform((given, context) => {
    const condition: Condition = {};
    for (const [name, patterns] of Object.entries(given)) {
      const texts = [patterns].flat().map(String);
      condition[name] = texts.map((pattern) => normalisePattern(name, pattern));
      const message = texts.map((pattern) => patternFault(name, pattern)).find(Boolean);
      if (message) context.addIssue({ code: 'custom', path: [name], message });
    }
    const count = Object.keys(condition).length;
    if (count === 0) context.addIssue({ code: 'custom', message: 'Name at least one label' });
    if (count > MAX_LABELS) context.addIssue({ code: 'custom', message: TOO_MANY });
    return condition;
  })
  .pipe(z.record(z.string(), z.array(z.string())));
