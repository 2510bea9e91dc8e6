import {
  type BudgetLimit,
  chainFrom,
  differenceIn,
  type Labels,
  type Limit,
  meets,
  type Period,
  patternsIn,
  takesOverflow,
} from '@weir/contracts';
import { NO_CEILING } from './amounts';
import { afterRestart, balanceIdOf, beforeRestarts, digestOf, restartMsOf } from './balance-id';
import type { Calendar, Span } from './calendar';
import { type Carry, carryInto } from './rollover';
import { overrideIndex } from './overrides';
import { ALL_TIME, type BudgetTerm, covers, type Term, type Terms } from './terms';

/** A grant to a lifetime budget that has a balance of its own until it expires. */
export interface ExpiringGrant {
  /** From `grantBalanceId`. */
  balanceId: string;
  amount: number;
  expiresAtMs: number;
  createdAtMs?: number;
}

export interface LimitSetOptions {
  /** `trialStarts` has, for each trial, the version since which it has been as it is. */
  plan?: { id: string; version: number; trialStarts?: Record<string, number> };
  grants?: ExpiringGrant[];
  /** The limits that take over at a set time. */
  next?: { atMs: number; limits: LimitSet };
  /** Calls meet only the limits that this picks. The others keep their balances. */
  only?: (limit: Limit) => boolean;
  /** For a settlement: when its hold was made. */
  heldSinceMs?: number;
  /** Years are counted from the month that it is in. */
  tenantCreatedAtMs?: number;
  /** The limits that the owner had, or will have, at a time. Without it nothing rolls over. */
  limitsAt?: (atMs: number) => Limit[];
}

/** Sets of terms that are kept for the ways in which labels can choose among the limits. */
const MAX_VARIANTS = 500;
const PATTERNS_PER_UNIT = 32;

function applies({ when, unless }: Limit, labels: Labels | undefined): boolean {
  return (!when || meets(labels, when)) && !(unless && meets(labels, unless, 'every'));
}

function wasLive({ createdAtMs = 0, expiresAtMs }: ExpiringGrant, atMs: number): boolean {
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

/**
 * The one resolver: from an owner's limits in force to the terms that a call meets. Owners with
 * the same limits should share an instance, as a batch sends each set of terms once.
 */
export class LimitSet {
  /** What matching a call's labels can cost at worst, in the units of work.ts. */
  readonly matchingWork: number;
  private readonly conditional: Limit[];
  private readonly overrideEndsMs: number[];
  private readonly trials: Trial[];
  private readonly variants = new Map<string, Terms>();
  private labelled?: LimitSet;

  constructor(
    readonly limits: Limit[],
    readonly calendar: Calendar,
    private readonly options: LimitSetOptions = {},
  ) {
    this.conditional = limits.filter(({ when, unless, overrides }) => when ?? unless ?? overrides);
    this.overrideEndsMs = limits.flatMap(({ overrides = [] }) =>
      overrides.flatMap(({ until }) => (until ? Date.parse(until) : [])),
    );
    this.trials = trialsIn(limits);
    const inexact = patternsIn(limits).filter((pattern) => /[*/]/.test(pattern)).length;
    this.matchingWork = Math.max(
      Math.floor(inexact / PATTERNS_PER_UNIT),
      options.next?.limits.matchingWork ?? 0,
    );
  }

  /** This set, or the one that has taken over from it. */
  at(nowMs: number): LimitSet {
    const { next } = this.options;
    return next && next.atMs <= nowMs ? next.limits : this;
  }

  /** This set, as far as its limits single calls out by `per` or `when`. */
  byLabels(): LimitSet {
    const { next } = this.options;
    return (this.labelled ??= new LimitSet(this.limits, this.calendar, {
      ...this.options,
      next: next && { ...next, limits: next.limits.byLabels() },
      only: ({ per, when }) => Boolean(per ?? when),
    }));
  }

  periodAt(period: Period, atMs: number): Span {
    return this.calendar.budgetPeriodAt(period, atMs, this.options.tenantCreatedAtMs);
  }

  /** When a scheduled plan took over, or 0. */
  takenOverAtMs(nowMs: number): number {
    return this.at(nowMs) === this ? 0 : this.options.next!.atMs;
  }

  /** With `everyLimit`, also of the limits whose `when` and `unless` rule the labels out. */
  termsAt(nowMs: number, labels?: Labels, everyLimit: boolean = false): Terms {
    const inForce = this.at(nowMs);
    let variant = '';
    for (const limit of inForce.conditional) {
      variant += `${everyLimit || applies(limit, labels) ? '+' : ','}${overrideIndex(limit, labels, nowMs)}`;
    }
    const known = this.variants.get(variant);
    if (known && covers(known, nowMs)) return known;

    const switchMs = this.options.next?.atMs ?? ALL_TIME.endMs;
    const tenure: Span =
      inForce === this ? { ...ALL_TIME, endMs: switchMs } : { ...ALL_TIME, startMs: switchMs };
    const terms = inForce.resolve(nowMs, labels, everyLimit, tenure);
    if (this.variants.size >= MAX_VARIANTS) this.variants.clear();
    this.variants.set(variant, terms);
    return terms;
  }

  /** The terms that settle a hold: with the grants that it was admitted on, expired or not. */
  settlingTermsAt(nowMs: number, labels: Labels | undefined, heldSinceMs: number): Terms {
    const inForce = this.at(nowMs);
    const terms = this.termsAt(nowMs, labels);
    const isLapsed = (grant: ExpiringGrant): boolean =>
      grant.expiresAtMs <= nowMs && wasLive(grant, heldSinceMs);
    if (!inForce.options.grants?.some(isLapsed)) return terms;
    const settling = new LimitSet(inForce.limits, this.calendar, {
      ...inForce.options,
      heldSinceMs,
    });
    return { ...terms, limits: settling.termsAt(nowMs, labels).limits };
  }

  private resolve(
    nowMs: number,
    labels: Labels | undefined,
    everyLimit: boolean,
    tenure: Span,
  ): Terms {
    const { plan, grants = [], only = () => true } = this.options;
    const isApplying = (limit: Limit): boolean =>
      only(limit) && (everyLimit || applies(limit, labels));
    const limits = this.termsOf(nowMs, labels, isApplying);
    const expiries = [
      ...grants.map(({ expiresAtMs }) => expiresAtMs),
      ...this.overrideEndsMs,
    ].filter((atMs) => atMs <= nowMs);
    const { startMs: restartMs, endMs: nextRestartMs } = this.calendar.betweenRestarts(nowMs);
    const coming = this.overrideEndsMs.filter((atMs) => atMs > nowMs);
    return {
      planId: plan?.id ?? '',
      planVersion: plan?.version ?? 0,
      startMs: Math.max(
        tenure.startMs,
        restartMs,
        ...expiries,
        ...limits.map((term) => term.startMs),
      ),
      endMs: Math.min(tenure.endMs, nextRestartMs, ...coming, ...limits.map((term) => term.endMs)),
      limits,
      ...(!this.limits.every(isApplying) && {
        inForce: this.limits.map(balanceIdOf),
      }),
      ...(restartMs > 0 && { restartMs }),
    };
  }

  private termsOf(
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
