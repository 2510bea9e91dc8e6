import type { BodyOf, Routes } from '@weir/contracts';
import { Calendar, type CalendarSetting, restartAt } from '@weir/engine';
import { planColumns, type Schedule } from '../../catalog/changes/next-plan';
import { invalidField } from '../../platform/http/problem';
import type { Tenant as TenantRow } from '../../platform/prisma/client';

type Stored = Schedule & Pick<TenantRow, 'timeZone' | 'billingDay' | 'restartDueAt'>;
type WithCalendar = Stored & { calendar: unknown };
type Edit = BodyOf<Routes['updateTenant']>;

/** The restart that comes with a tenant's stored next plan, if it has one. */
export function scheduledRestartOf({
  calendar,
  nextPlanAt,
}: WithCalendar): CalendarSetting | undefined {
  const last = (calendar as CalendarSetting[]).at(-1)!;
  return last.restarts && last.sinceMs === nextPlanAt?.getTime() ? last : undefined;
}

/**
 * What an edit stores of a tenant's plans and calendar, which a restart ties together. The month
 * restarts only if the plan changes.
 */
export function planAndCalendarColumns(
  row: WithCalendar,
  edit: Edit,
  now: Date,
): Partial<Stored> & { calendar: CalendarSetting[] } {
  const scheduled = scheduledRestartOf(row);
  const calendar = (row.calendar as CalendarSetting[]).filter((setting) => setting !== scheduled);
  const { timeZone = row.timeZone } = edit;
  let { billingDay = row.billingDay } = edit;
  let restartDueAt = scheduled?.sinceMs === row.restartDueAt?.getTime() ? null : row.restartDueAt;
  if (timeZone !== row.timeZone || billingDay !== row.billingDay) {
    calendar.push({ timeZone, billingDay, sinceMs: +now, joinsShortMonth: true });
  }

  const { planId = row.planId, nextPlanAt: scheduledAt } = planColumns(
    row.planId,
    edit,
    calendar,
    now,
  );
  const restartsNow = edit.restartMonth || (edit.nextPlan?.restartMonth && !scheduledAt);
  if (restartsNow && planId !== row.planId) {
    const restart = restartAt(new Calendar(calendar).restartMsFor(+now), timeZone);
    billingDay = restart.billingDay;
    if ((edit.billingDay ?? billingDay) !== billingDay) {
      throw invalidField('billingDay', `Leave it out: restartMonth makes it ${billingDay}`);
    }
    calendar.push(restart);
    restartDueAt ??= new Date(restart.sinceMs);
  }

  // Again, as a next plan with no time waits for the end of the new month.
  const plans = planColumns(row.planId, edit, calendar, now);
  const { nextPlanAt = row.nextPlanAt } = plans;
  if (nextPlanAt && (edit.nextPlan ? edit.nextPlan.restartMonth : scheduled)) {
    calendar.push(restartAt(+nextPlanAt, timeZone));
    restartDueAt ??= nextPlanAt;
  }
  return { ...plans, calendar, billingDay, restartDueAt };
}
