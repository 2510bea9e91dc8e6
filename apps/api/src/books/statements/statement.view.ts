import type { Statement as StatementRow } from '../../platform/prisma/client';

/** Sums are kept as their digits, as they may be too large for a number. */
export interface Sum {
  /** '' for the meter's whole cost. */
  budget: string;
  meter: string;
  amount: string;
}

export interface PlanSpan {
  planId: string;
  externalId?: string;
  name: string;
  from: string;
  to: string;
}

export interface Figures {
  /** Statements that are final may lack it. */
  plans?: PlanSpan[];
  allowed: string;
  rejected: string;
  unpriced?: string | null;
  sums: Sum[];
  /** False if the sums leave out what budgets paid, as that is not known. */
  hasBudgets: boolean;
  late: Sum[];
}

/** A statement as it is stored, or would be. */
export interface StatementRecord extends Omit<StatementRow, 'figures'> {
  figures: Figures;
  final: boolean;
}

export const isCost = ({ budget }: Sum): boolean => budget === '';

function costOf(sums: Sum[]): Record<string, bigint> {
  return Object.fromEntries(sums.filter(isCost).map((sum) => [sum.meter, BigInt(sum.amount)]));
}

function budgetsOf(sums: Sum[]): object[] {
  return sums
    .filter((sum) => !isCost(sum))
    .map(({ budget, meter, amount }) => ({ name: budget, meter, charged: BigInt(amount) }));
}

/** The contract's statement, with bigints for `exactJson`. */
export function showStatement(record: StatementRecord): object {
  const { plans, allowed, rejected, unpriced, sums, hasBudgets, late } = record.figures;
  return {
    tenantId: record.tenantId,
    externalId: record.externalId ?? undefined,
    name: record.name,
    from: record.start,
    to: record.finish,
    final: record.final,
    plans,
    allowed: BigInt(allowed),
    rejected: BigInt(rejected),
    unpriced: unpriced ? BigInt(unpriced) : undefined,
    cost: costOf(sums),
    budgets: hasBudgets ? budgetsOf(sums) : null,
    late: late.length > 0 ? { cost: costOf(late), budgets: budgetsOf(late) } : undefined,
  };
}
