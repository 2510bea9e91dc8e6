import type { BalanceReference } from '@weir/engine';
import type { ClientBase } from 'pg';
import { LOCK_REVISION } from '../../catalog/changes/change-log';
import { inTransaction } from '../../platform/postgres/transaction';
import { readTotals } from '../budget-totals';
import type { Stores } from '../stores';

/** An account also keeps the budgets of limits that do not apply now, or are no longer in force. */
async function attachedBudgets(
  client: ClientBase,
  ownerIds: string[],
): Promise<BalanceReference[]> {
  const rowsOf = (table: string): string => `
    SELECT tenant_id AS "tenantId", owner_id AS "ownerId", balance_id AS "balanceId" FROM ${table}
    WHERE owner_id = ANY($1) AND labels IS NULL`;
  const { rows } = await client.query<BalanceReference>(
    `${rowsOf('budget_totals')} UNION ${rowsOf('budget_deltas')}`,
    [ownerIds],
  );
  return rows;
}

/**
 * Rebuilds from Postgres those of a tenant's `balances` that are damaged. Nothing charges a damaged
 * account, so once the journal is folded Postgres has all that it paid.
 */
export async function repairBalances(
  { engine, pool, events, nowMs }: Stores,
  tenantId: string,
  balances: BalanceReference[],
): Promise<void> {
  const repaired = await inTransaction(pool, async (client) => {
    const { revision } = (await client.query<{ revision: number }>(LOCK_REVISION)).rows[0]!;
    const ownerIds = balances.map(({ ownerId }) => ownerId);
    const budgets = [...balances, ...(await attachedBudgets(client, ownerIds))];
    const totals = await readTotals(client, budgets, nowMs());
    return engine.repair?.(tenantId, revision, balances, totals) ?? 0;
  });
  if (repaired > 0) events.repaired(tenantId, repaired);
}
