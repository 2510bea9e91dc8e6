// Granted credit, as Postgres has it.
import type { BudgetLimit, Labels, Limit } from '@weir/contracts';
import { balanceIdOf, beforeRestarts, isGrantBalance, labelledBalanceId } from '@weir/engine';
import type { Transaction } from '../../platform/postgres/database';

/** A running balance that was granted something. */
export interface Credit {
  ownerId: string;
  balanceId: string;
  /** The budget's part of `balanceId`, as it is before any restart. */
  budgetId: string;
  periodEndMs: number;
  labels: Labels | null;
  granted: number;
  used: number;
  /** The budget's own amount at the last grant. */
  budgetAmount: number;
}

export interface CreditFilter {
  /** Only the credit of these budgets. */
  budgetIds?: string[];
  /** By owner: limits whose credit may be left out. Check the rest with `keeperOf`. */
  inForce?: Map<string, Limit[]>;
}

const BUDGET_ID = `split_part(array_to_string((string_to_array(balance_id, ':'))[1:3], ':'), '@', 1)`;
const LABEL_NAMES = `(SELECT string_agg(name, ',' ORDER BY name COLLATE "C") FROM jsonb_object_keys(labels) AS name)`;
const COLUMNS = 'owner_id, balance_id, period_end, labels, granted, used';

const CREDIT = `
  WITH expiring AS (
    SELECT owner_id, balance_id, (extract(epoch FROM expires_at) * 1000)::bigint AS period_end,
      NULL::jsonb AS labels, amount AS granted, 0 AS used
    FROM grants WHERE owner_id = ANY($1) AND expires_at > to_timestamp($2::text::bigint / 1000.0)
      AND voided_at IS NULL
  ), deltas AS (SELECT ${COLUMNS} FROM budget_deltas WHERE owner_id = ANY($1)),
  credited AS (
    SELECT DISTINCT owner_id, balance_id, period_end FROM (
      SELECT ${COLUMNS} FROM budget_totals WHERE owner_id = ANY($1) AND granted > 0
      UNION ALL SELECT * FROM deltas WHERE granted > 0 UNION ALL SELECT * FROM expiring
    ) AS parts
    WHERE period_end > $2::text::bigint AND ($3::text[] IS NULL OR ${BUDGET_ID} = ANY($3))
      AND concat_ws(' ', owner_id, ${BUDGET_ID}, ${LABEL_NAMES}) <> ALL($4::text[])
  )
  SELECT owner_id AS "ownerId", balance_id AS "balanceId", ${BUDGET_ID} AS "budgetId",
    period_end::float8 AS "periodEndMs", min(labels::text)::jsonb AS labels,
    sum(granted)::float8 AS granted, sum(used)::float8 AS used,
    coalesce(min(budget_amount), 0)::float8 AS "budgetAmount"
  FROM credited JOIN (
    SELECT ${COLUMNS} FROM budget_totals JOIN credited USING (owner_id, balance_id, period_end)
    UNION ALL SELECT * FROM deltas UNION ALL SELECT * FROM expiring
  ) AS parts USING (owner_id, balance_id, period_end)
  LEFT JOIN (
    SELECT DISTINCT ON (owner_id, balance_id) owner_id, balance_id, budget_amount FROM grants
    WHERE owner_id IN (SELECT owner_id FROM credited) ORDER BY owner_id, balance_id, position DESC
  ) AS latest USING (owner_id, balance_id)
  GROUP BY owner_id, balance_id, period_end`;

export function readCredit(
  tx: Transaction,
  ownerIds: string[],
  nowMs: number,
  { budgetIds, inForce = new Map<string, Limit[]>() }: CreditFilter,
): Promise<Credit[]> {
  const skipped = [...inForce].flatMap(([ownerId, limits]) =>
    limits.map((limit) =>
      [ownerId, balanceIdOf(limit), limit.per?.toSorted().join()].filter(Boolean).join(' '),
    ),
  );
  return tx.$queryRawUnsafe<Credit[]>(CREDIT, ownerIds, String(nowMs), budgetIds ?? null, skipped);
}

/** The budget among `limits` that spends this credit, if there is one. */
export function keeperOf(credit: Credit, limits: Limit[]): BudgetLimit | undefined {
  const { ownerId, budgetId, labels } = credit;
  const balanceId = beforeRestarts(credit.balanceId);
  const budget = limits.find((limit) => balanceIdOf(limit) === budgetId) as BudgetLimit | undefined;
  const isKept = budget?.per
    ? balanceId === labelledBalanceId(ownerId, budgetId, budget.per, labels ?? undefined)
    : balanceId === budgetId || isGrantBalance(credit);
  return isKept ? budget : undefined;
}

/** A budget's own amount is spent before what it was granted. */
export function unspentOf(credit: Credit, budgetAmount: number = credit.budgetAmount): number {
  const { granted, used } = credit;
  return Math.max(0, granted - Math.max(0, used - (isGrantBalance(credit) ? 0 : budgetAmount)));
}
