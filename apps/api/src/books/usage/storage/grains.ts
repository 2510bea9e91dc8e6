import { DAY_MS } from '@weir/contracts';
import { HOUR_MS } from '../../../platform/time/units';

export const MINUTES_KEPT_MS = 48 * HOUR_MS;
export const QUARTERS_KEPT_MS = 35 * DAY_MS;
export const DEMAND_KEPT_MS = DAY_MS;
export const REFUSALS_KEPT_MS = 7 * DAY_MS;
export const LABEL_SETS_KEPT_MS = 3 * DAY_MS;

/** Rows outlast their promise a little: for clocks that differ, and for a range's partial day. */
export const MINUTES_STORED_MS = MINUTES_KEPT_MS + HOUR_MS;
export const QUARTERS_STORED_MS = QUARTERS_KEPT_MS + 2 * DAY_MS;

/** Whose usage a stored row sums. */
export type Level = 'key' | 'tenant' | 'platform';
