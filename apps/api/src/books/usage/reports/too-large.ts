import { ProblemError } from '../../../platform/http/problem';

/** Refuses a report for having more than `max` of something. */
export function tooLarge(max: number, what: string, remedy: string): ProblemError {
  const detail = `The report would have more than ${max.toLocaleString('en')} ${what}. ${remedy}.`;
  return new ProblemError('invalid_request', detail);
}
