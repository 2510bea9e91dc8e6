import { type BudgetLimit, differenceIn, type Limit, type PlanVersion } from '@weir/contracts';
import { isSame } from '../edits/merge';
import { chainWith } from './chains';
import { withLaterEdits } from './later-edits';
import { changesBetween, type LimitChange } from './limit.changes';

const SUFFIX = '-dry-run';
const MAX_STEM = 52;
/** Of a dry run that says so only by its name. */
const UNLINKED_SUFFIX = '-trial';

type Named = Pick<Limit, 'name' | 'mode' | 'trialOf'>;

/** The limit that a shadow is a new version of. */
export function originalOf<Item extends Named>(shadow: Named, limits: Item[]): Item | undefined {
  if (shadow.mode !== 'shadow') return undefined;
  return limits.find(({ name, mode }) =>
    shadow.trialOf
      ? name === shadow.trialOf
      : mode === 'enforce' && name + UNLINKED_SUFFIX === shadow.name,
  );
}

/** The other trials of a trial's chain, whose amounts its count allows for. */
export function triedWith(shadow: Limit, limits: Limit[]): Limit[] {
  const others = chainWith(shadow.trialOf ?? '', limits).filter(
    ({ name }) => name !== shadow.trialOf,
  );
  return limits.filter(({ trialOf }) => others.some(({ name }) => name === trialOf));
}

function unusedName(original: string, taken: Limit[]): string {
  const stem = original.slice(0, MAX_STEM) + SUFFIX;
  let name = stem;
  for (let count = 2; taken.some((limit) => limit.name === name); count++)
    name = `${stem}-${count}`;
  return name;
}

/** Why a shadow cannot stand for this change, if it cannot. */
function obstacleTo(
  { name, before, after }: LimitChange,
  current: Limit[],
  proposed: Limit[],
): string | undefined {
  const isEnforced = (limit: Limit): boolean =>
    current.some((other) => other.name === limit.name && other.mode === 'enforce');
  if (before?.mode !== 'enforce') {
    const joinsChain = chainWith(name, proposed).some(isEnforced);
    return joinsChain ? `${name} does not join its chain` : undefined;
  }
  if (!after) return `${name} is not removed or renamed, and stays enforced`;
  if (after.mode === 'shadow') return `${name} stays enforced`;
  const isChained = [current, proposed].some((limits) => chainWith(name, limits).length > 1);
  const differs = (...fields: (keyof BudgetLimit)[]): boolean =>
    !!differenceIn(fields, before as BudgetLimit, after as BudgetLimit);
  return isChained && differs('kind', 'meter', 'period', 'per', 'overflowTo', 'when', 'unless')
    ? `${name} stays as it is, since only the amounts of a chain can be tried`
    : undefined;
}

export interface Trial {
  limits: Limit[];
  /** A phrase for each change that is not in `limits`. */
  leftOut: string[];
}

/**
 * A proposal as a trial that refuses nobody new: what is enforced stays so, and each new or
 * changed limit runs as a shadow. It takes the place of an earlier trial of the same limit.
 */
export function asTrial(current: Limit[], proposed: Limit[]): Trial {
  const limits = new Map(current.map((limit) => [limit.name, limit]));
  const leftOut: string[] = [];
  const tried: Limit[] = [];
  for (const change of changesBetween(current, proposed)) {
    const { name, before, after } = change;
    const obstacle = obstacleTo(change, current, proposed);
    if (obstacle) leftOut.push(obstacle);
    else if (!after) limits.delete(name);
    else if (before?.mode === 'enforce') tried.push(after);
    else {
      const trialOf = after.trialOf ?? before?.trialOf;
      limits.set(name, { ...after, mode: 'shadow', ...(trialOf && { trialOf }) });
    }
  }
  for (const limit of tried) {
    const all = [...limits.values()];
    const earlier = all.find((other) => originalOf(other, all)?.name === limit.name);
    const name = earlier?.name ?? unusedName(limit.name, all);
    limits.set(name, { ...limit, name, mode: 'shadow', trialOf: limit.name });
  }
  return { limits: [...limits.values()], leftOut };
}

/**
 * Enforces a shadow, with its chain. A dry run takes its original's name, balances and overflow, and
 * what was changed in the original meanwhile, as the plan's `versions` tell.
 */
export function withEnforced(
  limits: Limit[],
  shadow: Limit,
  versions: PlanVersion[] = [],
): Limit[] {
  const original = originalOf(shadow, limits);
  if (!original) {
    const chain = chainWith(shadow.name, limits);
    return limits.map((limit) => (chain.includes(limit) ? { ...limit, mode: 'enforce' } : limit));
  }
  const enforced = {
    ...withLaterEdits(shadow, original, versions),
    name: original.name,
    mode: 'enforce',
  } as BudgetLimit;
  delete enforced.trialOf;
  delete enforced.overflowTo;
  const { overflowTo } = original as BudgetLimit;
  if (overflowTo && shadow.kind === 'budget') enforced.overflowTo = overflowTo;
  return limits
    .filter((limit) => limit !== shadow)
    .map((limit) => (limit === original ? enforced : limit));
}

/** The version since which a shadow and its chain have been as they are. Versions come newest first. */
export function startOf(shadows: Limit[], versions: PlanVersion[]): PlanVersion | undefined {
  const earlier = versions.findIndex(
    ({ limits }) => !shadows.every((shadow) => limits.some((limit) => isSame(limit, shadow))),
  );
  return earlier < 0 ? versions.at(-1) : versions[earlier - 1];
}

/** The filter of usage for what a plan's shadow would have refused since `start`. */
export interface TrialFilter {
  shadow: true;
  limit: string;
  limitPlanId: string;
  fromPlanVersion: number;
  from: string;
}

export function trialFilter(planId: string, shadow: Limit, start: PlanVersion): TrialFilter {
  return {
    shadow: true,
    limit: shadow.name,
    limitPlanId: planId,
    fromPlanVersion: start.version,
    from: start.createdAt,
  };
}
