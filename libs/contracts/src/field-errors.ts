import type { z } from 'zod';
import { findOversize } from './oversize';
import type { FieldError } from './problem';

type RawIssue = z.core.$ZodRawIssue;

const TYPES: Record<string, string> = {
  string: 'text',
  int: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
  record: 'an object',
};
const UNITS: Record<string, string> = { string: 'character', array: 'item' };
const FIGURES = new Intl.NumberFormat('en-US');
const CHOICES = new Intl.ListFormat('en-GB', { type: 'disjunction' });

function kindOf(input: unknown): string {
  if (input === null) return 'null';
  if (typeof input === 'boolean') return String(input);
  return TYPES[Array.isArray(input) ? 'array' : typeof input] ?? typeof input;
}

function typeMessage({ expected, input }: RawIssue & { code: 'invalid_type' }): string {
  if (input === undefined) return 'Required';
  const wanted = `Must be ${TYPES[expected] ?? expected}`;
  const isWrongNumber = typeof input === 'number' && ['int', 'number'].includes(expected);
  return isWrongNumber ? wanted : `${wanted}, not ${kindOf(input)}`;
}

function boundMessage(origin: string, relation: string, bound: number | bigint): string {
  const unit = UNITS[origin];
  const figure = `${relation} ${FIGURES.format(bound)}`;
  return unit ? `Must have ${figure} ${unit}${bound === 1 ? '' : 's'}` : `Must be ${figure}`;
}

function choiceMessage(values: readonly unknown[]): string {
  const choices = values.map(String);
  return `Must be ${CHOICES.format(choices)}`;
}

/** For what a schema has no words of its own. It never quotes the input, which may be a secret. */
function plainMessage(issue: RawIssue): string {
  switch (issue.code) {
    case 'invalid_type':
      return typeMessage(issue);
    case 'too_small':
      if (issue.origin in UNITS && issue.minimum === 1) return 'Must not be empty';
      return boundMessage(issue.origin, issue.inclusive ? 'at least' : 'more than', issue.minimum);
    case 'too_big':
      return boundMessage(issue.origin, issue.inclusive ? 'at most' : 'less than', issue.maximum);
    case 'invalid_value':
      if (issue.input === undefined) return 'Required';
      return choiceMessage(issue.expected === 'stringbool' ? [true, false] : issue.values);
    case 'invalid_union':
      if (Array.isArray(issue.options)) return choiceMessage(issue.options);
      return issue.input === undefined ? 'Required' : `Must not be ${kindOf(issue.input)}`;
    case 'invalid_format':
      return issue.format === 'email' ? 'Must be an email address' : 'Is not in the right form';
    default:
      return 'Is not valid';
  }
}

/** The one alternative of a union that is for input of this type, if there is just one. */
function fittingAlternative(issue: z.core.$ZodIssueInvalidUnion): z.core.$ZodIssue[] | undefined {
  const fitting = issue.errors.filter(
    (issues) => !issues.some(({ code, path }) => code === 'invalid_type' && path.length === 0),
  );
  return fitting.length === 1 ? fitting[0] : undefined;
}

function errorsOf(issue: z.core.$ZodIssue, parent: PropertyKey[]): FieldError[] {
  const path = [...parent, ...issue.path];
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => ({ path: [...path, key].join('.'), message: 'Unknown field' }));
  }
  if (issue.code === 'invalid_key') {
    return [{ path: path.join('.'), message: issue.issues[0]!.message }];
  }
  const causes = issue.code === 'invalid_union' && fittingAlternative(issue);
  if (causes) return causes.flatMap((cause) => errorsOf(cause, path));
  return [{ path: path.join('.'), message: issue.message }];
}

export type Checked<Value> =
  { data: Value; errors?: undefined } | { data?: undefined; errors: FieldError[] };

/** More than any answer or form shows. */
const MAX_ISSUES = 200;
const UP_TO_FIRST_FAULT = { error: plainMessage, abortEarly: true };

class TooManyIssues extends Error {}

function parse<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
): z.ZodSafeParseResult<z.output<Schema>> {
  let issues = 0;
  const error = (issue: RawIssue): string => {
    if (++issues === MAX_ISSUES) throw new TooManyIssues();
    return plainMessage(issue);
  };
  try {
    const result = schema.safeParse(input, { error });
    // zod words the remaining issues when they are first read.
    void result.error;
    return result;
  } catch (thrown) {
    if (!(thrown instanceof TooManyIssues)) throw thrown;
    return schema.safeParse(input, UP_TO_FIRST_FAULT);
  }
}

/** Parses input, or names each bad field with its cause. */
export function checkInput<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
): Checked<z.output<Schema>> {
  const oversize = findOversize(schema, input);
  if (oversize) {
    const { path, limit } = oversize;
    const message = limit
      ? `Must have at most ${FIGURES.format(limit.maximum)} ${limit.unit}`
      : 'Has too many fields';
    return { errors: [{ path: path.join('.'), message }] };
  }
  const { success, data, error } = parse(schema, input);
  if (success) return { data };
  // A field's later faults follow from its first, but for a schema's own, narrower bound.
  const byPath = new Map<string, FieldError>();
  for (const issue of error.issues.slice(0, MAX_ISSUES)) {
    for (const fault of errorsOf(issue, [])) {
      const isNarrower = issue.code === 'too_big' || issue.code === 'too_small';
      if (!byPath.has(fault.path) || (isNarrower && issue.origin === 'number')) {
        byPath.set(fault.path, fault);
      }
    }
  }
  return { errors: [...byPath.values()] };
}
