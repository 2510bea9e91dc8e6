import {
  type Adjustment,
  type BalanceReference,
  type BudgetTotal,
  LAPSED_GRANT_MS,
} from '@weir/engine';
import type { ClientBase, Pool } from 'pg';
import { appendChangeQuery, LOCK_REVISION } from '../catalog/changes/change-log';
import { DELETED_BALANCES_KEPT_MS } from '../catalog/owners/eligibility';
import { inTransaction } from '../platform/postgres/transaction';

/** Taken first by whatever writes to the totals of running periods. */
export const LOCK_TOTALS = 'SELECT pg_advisory_xact_lock(7270801)';
const ROWS_PER_STEP = 100_000;
const TOTALS_PER_PAGE = 10_000;
const FORGOTTEN_PER_CHANGE = 1000;
const KEEP_ENDED_MS = LAPSED_GRANT_MS;

const TOTAL_COLUMNS = `'total' AS kind, tenant_id AS "tenantId", owner_id AS "ownerId",
  balance_id AS "balanceId", period_end::float8 AS "periodEndMs"`;

/** A grant that has expired may still pay the holds that it admitted. */
const runsAt = (nowMs: string): string => `period_end > ${nowMs}
  - CASE split_part(balance_id, ':', 3) WHEN 'lifetime' THEN ${LAPSED_GRANT_MS} ELSE 0 END`;

/** Finds some budgets' running periods, with the deltas that are not yet added to their totals. */
export function totalsQuery(
  balances: BalanceReference[],
  nowMs: number,
): { text: string; values: unknown[] } {
  const rowsOf = (table: string): string => `
    SELECT tenant_id, owner_id, balance_id, period_end, used, granted FROM ${table}
    WHERE (owner_id, balance_id) IN (SELECT * FROM unnest($1::text[], $2::text[]))
      AND ${runsAt('$3::text::bigint')}`;
  return {
    text: `SELECT ${TOTAL_COLUMNS}, sum(used)::float8 AS used, sum(granted)::float8 AS granted
      FROM (${rowsOf('budget_totals')} UNION ALL ${rowsOf('budget_deltas')}) AS budget_rows
      GROUP BY tenant_id, owner_id, balance_id, period_end`,
    values: [
      balances.map(({ ownerId }) => ownerId),
      balances.map(({ balanceId }) => balanceId),
      String(nowMs),
    ],
  };
}

export async function readTotals(
  client: ClientBase | Pool,
  balances: BalanceReference[],
  nowMs: number,
): Promise<BudgetTotal[]> {
  return (await client.query<BudgetTotal>(totalsQuery(balances, nowMs))).rows;
}

/** The running totals that follow `after`, of all tenants or of some. Waiting deltas are left out. */
export async function readTotalsPage(
  pool: Pool,
  after: BudgetTotal | undefined,
  tenantIds: string[] | null,
  nowMs: number,
): Promise<BudgetTotal[]> {
  const { rows } = await pool.query<BudgetTotal>(
    `SELECT ${TOTAL_COLUMNS}, used::float8, granted::float8 FROM budget_totals
     WHERE (owner_id, balance_id, period_end) > ($1, $2, $3) AND ${runsAt('$4::bigint')}
       AND ($5::text[] IS NULL OR tenant_id = ANY($5))
     ORDER BY owner_id, balance_id, period_end LIMIT ${TOTALS_PER_PAGE}`,
    [after?.ownerId ?? '', after?.balanceId ?? '', after?.periodEndMs ?? 0, nowMs, tenantIds],
  );
  return rows;
}

/** Adds to budget_totals every delta that was waiting at the call. */
export async function compactTotals(pool: Pool, nowMs: number): Promise<void> {
  if (!(await pool.query('SELECT FROM budget_deltas LIMIT 1')).rowCount) return;
  let moved: number;
  do {
    moved = await inTransaction(pool, async (client) => {
      await client.query(LOCK_TOTALS);
      const { rows } = await client.query<{ moved: number }>(
        `WITH moved AS (
           DELETE FROM budget_deltas
           WHERE ctid = ANY (ARRAY(SELECT ctid FROM budget_deltas LIMIT ${ROWS_PER_STEP}))
           RETURNING *
         ), added AS (
           INSERT INTO budget_totals AS total (tenant_id, owner_id, balance_id, period_end,
             used, granted, labels, created_at, updated_at)
           SELECT tenant_id, owner_id, balance_id, period_end,
             sum(used), sum(granted), min(labels::text)::jsonb, $1, $1
           FROM moved GROUP BY tenant_id, owner_id, balance_id, period_end
           ON CONFLICT (owner_id, balance_id, period_end) DO UPDATE SET
             used = total.used + excluded.used,
             granted = total.granted + excluded.granted,
             updated_at = excluded.updated_at,
             stamp_until = 0
         )
         SELECT count(*)::int AS moved FROM moved`,
        [new Date(nowMs)],
      );
      return rows[0]!.moved;
    });
  } while (moved === ROWS_PER_STEP);
  // Autovacuum comes too seldom for a table that is emptied this often, and PGlite has none.
  await pool.query('VACUUM (SKIP_LOCKED, TRUNCATE false) budget_deltas');
}

/** Drops the totals of periods that ended, and of owners that were deleted, a while ago. */
export async function pruneTotals(pool: Pool, nowMs: number): Promise<void> {
  let dropped: number | null;
  do {
    ({ rowCount: dropped } = await pool.query(
      `DELETE FROM budget_totals WHERE ctid = ANY (ARRAY(
         SELECT ctid FROM budget_totals WHERE period_end < $1 AND (owner_id, balance_id) NOT IN (
           SELECT owner_id, balance_id FROM grants
           WHERE awaits_expiry AND expires_at < to_timestamp($1 / 1000.0))
         LIMIT ${ROWS_PER_STEP}))`,
      [nowMs - KEEP_ENDED_MS],
    ));
  } while (dropped === ROWS_PER_STEP);

  // A lifetime balance never comes to rest, so the engine is told.
  for (;;) {
    const { rows: adjustments } = await pool.query<Adjustment & BalanceReference>(
      `SELECT 'forget' AS kind, tenant_id AS "tenantId", owner_id AS "ownerId",
         balance_id AS "balanceId"
       FROM budget_totals WHERE owner_id IN (
         SELECT id FROM keys WHERE deleted_at < $1
         UNION ALL SELECT id FROM tenants WHERE deleted_at < $1)
       LIMIT ${FORGOTTEN_PER_CHANGE}`,
      [new Date(nowMs - DELETED_BALANCES_KEPT_MS)],
    );
    if (adjustments.length === 0) return;
    await inTransaction(pool, async (client) => {
      await client.query(`${LOCK_TOTALS}; ${LOCK_REVISION}`);
      await client.query(appendChangeQuery({ touched: [], adjustments }, new Date(nowMs)));
      await client.query(
        `DELETE FROM budget_totals
         WHERE (owner_id, balance_id) IN (SELECT * FROM unnest($1::text[], $2::text[]))`,
        [adjustments.map(({ ownerId }) => ownerId), adjustments.map(({ balanceId }) => balanceId)],
      );
    });
  }
}
