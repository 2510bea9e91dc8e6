import { timeZoneSchema, type UsageFilter } from '@weir/contracts';
import { useRead } from '../api/api.hooks';
import { browserTimeZone } from '../format/time.format';
import { useOperator } from '../session/operator.context';
import { useNow } from '../ui';
import { labelParameters, labelsIn } from './label.filter';
import {
  inQuarters,
  isBillingPeriod,
  rangeNameOf,
  rangeOf,
  type RangeOptions,
  type TimeRange,
  USAGE_RANGES,
} from './time-range';
import { type UrlState, useUrlState } from './url-state';

/** In the URL, in place of a zone's name: that of whichever tenant is shown. */
export const TENANTS_ZONE = 'tenant';

/** Whose calls, along with any `label.<name>` parameters. */
export type Subject = Pick<UsageFilter, 'tenantId' | 'keyId' | 'planId' | 'underPlanId'>;

interface ViewOptions {
  usualRange: string;
  ranges?: RangeOptions;
  /** Whose page this is. */
  of?: Subject;
  /** What the reader can narrow the page to, besides labels. */
  filters?: ('tenant' | 'plan' | 'key')[];
  /** The page lists single events, which have exact times and every label. */
  isLog?: boolean;
  groupsByLabel?: boolean;
}

/** What a page shows. Its cards read nothing else, and so agree with each other. */
export interface View extends Required<Pick<ViewOptions, 'ranges' | 'filters' | 'isLog'>> {
  subject: Subject;
  range: TimeRange;
  /** The subject and the range, as the API takes them. */
  query: Subject & TimeRange['filter'];
  timeZone: string;
  /** True until the tenant's zone has been read. */
  isZonePending: boolean;
  /** What the URL needs for exact times to be shown in the same zone. */
  zoneParameter: string;
  /** The URL's parameters for another page to show the same calls. */
  link: UrlState;
}

/** UTC for all tenants together. */
function useTenantsZone(subject: Subject | null): { zone: string; isLoading: boolean } {
  const ownId = useOperator().operator.tenantId;
  const { keyId, tenantId = ownId } = subject ?? {};
  const key = useRead('getKey', keyId && !tenantId ? { id: keyId } : null, { refreshMs: false });
  const id = subject && (tenantId ?? key.data?.tenantId);
  const tenant = useRead('getTenant', id ? { id } : null);
  const isLoading = [key, tenant].some((read) => read.isLoading && !read.isFetched);
  return { zone: tenant.data?.timeZone ?? 'UTC', isLoading };
}

/** The range, zone and filters in the URL. A page calls this once, and hands the view to its cards. */
export function useView(options: ViewOptions): View {
  const { usualRange, ranges = USAGE_RANGES, filters = [], isLog = false } = options;
  const [state] = useUrlState();
  const nowMs = useNow();
  const labels = labelParameters(labelsIn(state));
  const chosen = Object.fromEntries(filters.map((type) => [`${type}Id`, state[`${type}Id`]]));
  const subject: Subject = { ...chosen, ...options.of, ...labels };
  const name = rangeNameOf(state, ranges, usualRange);

  // An invoice follows the tenant's calendar, and any other range the reader's.
  const zoneParameter =
    state.timeZone === TENANTS_ZONE
      ? TENANTS_ZONE
      : (timeZoneSchema.safeParse(state.timeZone).data ??
        (isBillingPeriod(name) ? TENANTS_ZONE : ''));
  const tenants = useTenantsZone(zoneParameter === TENANTS_ZONE ? subject : null);
  const timeZone =
    zoneParameter === TENANTS_ZONE ? tenants.zone : zoneParameter || browserTimeZone();

  const asked = rangeOf(name, state, nowMs, timeZone);
  const byLabel = !isLog && (options.groupsByLabel || Object.keys(labels).length > 0);
  const range = byLabel ? inQuarters(asked, nowMs) : asked;
  const times = range.widened ?? (name === 'custom' ? range.filter : { range: name });
  return {
    ranges,
    filters,
    isLog,
    subject,
    range,
    query: { ...subject, ...range.filter },
    timeZone,
    isZonePending: tenants.isLoading,
    zoneParameter,
    link: { ...subject, ...times, timeZone: state.timeZone },
  };
}

/** The range, zone and labels that the reader has chosen, for a link to take along. */
export function useCarriedView(): { times: UrlState; labels: UrlState } {
  const [state] = useUrlState();
  const { range, from, to, timeZone } = state;
  return { times: { range, from, to, timeZone }, labels: labelParameters(labelsIn(state)) };
}
