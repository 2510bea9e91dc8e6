import { isChange, type Route } from '@weir/contracts';
import { ApiError } from './api.error';

/** The problems that the portal's routes word for customers themselves. */
const WORDED = ['unauthorized', 'forbidden', 'link_expired', 'too_many_keys', 'too_many_attempts'];

const SENTENCES: Record<string, string> = {
  not_found: 'That no longer exists. Reload the page.',
  key_revoked: 'This key has been revoked.',
  invalid_request:
    'That cannot be done from this page. If it is a download, choose less to put in it.',
  cross_site_request: 'This page is not at its usual address. Open it again from your account.',
};

export const SAFE_TO_REPEAT = 'The change may have been made. Try again: it is not made twice.';

export const isForCustomers = ({ path }: Route): boolean => path.startsWith('/v1/portal/');

/** Customers have not heard of Weir or its stores. */
export function inCustomersWords(error: ApiError, route: Route): ApiError {
  const { code, errors, requestId } = error;
  const isAboutName = errors.length > 0 && errors.every(({ path }) => path === 'name');
  if (WORDED.includes(code) || code === 'idempotency_conflict' || isAboutName) return error;
  const advice = isChange(route) ? SAFE_TO_REPEAT : 'Try again in a moment.';
  const sentence = SENTENCES[code] ?? `The service did not answer. ${advice}`;
  return new ApiError(code, sentence, [], requestId);
}
