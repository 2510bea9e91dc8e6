import { isChange, type Route } from '@weir/contracts';
import { ApiError } from './api.error';

const OPERATORS_TROUBLES = ['unavailable', 'internal_error'];

export const SAFE_TO_REPEAT = 'The change may have been made. Try again: it is not made twice.';

export const isForCustomers = ({ path }: Route): boolean => path.startsWith('/v1/portal/');

/** Customers have not heard of Weir or its stores. */
export function inCustomersWords(error: ApiError, route: Route): ApiError {
  if (!OPERATORS_TROUBLES.includes(error.code)) return error;
  const advice = isChange(route) ? SAFE_TO_REPEAT : 'Try again in a moment.';
  return new ApiError(error.code, `The service did not answer. ${advice}`, [], error.requestId);
}
