import { effectiveLimits, type Limit, linkFaultOf } from '@weir/contracts';
import { invalidField } from '../../platform/http/problem';
import type { ChangeDraft } from './change-draft';

/** One way in which limits come together: a plan's alone, or an owner's with its plan's. */
interface Combination {
  id: string;
  noun: 'plan' | 'tenant' | 'key';
  name: string;
  /** Whether the plan is the owner's next. */
  isNext: boolean;
  planId: string | null;
  ownLimits: Limit[];
  replacedLinks: string[];
}

const HAS_LINKS = `'$[*] ? (exists(@.overflowTo) || exists(@.trialOf))'`;

const ownersOf = (noun: string, planId: 'plan_id' | 'next_plan_id'): string => `
  SELECT DISTINCT ON (plans.id, owner.limits, replaced_links) owner.id, '${noun}' AS noun, owner.name,
    ${planId === 'next_plan_id'} AS "isNext",
    plans.id AS "planId", owner.limits AS "ownLimits",
    replaced_links AS "replacedLinks"
  FROM ${noun}s AS owner ${planId === 'plan_id' ? 'LEFT' : ''} JOIN plans ON plans.id = owner.${planId}
  WHERE (owner.id = ANY($1) OR owner.${planId} = ANY($1)) AND owner.limits <> '[]'
    AND owner.deleted_at IS NULL AND owner.status <> 'revoked'
    AND (owner.limits @? ${HAS_LINKS} OR plans.limits @? ${HAS_LINKS})`;

const COMBINATIONS = `
  SELECT id, 'plan' AS noun, name, false AS "isNext", id AS "planId", '[]'::jsonb AS "ownLimits",
    '{}'::text[] AS "replacedLinks"
  FROM plans WHERE id = ANY($1)
  UNION ALL (${ownersOf('tenant', 'plan_id')}) UNION ALL (${ownersOf('key', 'plan_id')})
  UNION ALL (${ownersOf('tenant', 'next_plan_id')}) UNION ALL (${ownersOf('key', 'next_plan_id')})`;

/** Refuses a broken chain or trial among limits that are tried on their own. */
export function requireWholeLimits(limits: Limit[]): void {
  const fault = linkFaultOf(limits);
  if (!fault) return;
  const index = limits.findIndex(({ name }) => name === fault.limitName);
  throw invalidField(`limits.${index}.${fault.field}`, fault.message);
}

/** Refuses a change that leaves a broken chain or trial among anyone's limits in force, now or next. */
export async function requireWholeChains({ tx, limitsEdits }: ChangeDraft): Promise<void> {
  const ids = limitsEdits.map(({ resourceId }) => resourceId);
  if (ids.length === 0) return;
  const combinations = await tx.$queryRawUnsafe<Combination[]>(COMBINATIONS, ids);
  if (combinations.length === 0) return;
  // Each is read once, however many owners are on it.
  const plans = await tx.$queryRaw<{ id: string; limits: Limit[] }[]>`
    SELECT id, limits FROM plans WHERE id = ANY (${combinations.flatMap(({ planId }) => planId ?? [])}::text[])`;
  const limitsByPlan = new Map<string | null, Limit[]>(plans.map(({ id, limits }) => [id, limits]));
  for (const found of combinations) {
    const planLimits = limitsByPlan.get(found.planId) ?? [];
    const fault = linkFaultOf(effectiveLimits(planLimits, found.ownLimits, found.replacedLinks));
    if (!fault) continue;
    if (found.isNext) {
      const path = ids.includes(found.id) ? 'nextPlan' : 'limits';
      const whose = `For the ${found.noun} "${found.name}", once its next plan takes over`;
      throw invalidField(path, `${whose}: ${fault.message}`);
    }
    const edited = found.noun === 'plan' ? planLimits : found.ownLimits;
    const index = edited.findIndex(({ name }) => name === fault.limitName);
    if (ids.length === 1 && found.id === ids[0] && index >= 0) {
      throw invalidField(`limits.${index}.${fault.field}`, fault.message);
    }
    throw invalidField('limits', `For the ${found.noun} "${found.name}": ${fault.message}`);
  }
}
