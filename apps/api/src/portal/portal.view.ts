import {
  type Grant,
  labelOf,
  type Labels,
  type LimitBalance,
  type PortalBalance,
  type PortalLimit,
  portalLimitSchema,
  type PortalRefusal,
  portalRefusalSchema,
  portalStatementSchema,
  type RefusedCall,
  type Tenant,
} from '@weir/contracts';
import { showStatement, type StatementRecord } from '../books/statements/statement.view';
import type { Totals } from '../books/usage/reports/totals';
import type { UsageReport } from '../books/usage/usage.service';

const MINUTE_MS = 60_000;

function withoutLabels(labels: Labels, hidden: string[]): Labels {
  return Object.fromEntries(Object.entries(labels).filter(([name]) => !hidden.includes(name)));
}

/** Periods end on a whole minute, and `atMs` may be a moment off the time of the reading. */
function renewalOf({ kind, period, resetMs }: LimitBalance, atMs: number): string | undefined {
  if (kind !== 'budget' || period === 'lifetime' || resetMs === null) return undefined;
  return new Date(Math.round((atMs + resetMs) / MINUTE_MS) * MINUTE_MS).toISOString();
}

/** `hidden` names the labels that a customer must not see, by name or by value. */
export function showLimit(limit: LimitBalance, atMs: number, hidden: string[]): PortalLimit {
  const { per, labels } = limit;
  return portalLimitSchema.parse({
    ...limit,
    per: per?.filter((name) => !hidden.includes(name)),
    labels: labels && withoutLabels(labels, hidden),
    renewsAt: renewalOf(limit, atMs),
    varies: per?.some((name) => labelOf(labels, name) === undefined) || undefined,
  });
}

export function showPlanNames({
  planName,
  nextPlan,
  nextPlanName,
}: Pick<Tenant, 'planName' | 'nextPlan' | 'nextPlanName'>): Pick<
  PortalBalance,
  'planName' | 'nextPlan'
> {
  return {
    planName: planName ?? undefined,
    nextPlan: nextPlan && { name: nextPlanName!, at: nextPlan.at },
  };
}

export function showExpiring(liveGrants: Grant[]): PortalLimit['expiring'] {
  const parts = liveGrants
    .flatMap(({ remaining, expiresAt }) => (remaining && expiresAt ? { remaining, expiresAt } : []))
    .sort((a, b) => a.expiresAt.localeCompare(b.expiresAt));
  return parts.length > 0 ? parts : undefined;
}

export function showRefusal(call: RefusedCall, hidden: string[]): PortalRefusal {
  return portalRefusalSchema.parse({
    ...call,
    labels: withoutLabels(call.labels, hidden),
    limit: call.limit && showLimit(call.limit, Date.parse(call.at), hidden),
  });
}

/** With bigints, which the schema would not parse. */
export function showOwnStatement(record: StatementRecord): object {
  const plans = record.figures.plans?.map(({ name, from, to }) => ({ name, from, to }));
  const fields = Object.entries({ ...showStatement(record), plans });
  return Object.fromEntries(fields.filter(([name]) => name in portalStatementSchema.shape));
}

/** A file lists plans by their external ids, where a customer knows only their names. */
export function withPlansByName({ figures, ...record }: StatementRecord): StatementRecord {
  const plans = figures.plans?.map((plan) => ({ ...plan, externalId: plan.name }));
  return { ...record, figures: { ...figures, plans } };
}

function showTotals({ allowed, rejected, rejectedBy, cost }: Totals): Totals {
  return {
    allowed,
    rejected,
    rejectedBy,
    cost,
    shadowRejected: 0n,
    degraded: 0n,
    expired: 0n,
    unpriced: 0n,
  };
}

export function showUsage(report: UsageReport): UsageReport {
  const { from, to, completeThrough, interval, timeZone } = report.heading;
  return {
    heading: { from, to, completeThrough, interval, timeZone },
    meters: report.meters,
    startsMs: report.startsMs,
    totals: showTotals(report.totals),
    totalsOfSlot: (slot) => showTotals(report.totalsOfSlot(slot)),
  };
}
