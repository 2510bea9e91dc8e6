import type { BudgetLimit, Limit } from './limit';

const MAX_CHAIN = 4;

function replacing(planLimit: Limit | undefined, own: Limit): Limit {
  if (own.kind !== 'budget' || own.overflowTo !== undefined) return own;
  const overflowTo = planLimit?.kind === 'budget' && planLimit.overflowTo;
  return overflowTo ? { ...own, overflowTo } : own;
}

/**
 * The limits in force: an owner's own replace its plan's of the same name and add the others.
 * A budget keeps the `overflowTo` of the one that it replaces, and a trial of that one is skipped.
 * One of `replacedLinks` that replaces nothing, and that nothing overflows to, is out of force.
 */
export function effectiveLimits(
  planLimits: Limit[],
  ownLimits: Limit[],
  replacedLinks: string[] = [],
): Limit[] {
  if (ownLimits.length === 0) return planLimits;
  const kept = planLimits.filter(({ trialOf }) => !ownLimits.some(({ name }) => name === trialOf));
  const byName = new Map(kept.map((limit) => [limit.name, limit]));
  for (const own of ownLimits) byName.set(own.name, replacing(byName.get(own.name), own));
  const limits = [...byName.values()];

  const isOwnAlone = ({ name }: Limit): boolean => !kept.some((limit) => limit.name === name);
  const dormant = limits
    .filter((limit) => limit.kind === 'budget')
    .filter((own) => replacedLinks.includes(own.name) && isOwnAlone(own))
    .filter((own) => !takesOverflow(own, limits))
    .flatMap((own) => chainFrom(own, limits).filter(isOwnAlone));
  return limits.filter(
    (limit) => !dormant.some(({ name }) => name === limit.name || name === limit.trialOf),
  );
}

/** The names of an owner's budgets that replace one that the plan's chain overflows to. */
export function linksReplacedIn(planLimits: Limit[], ownLimits: Limit[]): string[] {
  return ownLimits
    .filter((own) => own.kind === 'budget' && takesOverflow(own, planLimits))
    .map(({ name }) => name);
}

/** A trial follows the chain of the budget that it is a trial of, and so is no link of its own. */
function overflowOf(limit: Limit): string | undefined {
  return limit.kind === 'budget' && !limit.trialOf ? (limit.overflowTo ?? undefined) : undefined;
}

/** A budget and those that it overflows to, in the order in which they pay. */
export function chainFrom(first: BudgetLimit, limits: Limit[]): BudgetLimit[] {
  const chain = [first];
  for (;;) {
    const nextName = overflowOf(chain.at(-1)!);
    const next = limits.find(({ name }) => name === nextName);
    if (next?.kind !== 'budget' || chain.includes(next)) return chain;
    chain.push(next);
  }
}

/** Whether a budget pays only what overflows from another. */
export function takesOverflow({ name }: Limit, limits: Limit[]): boolean {
  return limits.some((limit) => overflowOf(limit) === name);
}

/** Equal for lists and conditions that differ only in order. */
function canonical(value: unknown): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value ?? null);
  const parts = Array.isArray(value)
    ? value.map(canonical)
    : Object.entries(value).map(([name, member]) => name + canonical(member));
  return `[${parts.sort().join()}]`;
}

/** The first of `fields` in which two limits differ. */
export function differenceIn<Field extends keyof BudgetLimit>(
  fields: Field[],
  one: BudgetLimit,
  other: BudgetLimit,
): Field | undefined {
  return fields.find((field) => canonical(one[field]) !== canonical(other[field]));
}

function chainFault(budget: BudgetLimit, nextName: string, limits: Limit[]): string | undefined {
  const next = limits.find(({ name }) => name === nextName);
  const link = `"${budget.name}" overflows to "${nextName}"`;
  if (next?.kind !== 'budget' || next.trialOf) return `${link}, but no budget has that name`;
  if (budget.amount === null) return `${link}, but has no ceiling, and so can only end a chain`;
  const field = differenceIn(['meter', 'mode', 'per', 'when', 'unless'], budget, next);
  if (field) return `${link}, so both must have the same ${field}`;
  const rival = limits.find((other) => other !== budget && overflowOf(other) === nextName);
  if (rival) return `${link}, and so does "${rival.name}". Only one may`;
  const chain = chainFrom(budget, limits);
  if (overflowOf(chain.at(-1)!) === budget.name) return `${link}, which leads back to it`;
  return chain.length > MAX_CHAIN ? `A chain has at most ${MAX_CHAIN} budgets` : undefined;
}

export interface LinkFault {
  limitName: string;
  field: 'overflowTo' | 'trialOf';
  message: string;
}

/** The first broken chain or trial among limits in force. */
export function linkFaultOf(limits: Limit[]): LinkFault | undefined {
  for (const limit of limits) {
    const { name: limitName, trialOf } = limit;
    if (trialOf && !limits.some((other) => other.name === trialOf && !other.trialOf)) {
      const message = `"${limitName}" is a dry run of "${trialOf}", but no limit has that name`;
      return { limitName, field: 'trialOf', message };
    }
    const nextName = overflowOf(limit);
    const message = nextName && chainFault(limit as BudgetLimit, nextName, limits);
    if (message) return { limitName, field: 'overflowTo', message };
  }
  return undefined;
}
