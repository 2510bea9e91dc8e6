import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { BudgetAdjustment } from '@weir/engine';
import type { ClientBase, Pool } from 'pg';
import { Chores } from '../platform/chores';
import { Clock } from '../platform/clock';
import { Database, inTransaction } from '../platform/database';
import { coalesced } from '../platform/waiting';

/** Totals and the deltas not yet added to them, which one statement sees together. */
export const BUDGET_ROWS = `(
  SELECT tenant_id, owner_id, balance_id, period_end, used, granted FROM budget_totals
  UNION ALL
  SELECT tenant_id, owner_id, balance_id, period_end, used, granted FROM budget_deltas
) AS budget_rows`;

const COMPACTION_LOCK = 7_270_801;
const HOUR_MS = 3_600_000;
const KEEP_ENDED_MS = 48 * HOUR_MS;

/** The running budgets of some owners or tenants, as adjustments that set them from zero. */
export async function readBudgets(
  client: ClientBase | Pool,
  column: 'owner_id' | 'tenant_id',
  ids: string[],
  nowMs: number,
): Promise<BudgetAdjustment[]> {
  const { rows } = await client.query<BudgetAdjustment>(
    `SELECT 'budget' AS kind, tenant_id AS "tenantId", owner_id AS "ownerId",
       balance_id AS "balanceId", period_end::float8 AS "periodEndMs",
       sum(used)::float8 AS used, sum(granted)::float8 AS granted
     FROM ${BUDGET_ROWS} WHERE ${column} = ANY($1) AND period_end > $2
     GROUP BY tenant_id, owner_id, balance_id, period_end`,
    [ids, nowMs],
  );
  return rows;
}

/** Postgres's copy of what each budget has used and been granted. */
@Injectable()
export class BudgetTotals implements OnApplicationBootstrap {
  /** Adds the waiting deltas to budget_totals. */
  readonly compact = coalesced(() => this.moveDeltas());

  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
    private readonly chores: Chores,
  ) {}

  onApplicationBootstrap(): void {
    const pauseMs = (lastRunMs: number): number =>
      Math.min(60_000, Math.max(1000, 100 * lastRunMs));
    this.chores.repeat('Totalling budgets', pauseMs, this.compact);
    this.chores.repeat('Dropping ended budgets', HOUR_MS, () => this.prune());
  }

  async prune(): Promise<void> {
    await this.database.pools.reports.query(
      `DELETE FROM budget_totals WHERE period_end < $1
         OR owner_id IN (SELECT id FROM keys WHERE deleted_at IS NOT NULL)
         OR tenant_id IN (SELECT id FROM tenants WHERE deleted_at IS NOT NULL)`,
      [this.clock.nowMs() - KEEP_ENDED_MS],
    );
  }

  private async moveDeltas(): Promise<void> {
    const { reports } = this.database.pools;
    const { rowCount } = await inTransaction(reports, async (client) => {
      await client.query('SELECT pg_advisory_xact_lock($1)', [COMPACTION_LOCK]);
      return client.query(
        `WITH moved AS (DELETE FROM budget_deltas RETURNING *)
         INSERT INTO budget_totals AS total
           (tenant_id, owner_id, balance_id, period_end, used, granted, created_at, updated_at)
         SELECT tenant_id, owner_id, balance_id, period_end, sum(used), sum(granted), $1, $1
         FROM moved GROUP BY tenant_id, owner_id, balance_id, period_end
         ON CONFLICT (owner_id, balance_id, period_end) DO UPDATE SET
           used = total.used + excluded.used,
           granted = total.granted + excluded.granted,
           updated_at = excluded.updated_at`,
        [this.clock.now()],
      );
    });
    // Autovacuum comes too seldom for a table that is emptied this often, and PGlite has none.
    if (rowCount) await reports.query('VACUUM (SKIP_LOCKED, TRUNCATE false) budget_deltas');
  }
}
