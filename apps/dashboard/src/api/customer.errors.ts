import type { Route } from '@weir/contracts';
import { ApiError } from './api.error';

const OPERATORS_TROUBLES = ['unavailable', 'internal_error'];

export const isForCustomers = ({ path }: Route): boolean => path.startsWith('/v1/portal/');

/** Customers have not heard of Weir or its stores. */
export function inCustomersWords(error: ApiError, { method, access }: Route): ApiError {
  if (!OPERATORS_TROUBLES.includes(error.code)) return error;
  const changes = method !== 'GET' && access === 'portal';
  const advice = changes
    ? 'The change may have been made: look before you repeat it.'
    : 'Try again in a moment.';
  return new ApiError(error.code, `The service did not answer. ${advice}`, [], error.requestId);
}
