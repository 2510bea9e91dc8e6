import type { Span } from '@weir/engine';
import { TimeSlices } from '../../platform/jobs/time-slices';
import { floorTo, QUARTER_MS } from '../../platform/time/units';
import { sharedCalendar } from '../calendars';
import type { ChangeDraft } from './change-draft';

/** Limits that an edit has replaced. A shared plan's have no calendar. */
interface Replaced extends Span {
  id: string;
  /** Null for an owner's. */
  version: number | null;
  calendar: string | null;
  tenantCreatedAtMs: number;
}

const SLICE_MS = 5;

const ms = (column: string): string => `(extract(epoch FROM ${column}) * 1000)::float8`;

const READ_REPLACED = `
  SELECT edited.id, replaced.version, ${ms('since')} AS "startMs", ${ms('until')} AS "endMs",
    calendar::text, ${ms('tenants.created_at')} AS "tenantCreatedAtMs"
  FROM unnest($1::text[], $2::text[]) AS edited (id, tenant_id)
  CROSS JOIN LATERAL (
    SELECT NULL::int AS version, since, until FROM former_limits
    WHERE owner_id = edited.id AND may_end_period
    UNION ALL SELECT past.version, past.created_at, next.created_at FROM plan_versions past
    JOIN plan_versions next ON (next.plan_id, next.version) = (past.plan_id, past.version + 1)
    WHERE past.plan_id = edited.id AND past.may_end_period) replaced
  LEFT JOIN tenants ON tenants.id = edited.tenant_id`;

const MARK = `
  WITH passed AS (
    SELECT * FROM json_to_recordset($1::text::json)
      AS (id text, version int, "startMs" float8, "endMs" float8)
  ), of_owners AS (
    UPDATE former_limits SET may_end_period = false FROM passed
    WHERE owner_id = id AND may_end_period AND (${ms('since')}, ${ms('until')}) = ("startMs", "endMs"))
  UPDATE plan_versions past SET may_end_period = false FROM passed
  WHERE (plan_id, past.version) = (id, passed.version)`;

function mayEndPeriod({ startMs, endMs, calendar, tenantCreatedAtMs }: Replaced): boolean {
  // Whatever the calendar, periods end on a quarter-hour.
  if (calendar === null) return startMs < floorTo(QUARTER_MS, endMs);
  const periods = sharedCalendar(calendar);
  const year = periods.budgetPeriodAt('year', startMs, tenantCreatedAtMs);
  return Math.min(periods.monthAt(startMs).endMs, year.endMs) <= endMs;
}

/** Marks the replaced limits with which no month or year ended, so that look-ups pass over them. */
export async function markPeriodEnds({ tx, limitsEdits }: ChangeDraft): Promise<void> {
  const edits = limitsEdits.filter(({ before }) => before);
  if (edits.length === 0) return;
  const replaced = await tx.$queryRawUnsafe<Replaced[]>(
    READ_REPLACED,
    edits.map(({ resourceId }) => resourceId),
    edits.map(({ tenantId }) => tenantId ?? ''),
  );
  const slices = new TimeSlices(SLICE_MS);
  const passed: Partial<Replaced>[] = [];
  for (const limits of replaced) {
    if (!mayEndPeriod(limits)) passed.push({ ...limits, calendar: undefined });
    if (slices.isSpent()) await slices.next();
  }
  if (passed.length > 0) await tx.$executeRawUnsafe(MARK, JSON.stringify(passed));
}
