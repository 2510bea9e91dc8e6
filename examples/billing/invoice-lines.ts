import type { BudgetCharge, Statement } from '@weir/sdk';
import { OVERAGE_MICRO_USD } from './plans';

export interface InvoiceLine {
  /** The same however often a statement is delivered, so that the line is billed once. */
  reference: string;
  customer: string;
  description: string;
  from: string;
  to: string;
  quantity: number;
  cents: number;
}

/** Only overage is billed: the subscription covers the allowance, and credit was paid for. */
export function invoiceLinesOf(statement: Statement): InvoiceLine[] {
  const { tenantId, externalId: customer, from, to, budgets, late } = statement;
  if (!customer) return [];
  if (!budgets) throw new Error(`${customer}'s month from ${from} must be invoiced by hand`);

  const linesOf = (kind: string, description: string, paid: BudgetCharge[]): InvoiceLine[] => {
    const quantity = paid.find(({ name }) => name === 'overage')?.charged ?? 0;
    const cents = Math.round((quantity * OVERAGE_MICRO_USD) / 10_000);
    const reference = `${tenantId}/${from}/${kind}`;
    return quantity === 0 ? [] : [{ reference, customer, description, from, to, quantity, cents }];
  };
  return [
    ...linesOf('overage', 'Calls over the allowance', budgets),
    ...linesOf('late', 'Calls over the allowance, in earlier months', late?.budgets ?? []),
  ];
}
