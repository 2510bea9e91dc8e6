export interface StatementFilter {
  tenantId?: string;
  /** `current`, `previous`, or a month such as `2027-01`. Every month if left out. */
  period?: string;
}

export interface StatementQuery extends StatementFilter {
  /** 1 to 1000. Default 50. */
  pageSize?: number;
  cursor?: string;
}

export interface BudgetCharge {
  name: string;
  meter: string;
  charged: number;
}

/** One tenant's billing month. */
export interface Statement {
  tenantId: string;
  externalId?: string;
  name: string;
  from: string;
  to: string;
  /** A final statement never changes. */
  final: boolean;
  /** The plans that the tenant has been on in the month. Left out if an earlier release made it final. */
  plans?: { planId: string; externalId?: string; name: string; from: string; to: string }[];
  allowed: number;
  rejected: number;
  /** Charges and settlements that lacked a price. */
  unpriced?: number;
  cost: Record<string, number>;
  /**
   * What each of the tenant's own enforced budgets paid. Null if a release without statements
   * served part of the month.
   */
  budgets: BudgetCharge[] | null;
  /** Usage of earlier months that arrived after they were final. */
  late?: { cost: Record<string, number>; budgets: BudgetCharge[] };
}
