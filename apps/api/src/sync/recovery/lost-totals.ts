import {
  type Address,
  addressOf,
  afterRestart,
  type BudgetTotal,
  carryOfExactly,
  restartMsOf,
  type StoredTally,
} from '@weir/engine';
import { readTotalsPage } from '../budget-totals';
import type { Stores } from '../stores';
import { compactTotals } from '../total-compaction';

type Shortfall = Pick<BudgetTotal, 'ownerId' | 'balanceId' | 'periodEndMs' | 'used' | 'carry'>;

const idOf = ({ accountId, balanceId }: Address, periodEndMs: number, restartMs: number): string =>
  `${accountId} ${balanceId} ${periodEndMs} ${restartMs}`;

/**
 * After Postgres went back, adds to its budgets what a sealed shard has used and it has lost. Grants
 * go by Postgres, as one that it lost can be sent again.
 */
export async function adoptTallies({ engine, pool, nowMs }: Stores, shard: string): Promise<void> {
  const tallies = new Map<string, StoredTally>();
  for await (const page of engine.tallies?.(shard) ?? []) {
    for (const tally of page) tallies.set(idOf(tally, tally.periodEndMs, tally.restartMs), tally);
  }

  const shortfalls: Shortfall[] = [];
  await compactTotals(pool, nowMs());
  let page: BudgetTotal[] = [];
  while ((page = await readTotalsPage(pool, page.at(-1), null, nowMs())).length > 0) {
    for (const total of page) {
      const address = addressOf(total.tenantId, total.ownerId, total.balanceId);
      const id = idOf(address, total.periodEndMs, restartMsOf(total.balanceId));
      const used = (tallies.get(id)?.used ?? total.used) - total.used;
      if (used > 0) shortfalls.push({ ...total, used });
      tallies.delete(id);
    }
  }
  // Those that Postgres has never heard of. A detached one does not name its owner, and stays as it is.
  for (const {
    accountId: ownerId,
    balanceId,
    periodEndMs,
    used,
    granted,
    rolled,
    restartMs,
  } of tallies.values()) {
    if (balanceId === '' || (used === 0 && granted === 0)) continue;
    shortfalls.push({
      ownerId,
      balanceId: afterRestart(balanceId, restartMs),
      periodEndMs,
      used: Math.max(0, used),
      carry: carryOfExactly(rolled),
    });
  }

  await pool.query(
    `INSERT INTO budget_deltas (tenant_id, owner_id, balance_id, period_end, used, granted, carry)
     SELECT coalesce(keys.tenant_id, "ownerId"), "ownerId", "balanceId", "periodEndMs", used, 0, carry
     FROM json_to_recordset($1)
       AS lost("ownerId" text, "balanceId" text, "periodEndMs" bigint, used numeric, carry jsonb)
     LEFT JOIN keys ON keys.id = "ownerId"
     WHERE keys.id IS NOT NULL OR EXISTS (SELECT FROM tenants WHERE id = "ownerId")`,
    [JSON.stringify(shortfalls)],
  );
}
