import type { Limit } from '@weir/contracts';
import { readOwners } from '../../catalog/owners/owners';
import type { Transaction } from '../../platform/postgres/database';
import { readFigures } from './month-figures.query';
import { isCost, type StatementRecord, type Sum } from './statement.view';
import type { TenantMonth } from './tenant-months';

const totalOf = (sums: Sum[]): bigint => sums.reduce((sum, { amount }) => sum + BigInt(amount), 0n);

/** The budgets in force, in their order, then any others that paid. */
function budgetSums(limits: Limit[], paid: Sum[]): Sum[] {
  const unpaid = limits
    .filter(({ kind, mode }) => kind === 'budget' && mode === 'enforce')
    .map(({ name, meter }) => ({ budget: name, meter, amount: '0' }));
  return [
    ...new Map([...unpaid, ...paid].map((sum) => [`${sum.budget} ${sum.meter}`, sum])).values(),
  ];
}

/** Statements of months that are not final, as they stand. `tx` must read from one snapshot. */
export async function draftStatements(
  tx: Transaction,
  months: TenantMonth[],
  statementsSinceMs: number,
  nowMs: number,
): Promise<StatementRecord[]> {
  if (months.length === 0) return [];
  const tenantIds = months.map(({ tenant }) => tenant.id);
  const owners = await readOwners(tx, tenantIds, nowMs);
  return (await readFigures(tx, months)).map(({ cost, booked, ...figures }, place) => {
    const month = months[place]!;
    const { id: tenantId, name, externalId, formerExternalId, createdAt } = month.tenant;
    // Calls from before sums were kept are in usage alone.
    const hasBudgets =
      Math.max(month.startMs, createdAt.getTime()) >= statementsSinceMs &&
      totalOf(booked.filter(isCost)) === totalOf(cost);
    const paid = booked.filter((sum) => !isCost(sum));
    const { limits } = owners.get(tenantId)!.limits.at(nowMs);
    const sums = hasBudgets ? [...cost, ...budgetSums(limits, paid)] : cost;
    return {
      tenantId,
      name,
      externalId: externalId ?? formerExternalId,
      start: new Date(month.startMs),
      finish: new Date(month.endMs),
      final: false,
      figures: { ...figures, sums, hasBudgets },
    };
  });
}
