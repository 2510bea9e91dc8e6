import { effectiveLimits, type Limit, type OwnerKind } from '@weir/contracts';
import { balanceIdOf } from '@weir/engine';
import { ProblemError } from '../../platform/http/problem';
import { keeperOf, readCredit, unspentOf } from '../owners/credit';
import type { ChangeDraft } from './change-draft';

const NAMED_BUDGETS = 5;

type Limited = { limits: Limit[] };

/** An owner that has had a grant, with one of its plans: the one in force, or the next. */
interface Holder {
  id: string;
  noun: OwnerKind;
  name: string;
  ownLimits: Limit[];
  replacedLinks: string[];
  planId: string | null;
}

/** What one budget would leave behind. */
interface Loss {
  meter: string;
  unspent: number;
  holders: Map<string, Holder>;
}

const holdersOf = (noun: OwnerKind): string => `
  SELECT id, '${noun}' AS noun, name, limits AS "ownLimits", replaced_links AS "replacedLinks", "planId"
  FROM ${noun}s AS owner, LATERAL (
    SELECT plan_id AS "planId" WHERE next_plan_at IS NULL OR next_plan_at > $2::text::timestamptz
    UNION SELECT next_plan_id WHERE next_plan_id IS NOT NULL
  ) AS its_plans
  WHERE (id = ANY($1) OR plan_id = ANY($1) OR next_plan_id = ANY($1))
    AND deleted_at IS NULL AND status <> 'revoked'
    AND EXISTS (SELECT FROM grants WHERE owner_id = owner.id)`;

function droppedBudgets(before: Limit[], after: Limit[]): Limit[] {
  const identity = (limit: Limit): string =>
    `${balanceIdOf(limit)} ${limit.per?.toSorted().join()}`;
  const kept = new Set(after.map(identity));
  return before.filter((limit) => limit.kind === 'budget' && !kept.has(identity(limit)));
}

/** By the budget's name. Both sides are under the owner's new plans, so a move is no loss. */
async function findLosses(
  { tx, now }: ChangeDraft,
  earlierLimits: Map<string, Limit[]>,
): Promise<Map<string, Loss>> {
  const holders = await tx.$queryRawUnsafe<Holder[]>(
    `${holdersOf('tenant')} UNION ALL ${holdersOf('key')}`,
    [...earlierLimits.keys()],
    now.toISOString(),
  );
  const plans = await tx.plan.findMany({
    where: { id: { in: [...new Set(holders.flatMap(({ planId }) => planId ?? []))] } },
    select: { id: true, limits: true },
  });
  const planLimits = new Map(plans.map(({ id, limits }) => [id, limits as Limit[]]));

  const exposed = new Map<string, { holder: Holder; before: Limit[]; after: Limit[] }[]>();
  const budgetIds = new Set<string>();
  for (const holder of holders) {
    const { id, ownLimits, replacedLinks, planId } = holder;
    const ofPlan = planLimits.get(planId ?? '') ?? [];
    const after = effectiveLimits(ofPlan, ownLimits, replacedLinks);
    const before = effectiveLimits(
      earlierLimits.get(planId ?? '') ?? ofPlan,
      earlierLimits.get(id) ?? ownLimits,
      replacedLinks,
    );
    const dropped = droppedBudgets(before, after);
    for (const budget of dropped) budgetIds.add(balanceIdOf(budget));
    if (dropped.length > 0)
      exposed.set(id, [...(exposed.get(id) ?? []), { holder, before, after }]);
  }

  const losses = new Map<string, Loss>();
  if (exposed.size === 0) return losses;
  const filter = { budgetIds: [...budgetIds] };
  for (const credit of await readCredit(tx, [...exposed.keys()], now.getTime(), filter)) {
    const losing = exposed
      .get(credit.ownerId)!
      .find(({ before, after }) => keeperOf(credit, before) && !keeperOf(credit, after));
    if (!losing) continue;
    const { name, meter, amount, overrides } = keeperOf(credit, losing.before)!;
    const unspent = unspentOf(credit, overrides ? undefined : (amount ?? Infinity));
    if (unspent === 0) continue;
    const loss = losses.get(name) ?? { meter, unspent: 0, holders: new Map() };
    loss.unspent += unspent;
    loss.holders.set(credit.ownerId, losing.holder);
    losses.set(name, loss);
  }
  return losses;
}

function describe([name, { meter, unspent, holders }]: [string, Loss]): string {
  const [first] = holders.values();
  const others = holders.size - 1;
  const more = others > 0 ? ` and ${others.toLocaleString('en-US')} more` : '';
  const amount = `${unspent.toLocaleString('en-US')}${meter === 'permits' ? '' : ` ${meter}`}`;
  return `"${name}" has unspent credit of ${amount}, for the ${first!.noun} "${first!.name}"${more}.`;
}

/** Refuses an edit that takes a budget with unspent credit out of force for anyone, now or next. */
export async function refuseLostCredit(draft: ChangeDraft): Promise<void> {
  const earlierLimits = new Map<string, Limit[]>();
  for (const { resourceId, before, keepsLimits } of draft.limitsEdits) {
    if (before && !keepsLimits) earlierLimits.set(resourceId, (before as Limited).limits);
  }
  if (draft.allowsDormantCredit || earlierLimits.size === 0) return;
  const facts = [...(await findLosses(draft, earlierLimits))].slice(0, NAMED_BUDGETS).map(describe);
  if (facts.length === 0) return;
  throw new ProblemError(
    'credit_in_use',
    `${facts.join(' ')} After this edit it could not be spent. Keep the budget's name, meter, period and per, or set allowDormantCredit.`,
    facts.map((message) => ({ path: 'limits', message })),
  );
}
