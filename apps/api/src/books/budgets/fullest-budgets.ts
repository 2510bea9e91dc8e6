import { chainFrom, takesOverflow } from '@weir/contracts';
import type { Pool } from 'pg';
import { type BudgetAmount, readBudgetAmounts } from './budget-amounts';
import { type BudgetState, readBudgetStates, withOwners } from './budget-state';
import { type CandidateSearch, findCandidates } from './candidates';

const SAMPLE = 2000;
const FIRST_CANDIDATES = 200;
const CANDIDATES_PER_STEP = 500;
/** SQL cannot tell how full a chain is, so each search among chains stops here. */
const CHAIN_CANDIDATES = 1000;
const FULLEST_FIRST = 'share DESC, used DESC, owner_id, balance_id';
const OF_NAMES = `split_part(balance_id, ':', 1) = ANY ($7::text[])`;
const WITHOUT_CREDIT = `owner_id NOT IN (
  SELECT owner_id FROM budget_totals WHERE period_end > $7::int8 AND granted > used
  UNION ALL SELECT owner_id FROM grants LEFT JOIN budget_totals USING (owner_id, balance_id)
  WHERE expires_at > to_timestamp($7::int8 / 1000) AND amount > coalesce(used - granted, 0))`;

type Search = Pick<CandidateSearch, 'amounts' | 'limit' | 'sample' | 'where'>;

/** Its own share, or its chain's if that is less. So SQL's share is never below it. */
function shareOf({ used, quota, chainUsed, chainRemaining }: BudgetState): number {
  const own = quota > 0 ? used / quota : 1;
  return chainRemaining
    ? Math.min(own, Math.max(0, chainUsed) / (Math.max(0, chainUsed) + chainRemaining))
    : own;
}

const idOf = ({ owner, balanceId }: BudgetState): string => `${owner.id} ${balanceId}`;

function fullestFirst(one: BudgetState, other: BudgetState): number {
  return (
    shareOf(other) - shareOf(one) || other.used - one.used || (idOf(one) < idOf(other) ? -1 : 1)
  );
}

/** The amounts that are in chains, and of each chain the last that has an allowance of its own. */
function chainsAmong(amounts: BudgetAmount[]): Record<'links' | 'ends', Set<BudgetAmount>> {
  const byProfile = new Map<string, BudgetAmount[]>();
  for (const one of amounts)
    byProfile.set(one.profile, [...(byProfile.get(one.profile) ?? []), one]);
  const chains = [...byProfile.values()].flatMap((its) => {
    const budgets = its.map(({ budget }) => budget);
    return budgets
      .filter((budget) => budget.overflowTo && !takesOverflow(budget, budgets))
      .map((first) => chainFrom(first, budgets).map((budget) => its[budgets.indexOf(budget)]!));
  });
  const ends = chains.map((chain) => chain.findLast(({ amount }) => amount > 0) ?? chain.at(-1)!);
  return { links: new Set(chains.flat()), ends: new Set(ends) };
}

/**
 * The enforced budgets in use, fullest first. Totals are resolved in the order of the share that
 * they could have, until the next could not be fuller than those found. Where too many chains have
 * a spent budget for that, those that have nothing to go on to are looked for first.
 */
export async function findFullestBudgets(
  pool: Pool,
  tenantId: string | undefined,
  top: number,
  nowMs: number,
): Promise<BudgetState[]> {
  const tenantIds = tenantId ? [tenantId] : null;
  const amounts = (await readBudgetAmounts(pool, tenantIds)).filter(
    ({ budget }) => budget.mode === 'enforce',
  );
  let fullest: BudgetState[] = [];
  const shareToBeat = (): number => (fullest.length < top ? -1 : shareOf(fullest.at(-1)!));

  /** True if no total that the search finds past its limit could matter. */
  const take = async (search: Search): Promise<boolean> => {
    const shared = { tenantIds, nowMs, orderBy: FULLEST_FIRST, overShare: shareToBeat() };
    const candidates = await findCandidates(pool, { ...search, ...shared });
    for (let first = 0; first < candidates.length; first += CANDIDATES_PER_STEP) {
      if (candidates[first]!.share < shareToBeat()) return true;
      const some = candidates.slice(first, first + CANDIDATES_PER_STEP);
      const states = await withOwners(pool, some, nowMs, (client, live) =>
        readBudgetStates(client, live, nowMs),
      );
      const enforced = states.filter(({ term }) => term.mode === 'enforce');
      const distinct = new Map([...fullest, ...enforced].map((state) => [idOf(state), state]));
      fullest = [...distinct.values()].sort(fullestFirst).slice(0, top);
    }
    return candidates.length < search.limit || candidates.at(-1)!.share <= shareToBeat();
  };

  // A sample gives a share to beat, which spares the full search most of its work.
  await take({ amounts, limit: FIRST_CANDIDATES, sample: SAMPLE });
  if (await take({ amounts, limit: FIRST_CANDIDATES })) return fullest;

  const { links, ends } = chainsAmong(amounts);
  if (links.size > 0) {
    const where = { text: WITHOUT_CREDIT, values: [nowMs] };
    await take({ amounts: [...ends], where, limit: CHAIN_CANDIDATES });
    await take({ amounts: [...links], limit: CHAIN_CANDIDATES });
  }
  const lone = amounts.filter((one) => !links.has(one));
  // Expiring grants are found whatever the amounts, so those of chains are left out by name.
  const where = { text: OF_NAMES, values: [[...new Set(lone.map(({ budget }) => budget.name))]] };
  for (let limit = FIRST_CANDIDATES * 50; !(await take({ amounts: lone, where, limit }));)
    limit *= 50;
  return fullest;
}
