import type { BudgetLimit, Limit } from '@weir/contracts';
import { balanceIdOf } from '@weir/engine';
import type { ChangeDraft } from '../catalog/changes/change-draft';
import { inBatches } from './paced';

/** A budget of a plan, tenant or key that a change drops, or leaves with a lower `amount`. */
export interface Risk {
  /** Of the plan, tenant or key. */
  id: string;
  name: string;
  balanceId: string;
  /** Null if it is dropped. */
  amount: number | null;
  budget: BudgetLimit;
  /** It comes with the tenant's next plan. */
  isScheduled?: boolean;
}

interface Exposure {
  place: number;
  owners: number;
  used: number;
  granted: number;
  debtors: number;
  debt: number;
}

export function risksOf(id: string, before: Limit[], after: Limit[]): Risk[] {
  return before.flatMap((budget) => {
    if (budget.kind !== 'budget' || budget.mode === 'shadow') return [];
    const balanceId = balanceIdOf(budget);
    const heir = after.find((limit) => balanceIdOf(limit) === balanceId) as BudgetLimit | undefined;
    const isKept = heir && String(heir.per?.toSorted()) === String(budget.per?.toSorted());
    if (isKept && (heir.amount ?? Infinity) >= (budget.amount ?? Infinity)) return [];
    return [{ id, name: budget.name, balanceId, amount: isKept ? heir.amount : null, budget }];
  });
}

/** A plan's budget is that of every key and tenant on it that has no limit of the same name. */
const EXPOSURES = `
  WITH risks AS (
    SELECT * FROM jsonb_to_recordset($1::text::jsonb)
      AS risk(place int, id text, name text, "balanceId" text, amount numeric)),
  exposed AS (
    SELECT place, "balanceId", amount, id AS owner,
      coalesce((SELECT tenant_id FROM keys WHERE keys.id = risks.id), id) AS tenant
    FROM risks WHERE NOT starts_with(id, 'plan_')
    UNION ALL
    SELECT place, "balanceId", amount, owners.id, tenant FROM risks JOIN (
      SELECT id, plan_id, limits, id AS tenant FROM tenants
      WHERE deleted_at IS NULL AND id NOT IN (SELECT unnest($2::text[]))
      UNION ALL
      SELECT id, plan_id, limits, tenant_id FROM keys
      WHERE deleted_at IS NULL AND status <> 'revoked' AND id NOT IN (SELECT unnest($2::text[]))
    ) AS owners ON owners.plan_id = risks.id
    WHERE NOT limits @> jsonb_build_array(jsonb_build_object('name', risks.name))),
  balances AS (
    SELECT place, coalesce(sum(used), 0) AS used, coalesce(sum(granted), 0) AS granted,
      greatest(sum(used) - sum(granted) - amount, 0) AS debt
    FROM exposed CROSS JOIN LATERAL (
      -- Months and years have new balances after each restart.
      SELECT concat("balanceId", '@' || max((setting -> 'sinceMs')::bigint)) AS stem
      FROM tenants, jsonb_path_query(calendar, '$[*] ? (@.restarts == true)') AS setting
      WHERE id = tenant AND "balanceId" ~ ':(month|year)$'
        AND (setting -> 'sinceMs')::bigint <= $3::text::bigint
    ) AS restarted LEFT JOIN (
      SELECT owner_id, balance_id, period_end, used, granted FROM budget_totals
      UNION ALL SELECT owner_id, balance_id, period_end, used, granted FROM budget_deltas
    ) AS budget_rows ON owner_id = owner AND period_end > $3::text::bigint
      -- The id of a grant that expires starts with its budget's.
      AND starts_with(balance_id || ':', stem || ':')
    GROUP BY place, owner, amount)
  SELECT place, count(*)::int AS owners, sum(used)::float8 AS used,
    sum(granted)::float8 AS granted, count(*) FILTER (WHERE debt > 0)::int AS debtors,
    sum(debt)::float8 AS debt
  FROM balances GROUP BY place ORDER BY place`;

const figure = (count: number): string => count.toLocaleString('en-US');

function warningOf(risk: Risk, exposure: Exposure): string | undefined {
  const { id, name, amount, budget, isScheduled } = risk;
  const { owners, used, granted, debtors, debt } = exposure;
  const whom = (count: number): string => {
    if (!id.startsWith('plan_')) return id.startsWith('key_') ? 'the key' : 'the tenant';
    return count === 1 ? '1 key or tenant' : `${figure(count)} keys or tenants`;
  };
  const when = isScheduled ? ' when its next plan takes over' : '';
  if (budget.per) {
    const each = `each ${budget.per.join(' and ')}`;
    return amount === null
      ? `Drops the balance of "${name}" for ${each} of ${whom(owners)}${when}.`
      : `Puts ${each} that has used more than ${figure(amount)} of "${name}" in debt.`;
  }
  if (amount === null) {
    const figures = `${figure(used)} used and ${figure(granted)} granted`;
    return `Drops the balance of "${name}" for ${whom(owners)}${when}: ${figures}.`;
  }
  return debtors > 0
    ? `Puts ${whom(debtors)} in debt on "${name}", by ${figure(debt)}.`
    : undefined;
}

/** The warnings of each plan, tenant or key, by its id. An owner that is `toldApart` is not among its plan's. */
export async function balanceWarnings(
  { tx, now }: ChangeDraft,
  risks: Risk[],
  toldApart: string[],
): Promise<Map<string, string[]>> {
  const warnings = new Map<string, string[]>();
  const places = risks.map(({ budget, ...risk }, place) => ({ ...risk, place }));
  const exposures = await inBatches(places, (batch) =>
    tx.$queryRawUnsafe<Exposure[]>(EXPOSURES, JSON.stringify(batch), toldApart, `${+now}`),
  );
  for (const exposure of exposures) {
    const risk = risks[exposure.place]!;
    const warning = warningOf(risk, exposure);
    if (warning) warnings.set(risk.id, [...(warnings.get(risk.id) ?? []), warning]);
  }
  return warnings;
}
