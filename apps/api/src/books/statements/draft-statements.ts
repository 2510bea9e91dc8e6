import type { Limit } from '@weir/contracts';
import { readTenures, type Tenure } from '../../catalog/owners/history';
import type { Transaction } from '../../platform/postgres/database';
import { iso } from '../../platform/time/units';
import { readFigures } from './month-figures.query';
import { isCost, type PlanSpan, type StatementRecord, type Sum } from './statement.view';
import type { TenantMonth } from './tenant-months';

const totalOf = (sums: Sum[]): bigint => sums.reduce((sum, { amount }) => sum + BigInt(amount), 0n);

/** The month's budgets, in their order, then any others that paid. */
function budgetSums(limits: Limit[], paid: Sum[]): Sum[] {
  const unpaid = limits
    .filter(({ kind, mode }) => kind === 'budget' && mode === 'enforce')
    .map(({ name, meter }) => ({ budget: name, meter, amount: '0' }));
  return [
    ...new Map([...unpaid, ...paid].map((sum) => [`${sum.budget} ${sum.meter}`, sum])).values(),
  ];
}

/** Tenures on one plan are joined, and the last lasts until `endMs`. */
function plansOf(tenures: Tenure[], endMs: number): PlanSpan[] {
  const changes = tenures.filter(
    ({ plan }, place) => place === 0 || plan?.planId !== tenures[place - 1]!.plan?.planId,
  );
  return changes.flatMap(({ plan, startMs }, place) =>
    plan ? { ...plan, from: iso(startMs), to: iso(changes[place + 1]?.startMs ?? endMs) } : [],
  );
}

const servedUntilMs = ({ tenant, endMs }: TenantMonth): number =>
  Math.min(endMs, tenant.deletedAt?.getTime() ?? endMs);

/** Statements of months that are not final, as they stand. `tx` must read from one snapshot. */
export async function draftStatements(
  tx: Transaction,
  months: TenantMonth[],
  statementsSinceMs: number,
  nowMs: number,
): Promise<StatementRecord[]> {
  if (months.length === 0) return [];
  const tenures = await readTenures(
    tx,
    months.map((month) => ({
      ownerId: month.tenant.id,
      startMs: month.startMs,
      endMs: Math.min(month.endMs, nowMs + 1),
    })),
  );
  return (await readFigures(tx, months)).map(({ cost, booked, ...figures }, place) => {
    const month = months[place]!;
    const { id: tenantId, name, externalId, formerExternalId, createdAt } = month.tenant;
    // Calls from before sums were kept are in usage alone.
    const hasBudgets =
      Math.max(month.startMs, createdAt.getTime()) >= statementsSinceMs &&
      totalOf(booked.filter(isCost)) === totalOf(cost);
    const paid = booked.filter((sum) => !isCost(sum));
    const served = tenures[place]!.filter(({ startMs }) => startMs < servedUntilMs(month));
    const plans = plansOf(served, servedUntilMs(month));
    // A deleted tenant is on no plan, but its budgets still pay what comes late.
    const limits = (served.length > 0 ? served : tenures[place]!).flatMap(({ limits }) => limits);
    const sums = hasBudgets ? [...cost, ...budgetSums(limits, paid)] : cost;
    return {
      tenantId,
      name,
      externalId: externalId ?? formerExternalId,
      start: new Date(month.startMs),
      finish: new Date(month.endMs),
      final: false,
      figures: { ...figures, sums, hasBudgets, plans },
    };
  });
}
