import type { UseQueryResult } from '@tanstack/react-query';
import type { Usage, UsageQuery } from '@weir/contracts';
import { useRead } from '../api/api.hooks';
import type { TimeRange } from '../filters/time-range';
import type { View } from '../filters/view.hook';

export function usageQueryOf({ query, range, timeZone }: View): Partial<UsageQuery> {
  return { ...query, interval: range.interval, timeZone };
}

/** A view's usage, with `more` for a grouping or an order. */
export function useTraffic(view: View | null, more?: Partial<UsageQuery>): UseQueryResult<Usage> {
  const input = view && !view.isZonePending ? { query: { ...usageQueryOf(view), ...more } } : null;
  return useRead('getUsage', input, view?.range);
}

/** The times covered, if they are more than were asked for, as old usage and labels are coarser. */
export function widenedTimes(
  { filter: { from, to }, widened }: TimeRange,
  usage: Usage,
): TimeRange['widened'] {
  if (!from || !to) return widened;
  const isWider =
    Date.parse(usage.from) < Date.parse(from) || Date.parse(usage.to) > Date.parse(to);
  return isWider ? usage : widened;
}
