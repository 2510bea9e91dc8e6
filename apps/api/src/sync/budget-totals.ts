import {
  type Adjustment,
  balanceKeyOf,
  type BalanceReference,
  type BudgetTotal,
  isDetachedBalance,
  LAPSED_GRANT_MS,
  rolledOutOf,
  type TotalsLookup,
} from '@weir/engine';
import type { ClientBase, Pool } from 'pg';
import { appendChangeQuery, LOCK_REVISION } from '../catalog/changes/change-log';
import { DELETED_BALANCES_KEPT_MS } from '../catalog/owners/eligibility';
import type { Transaction } from '../platform/postgres/database';
import { lockOf } from '../platform/postgres/locks';
import { inTransaction } from '../platform/postgres/transaction';
import { isSameBalance, MAY_ROLL_OVER, type TotalRow, withRollover } from './rolled-totals';
import { foldedThrough } from './fold/cursors';

const DROPPED_PER_STEP = 100_000;
const TOTALS_PER_PAGE = 10_000;
const FORGOTTEN_PER_CHANGE = 1000;
const KEEP_ENDED_MS = LAPSED_GRANT_MS;

const TOTAL_COLUMNS = `'total' AS kind, tenant_id AS "tenantId", owner_id AS "ownerId",
  balance_id AS "balanceId", period_end::float8 AS "periodEndMs"`;

/** A grant that has expired may still pay the holds that it admitted, and a month may roll over. */
const countsAt = (nowMs: string): string => `(period_end > ${nowMs}
  - CASE split_part(balance_id, ':', 3) WHEN 'lifetime' THEN ${LAPSED_GRANT_MS} ELSE 0 END
  OR ${MAY_ROLL_OVER})`;

/** Only such deltas are indexed, which spares most calls that cost. */
const IS_DETACHED = `split_part(balance_id, ':', 4) <> ''`;

/** Its cost follows the balances that are asked for, however many others their owners have. */
export function totalsQuery(
  balances: BalanceReference[],
  nowMs: number,
): { text: string; values: unknown[] } {
  const rowsOf = (table: string, rolled: string): string => `
    SELECT tenant_id, owner_id, balance_id, period_end, used, granted, carry, ${rolled} AS rolled
    FROM ${table} WHERE ${countsAt('$3::text::bigint')}`;
  // No join: a table that is vacuumed when empty looks empty to the planner, which would loop over it.
  const deltas = `${rowsOf('budget_deltas', 'NULL')} AND owner_id || ' ' || balance_id = ANY ($4)`;
  return {
    text: `SELECT ${TOTAL_COLUMNS}, sum(used)::float8 AS used, sum(granted)::float8 AS granted,
        min(carry::text)::jsonb AS carry, min(rolled)::float8 AS rolled
      FROM (
        SELECT own.* FROM (SELECT DISTINCT * FROM unnest($1::text[], $2::text[])) AS asked(owner, balance),
          LATERAL (${rowsOf('budget_totals', 'rolled')}
            AND owner_id = asked.owner AND balance_id = asked.balance OFFSET 0) AS own
        UNION ALL ${deltas} AND ${IS_DETACHED} AND balance_id = ANY ($5)
        UNION ALL ${deltas} AND NOT ${IS_DETACHED} AND cardinality($5) < cardinality($4)
      ) AS budget_rows
      GROUP BY tenant_id, owner_id, balance_id, period_end ORDER BY owner_id, balance_id, period_end`,
    values: [
      balances.map(({ ownerId }) => ownerId),
      balances.map(({ balanceId }) => balanceId),
      String(nowMs),
      balances.map(balanceKeyOf),
      balances.map(({ balanceId }) => balanceId).filter(isDetachedBalance),
    ],
  };
}

/**
 * Some budgets' running totals, with the deltas that are not yet added to them. A month or year that
 * has none has its latest.
 */
export async function readTotals(
  client: ClientBase | Pool | Transaction,
  balances: BalanceReference[],
  nowMs: number,
): Promise<BudgetTotal[]> {
  const { text, values } = totalsQuery(balances, nowMs);
  const rows =
    '$queryRawUnsafe' in client
      ? await client.$queryRawUnsafe<TotalRow[]>(text, ...values)
      : (await client.query<TotalRow>(text, values)).rows;
  return withRollover(rows).filter(
    (total, place, totals) => total.periodEndMs > nowMs || !isSameBalance(total, totals[place + 1]),
  );
}

/** As of no revision, if a change came while they were read. */
export async function lookUpTotals(
  pool: Pool,
  shard: string,
  balances: BalanceReference[],
  nowMs: number,
): Promise<TotalsLookup> {
  const readRevision = async (): Promise<number> =>
    (await pool.query<{ revision: number }>('SELECT revision::float8 FROM installation')).rows[0]!
      .revision;
  const [folded, revision] = await Promise.all([foldedThrough(pool, shard), readRevision()]);
  const totals = await readTotals(pool, balances, nowMs);
  return { ...folded, totals, revision: revision === (await readRevision()) ? revision : -1 };
}

/** The totals that count and follow `after`, of all tenants or of some. Waiting deltas are left out. */
export async function readTotalsPage(
  pool: Pool,
  after: BudgetTotal | undefined,
  tenantIds: string[] | null,
  nowMs: number,
): Promise<BudgetTotal[]> {
  const { rows } = await pool.query<TotalRow>(
    `SELECT ${TOTAL_COLUMNS}, used::float8, granted::float8, carry, rolled::float8 FROM budget_totals
     WHERE (owner_id, balance_id, period_end) > ($1, $2, $3) AND ${countsAt('$4::bigint')}
       AND ($5::text[] IS NULL OR tenant_id = ANY($5))
     ORDER BY owner_id, balance_id, period_end LIMIT ${TOTALS_PER_PAGE}`,
    [after?.ownerId ?? '', after?.balanceId ?? '', after?.periodEndMs ?? 0, nowMs, tenantIds],
  );
  return withRollover(rows, after);
}

/** Writes down what rolled into periods that ended before a time, so that earlier totals can go. */
async function fixRollovers(pool: Pool, beforeMs: number): Promise<void> {
  for (;;) {
    const { rows: due } = await pool.query<BudgetTotal>(
      `SELECT ${TOTAL_COLUMNS} FROM budget_totals
       WHERE carry IS NOT NULL AND rolled IS NULL AND period_end < $1
       LIMIT ${TOTALS_PER_PAGE}`,
      [beforeMs],
    );
    const idOf = (total: BudgetTotal): string => `${balanceKeyOf(total)} ${total.periodEndMs}`;
    const dueIds = new Set(due.map(idOf));
    const fixed = (due.length > 0 ? await readTotals(pool, due, 0) : [])
      .filter((total) => dueIds.has(idOf(total)))
      .map((total) => ({ ...total, rolled: rolledOutOf(total.carry) }));
    if (fixed.length === 0) return;
    await inTransaction(pool, async (client) => {
      await client.query(lockOf('totals'));
      await client.query(
        `UPDATE budget_totals SET rolled = fixed.rolled FROM json_to_recordset($1)
           AS fixed("ownerId" text, "balanceId" text, "periodEndMs" bigint, rolled bigint)
         WHERE owner_id = "ownerId" AND balance_id = "balanceId" AND period_end = "periodEndMs"`,
        [JSON.stringify(fixed)],
      );
    });
  }
}

/** Drops the totals of periods that ended, and of owners that were deleted, a while ago. */
export async function pruneTotals(pool: Pool, nowMs: number): Promise<void> {
  await fixRollovers(pool, nowMs - KEEP_ENDED_MS);
  let dropped: number | null;
  do {
    ({ rowCount: dropped } = await pool.query(
      `DELETE FROM budget_totals WHERE ctid = ANY (ARRAY(
         SELECT ctid FROM budget_totals AS ended WHERE period_end < $1 AND (owner_id, balance_id) NOT IN (
           SELECT owner_id, balance_id FROM grants
           WHERE awaits_expiry AND expires_at < to_timestamp($1 / 1000.0))
         AND (NOT ${MAY_ROLL_OVER} OR EXISTS (
           SELECT FROM budget_totals WHERE owner_id = ended.owner_id AND balance_id = ended.balance_id
             AND period_end > ended.period_end AND (carry IS NULL OR rolled IS NOT NULL)))
         LIMIT ${DROPPED_PER_STEP}))`,
      [nowMs - KEEP_ENDED_MS],
    ));
  } while (dropped === DROPPED_PER_STEP);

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
      await client.query(`${lockOf('totals')}; ${LOCK_REVISION}`);
      await client.query(appendChangeQuery({ touched: [], adjustments }, new Date(nowMs)));
      await client.query(
        `DELETE FROM budget_totals
         WHERE (owner_id, balance_id) IN (SELECT * FROM unnest($1::text[], $2::text[]))`,
        [adjustments.map(({ ownerId }) => ownerId), adjustments.map(({ balanceId }) => balanceId)],
      );
    });
  }
}
