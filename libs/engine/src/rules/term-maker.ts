import {
  type BudgetLimit,
  chainFrom,
  differenceIn,
  type Labels,
  type Limit,
  takesOverflow,
} from '@weir/contracts';
import { NO_CEILING } from './amounts';
import { afterRestart, balanceIdOf, beforeRestarts, digestOf, restartMsOf } from './balance-id';
import type { Calendar, Span } from './calendar';
import { overrideIndex } from './overrides';
import { type Carry, carryInto } from './rollover';
import { ALL_TIME, type BudgetTerm, type Term } from './terms';

/** A grant to a lifetime budget that has a balance of its own until it expires. */
export interface ExpiringGrant {
  /** From `grantBalanceId`. */
  balanceId: string;
  amount: number;
  expiresAtMs: number;
  createdAtMs?: number;
}

export interface TermOptions {
  /** `trialStarts` has, for each trial, the version since which it has been as it is. */
  plan?: { id: string; version: number; trialStarts?: Record<string, number> };
  grants?: ExpiringGrant[];
  /** For a settlement: when its hold was made. */
  heldSinceMs?: number;
  /** Years are counted from the month that it is in. */
  tenantCreatedAtMs?: number;
  /** The limits that the owner had, or will have, at a time. Without it nothing rolls over. */
  limitsAt?: (atMs: number) => Limit[];
}

export function wasLive({ createdAtMs = 0, expiresAtMs }: ExpiringGrant, atMs: number): boolean {
  return createdAtMs <= atMs && atMs < expiresAtMs;
}

/** Lapsed grants pay before any budget that has renewed since, as the hold was not admitted on that. */
function lapsedBeforeRenewals(chain: BudgetTerm[], heldSinceMs: number): BudgetTerm[] {
  const renewed = chain.findIndex(({ startMs }) => startMs > heldSinceMs);
  if (renewed < 0) return chain;
  const later = chain.slice(renewed);
  return [
    ...chain.slice(0, renewed),
    ...later.filter(({ isLapsed }) => isLapsed),
    ...later.filter(({ isLapsed }) => !isLapsed),
  ];
}

/** A trial of a budget that would keep the real one's balance if it were enforced. */
interface Trial {
  budget: BudgetLimit;
  real: BudgetLimit;
  /** Of the real one's chain. */
  first: BudgetLimit;
}

/** A trial's term names its real balance until the places of both are known. */
type UnplacedTerm = Term & { realId?: string };

function trialsIn(limits: Limit[]): Trial[] {
  const budgets = limits.filter((limit) => limit.kind === 'budget');
  return budgets.flatMap((budget) => {
    const real = budgets.find(({ name }) => name === budget.trialOf);
    if (!real || differenceIn(['meter', 'period', 'per'], budget, real)) return [];
    const first = budgets.find(
      (other) => !takesOverflow(other, limits) && chainFrom(other, limits).includes(real),
    );
    return first ? { budget, real, first } : [];
  });
}

/** Lays limits out as terms: each with its period and figures, and budgets in chains with their grants. */
export class TermMaker {
  private readonly trials: Trial[];

  constructor(
    private readonly limits: Limit[],
    private readonly calendar: Calendar,
    private readonly options: TermOptions,
  ) {
    this.trials = trialsIn(limits);
  }

  periodAt(period: BudgetLimit['period'], atMs: number): Span {
    return this.calendar.budgetPeriodAt(period, atMs, this.options.tenantCreatedAtMs);
  }

  termsOf(
    nowMs: number,
    labels: Labels | undefined,
    isApplying: (limit: Limit) => boolean,
  ): Term[] {
    const terms = this.limits.flatMap((limit): UnplacedTerm[] => {
      if (limit.kind !== 'budget')
        return isApplying(limit) ? [this.termOf(limit, nowMs, labels)] : [];
      if (takesOverflow(limit, this.limits)) return [];
      const trial = this.trials.find(({ budget }) => budget === limit);
      const partners = trial
        ? [trial.first]
        : this.trials.filter(({ first }) => first === limit).map(({ budget }) => budget);
      const isSilent = !isApplying(limit);
      if (isSilent && !partners.some(isApplying)) return [];

      const chain = trial
        ? this.chainOnTrial(trial, nowMs, labels)
        : this.chain(limit, nowMs, labels);
      return chain.map((term, place) => ({
        ...term,
        ...(isSilent && { isSilent, mode: 'shadow' }),
        ...(place === 0 && chain.length > 1 && { followers: chain.length - 1 }),
      }));
    });
    return terms.map(({ realId, ...term }, place) => {
      if (realId === undefined) return term;
      return { ...term, realOffset: terms.findIndex((real) => real.balanceId === realId) - place };
    });
  }

  private termOf(limit: Limit, nowMs: number, labels: Labels | undefined): Term {
    const { when, unless, overrides, alertAt, ...term } = {
      alertAt: undefined,
      ...limit,
      ...limit.overrides?.[overrideIndex(limit, labels, nowMs)],
    };
    const balanceId = this.balanceIdAt(limit, nowMs);
    if (limit.kind !== 'budget') return { ...term, ...ALL_TIME, balanceId } as Term;
    const span = this.periodAt(limit.period, nowMs);
    const amount = (term as BudgetLimit).amount ?? NO_CEILING;
    const carry = this.carryOf(limit, span);
    return { ...term, ...span, balanceId, amount, ...(carry && { carry }) } as Term;
  }

  private balanceIdAt(limit: Limit, nowMs: number): string {
    return afterRestart(balanceIdOf(limit), this.calendar.betweenRestarts(nowMs).startMs);
  }

  /** Also of a budget without `rollover`, which an edit may give it before its period is over. */
  private carryOf(limit: BudgetLimit, { startMs }: Span): Carry | undefined {
    const { limitsAt } = this.options;
    if (!limitsAt || limit.per) return undefined;
    return carryInto(startMs, (endMs) => {
      if (endMs === 0 || this.calendar.restartsMs.includes(endMs)) return undefined;
      const budget = limitsAt(endMs - 1).find((other) => balanceIdOf(other) === balanceIdOf(limit));
      return budget && { ...this.periodAt(limit.period, endMs - 1), budget: budget as BudgetLimit };
    });
  }

  /** In the order of paying. Before each budget come its grants, the soonest to expire first. */
  private chain(first: BudgetLimit, nowMs: number, labels: Labels | undefined): BudgetTerm[] {
    const { heldSinceMs = nowMs } = this.options;
    const chain = chainFrom(first, this.limits).flatMap((budget) => {
      const term = this.termOf(budget, nowMs, labels) as BudgetTerm;
      const grants = (budget.per ? [] : (this.options.grants ?? []))
        .filter((grant) => grant.expiresAtMs > nowMs || wasLive(grant, heldSinceMs))
        .filter((grant) => grant.balanceId.startsWith(`${term.balanceId}:`))
        .sort((one, other) => one.expiresAtMs - other.expiresAtMs)
        .map(({ balanceId, amount, expiresAtMs }): BudgetTerm => {
          const lapse = expiresAtMs <= nowMs && { isLapsed: true as const };
          return { ...term, balanceId, amount, endMs: expiresAtMs, isGrant: true, ...lapse };
        });
      return [...grants, term];
    });
    return lapsedBeforeRenewals(chain, heldSinceMs);
  }

  /** The real chain as it would be with every amount that is on trial in it. */
  private chainOnTrial(trial: Trial, nowMs: number, labels: Labels | undefined): UnplacedTerm[] {
    const fellows = this.trials.filter(
      ({ first, real }) => first === trial.first && real !== trial.real,
    );
    const tried = [...fellows, trial];
    const starts = this.options.plan?.trialStarts;
    // An edit of what is on trial starts again from the real balances, as enforcing it then would.
    const edition = JSON.stringify(tried.map(({ budget }) => [budget, starts?.[budget.name]]));
    const { name, mode, whenUnnamed, trialOf } = trial.budget;

    return this.chain(trial.first, nowMs, labels).map(({ overflowTo, carry, ...term }) => {
      // Of several trials of one budget the last counts.
      const onTrial = tried.findLast(
        ({ real }) => this.balanceIdAt(real, nowMs) === term.balanceId,
      );
      const { amount, rollover } = onTrial
        ? (this.termOf(onTrial.budget, nowMs, labels) as BudgetTerm)
        : term;
      const stem = `${name}:${digestOf(beforeRestarts(term.balanceId) + edition)}:${term.period}`;
      const balanceId = afterRestart(stem, restartMsOf(term.balanceId));
      return {
        ...term,
        name,
        mode,
        whenUnnamed,
        trialOf,
        amount,
        rollover,
        balanceId,
        realId: term.balanceId,
      };
    });
  }
}
