import type { Span } from '@weir/engine';
import type { SharedCalendar } from '../../../catalog/calendars/shared-calendar';
import type { TenantSelection } from '../../../catalog/calendars/tenant-calendars.sql';
import type { Horizon } from '../storage/horizon';
import type { RowFilter } from './filters.sql';

/** A report's range for the tenants of one calendar. */
export interface Window extends Span {
  calendar: SharedCalendar;
}

/** What a report covers, as of one snapshot. */
export interface Coverage extends TenantSelection, RowFilter, Horizon {
  windows: Window[];
  /** If set, only the calls that have all of these. */
  labels?: Record<string, string>;
  /** Tenants whose stored meters are too many, and those of them that keep their names. */
  namedMeters?: Map<string, string[]>;
}
