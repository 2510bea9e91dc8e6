import { type BudgetLimit, effectiveLimits, type Limit } from '@weir/contracts';
import { balanceIdOf } from '@weir/engine';
import type { Pool } from 'pg';

/** Owners with one profile have the same limits in force. That of most is just their plan's id. */
export const PROFILE = `concat_ws(' ', plan_id, next_plan_id, nullif(limits, '[]'))`;
/** True of the others. Keys have an index of those. */
export const IS_UNUSUAL = `(limits <> '[]' OR next_plan_id IS NOT NULL)`;
/** A profile with no more keys than this is rare. With many plans, theirs must have fewer still. */
const RARE = 1000;
const MAX_KEYS_OF_RARE_PLANS = 50_000;

/** The least that a budget's amount can be for the owners of a profile. */
export interface BudgetAmount {
  profile: string;
  /** Its balance's id, without the digest of any labels. */
  stem: string;
  amount: number;
  /** For a balance with a label that starts with one of `prefixes`. */
  overridden: number;
  prefixes: string[];
  budget: BudgetLimit;
  /** Set if the profile is rare. */
  keyIds: string[] | null;
}

interface Profile {
  profile: string;
  planIds: (string | null)[];
  limits: Limit[];
  keyIds: string[] | null;
}

function amountOf({ profile, keyIds }: Profile, budget: BudgetLimit): BudgetAmount {
  const { amount, overrides = [] } = budget;
  const lower = overrides.filter((override) => override.amount < amount);
  return {
    profile,
    stem: balanceIdOf(budget),
    amount,
    overridden: Math.min(amount, ...lower.map((override) => override.amount)),
    prefixes: lower
      .flatMap(({ when }) => Object.values(when).flat())
      .map((pattern) => pattern.replace(/\/?\*$/, '')),
    budget,
    keyIds,
  };
}

/** The budgets of every distinct set of limits, of some tenants or all. A scheduled plan adds its own. */
export async function readBudgetAmounts(
  pool: Pool,
  tenantIds: string[] | null,
): Promise<BudgetAmount[]> {
  const unusual = (table: string, tenantId: string): string => `
    SELECT id, plan_id, next_plan_id, limits FROM ${table}
    WHERE ${IS_UNUSUAL} AND deleted_at IS NULL
      AND ($1::text[] IS NULL OR ${tenantId} = ANY ($1))`;
  const { rows: owned } = await pool.query<Profile>(
    `SELECT ${PROFILE} AS profile, ARRAY[plan_id, coalesce(next_plan_id, plan_id)] AS "planIds",
       limits, CASE WHEN count(*) FILTER (WHERE id ^@ 'key_') <= ${RARE}
         THEN coalesce(array_agg(id) FILTER (WHERE id ^@ 'key_'), '{}') END AS "keyIds"
     FROM (${unusual('keys', 'tenant_id')} UNION ALL ${unusual('tenants', 'id')}) owners
     GROUP BY plan_id, next_plan_id, limits`,
    [tenantIds],
  );
  const { rows: plans } = await pool.query<Pick<Profile, 'limits' | 'keyIds'> & { id: string }>(
    `WITH offered AS (
       SELECT id, limits, least(${RARE}, ${MAX_KEYS_OF_RARE_PLANS} / count(*) OVER ()) AS rare FROM plans
       WHERE deleted_at IS NULL AND ($1::text[] IS NULL OR tenant_id IS NULL OR tenant_id = ANY ($1)))
     SELECT id, limits, CASE WHEN cardinality(key_ids) <= rare THEN key_ids END AS "keyIds"
     FROM offered, LATERAL (
       SELECT coalesce(array_agg(id), '{}') AS key_ids FROM (
         SELECT id FROM keys
         WHERE plan_id = offered.id AND limits = '[]' AND next_plan_id IS NULL AND deleted_at IS NULL
         ORDER BY id LIMIT rare + 1) first) its`,
    [tenantIds],
  );

  const limitsOf = new Map<string | null, Limit[]>(plans.map(({ id, limits }) => [id, limits]));
  const plain = plans.map(({ id, keyIds }) => ({ profile: id, planIds: [id], limits: [], keyIds }));
  return [...plain, ...owned].flatMap((profile: Profile) =>
    [...new Set(profile.planIds)]
      .flatMap((planId) => effectiveLimits(limitsOf.get(planId) ?? [], profile.limits))
      .filter((limit) => limit.kind === 'budget')
      .map((budget) => amountOf(profile, budget)),
  );
}

/** One for each profile and stem, which none of those that it stands for is below. */
export function leastOfEach(amounts: BudgetAmount[]): BudgetAmount[] {
  const least = new Map<string, BudgetAmount>();
  for (const next of amounts) {
    const id = `${next.stem} ${next.profile}`;
    const kept = least.get(id) ?? next;
    least.set(id, {
      ...kept,
      amount: Math.min(kept.amount, next.amount),
      overridden: Math.min(kept.overridden, next.overridden),
      prefixes: [...new Set([...kept.prefixes, ...next.prefixes])],
    });
  }
  return [...least.values()];
}
