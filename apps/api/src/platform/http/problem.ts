import { checkInput, type FieldError, type ProblemCode } from '@weir/contracts';
import { PriceTooLarge } from '@weir/engine';
import type { z } from 'zod';

/** An error for the caller. `detail` is shown to them, so it never holds a secret. */
export class ProblemError extends Error {
  constructor(
    readonly code: ProblemCode,
    detail: string,
    readonly errors?: FieldError[],
  ) {
    super(detail);
  }
}

export function notFound(noun: string): ProblemError {
  return new ProblemError('not_found', `No such ${noun}.`);
}

/** `message` is a sentence without its full stop, as a field's error is. */
export function alreadyTaken(path: string, message: string): ProblemError {
  return new ProblemError('already_exists', `${message}.`, [{ path, message }]);
}

const MAX_FIELD_ERRORS = 20;

export function invalidFields(errors: FieldError[]): ProblemError {
  const shown = errors.slice(0, MAX_FIELD_ERRORS);
  const sentences = shown.map(({ path, message }) => (path ? `${path}: ${message}` : message));
  return new ProblemError('invalid_request', sentences.join('; '), shown);
}

export function invalidField(path: string, message: string): ProblemError {
  return invalidFields([{ path, message }]);
}

/** What to tell the caller, if the error is its own doing. */
export function problemOf(error: unknown): ProblemError | undefined {
  if (error instanceof PriceTooLarge) return invalidField('cost', error.message);
  return error instanceof ProblemError ? error : undefined;
}

/** Parses a caller's input, or throws the 400 that names each bad field. */
export function parseInput<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
): z.output<Schema> {
  const { data, errors } = checkInput(schema, input);
  if (errors) throw invalidFields(errors);
  return data;
}
