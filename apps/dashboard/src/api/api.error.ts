import type { FieldError } from '@weir/contracts';
import { describeFault, inFormsWords } from './problem.sentence';

/**
 * A problem from the API, or input that the dashboard refused before sending it. Its `message` and
 * `errors` are fit to show as they are.
 */
export class ApiError extends Error {
  readonly errors: FieldError[];

  /** `message` is for a problem that has no `errors`. */
  constructor(
    readonly code: string,
    message: string,
    errors: FieldError[] = [],
    readonly requestId?: string,
  ) {
    const worded = errors.map(inFormsWords);
    super(worded.map(describeFault).join('; ') || message);
    this.errors = worded;
  }
}

export function invalidInput(errors: FieldError[]): ApiError {
  return new ApiError('invalid_request', 'Some fields need another look.', errors);
}

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof ApiError && error.code === code;
}
