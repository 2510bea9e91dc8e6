import {
  type BudgetLimit,
  chainFrom,
  differenceIn,
  type Labels,
  type Limit,
  meets,
  takesOverflow,
} from '@weir/contracts';
import { balanceIdOf } from './balance-id';
import type { Calendar, Span } from './calendar';
import { ALL_TIME, type BudgetTerm, covers, type Term, type Terms } from './terms';

/** A grant to a lifetime budget that has a balance of its own until it expires. */
export interface ExpiringGrant {
  /** From `grantBalanceId`. */
  balanceId: string;
  amount: number;
  expiresAtMs: number;
}

export interface LimitSetOptions {
  plan?: { id: string; version: number };
  grants?: ExpiringGrant[];
  /** The limits that take over at a set time. */
  next?: { atMs: number; limits: LimitSet };
  /** Calls meet only the limits that this picks. The others keep their balances. */
  only?: (limit: Limit) => boolean;
}

/** Sets of terms that are kept for the ways in which labels can choose among the limits. */
const MAX_VARIANTS = 500;

function applies({ when, unless }: Limit, labels: Labels | undefined): boolean {
  return (!when || meets(labels, when)) && !(unless && meets(labels, unless, 'every'));
}

/** -1 if none matches. */
function overrideIndex({ overrides }: Limit, labels: Labels | undefined): number {
  return overrides?.findIndex(({ when }) => meets(labels, when, 'balance')) ?? -1;
}

/**
 * The one resolver: from an owner's limits in force to the terms that a call meets. Owners with
 * the same limits should share an instance, as a batch sends each set of terms once.
 */
export class LimitSet {
  private readonly conditional: Limit[];
  private readonly variants = new Map<string, Terms>();
  private labelled?: LimitSet;

  constructor(
    readonly limits: Limit[],
    readonly calendar: Calendar,
    private readonly options: LimitSetOptions = {},
  ) {
    this.conditional = limits.filter(({ when, unless, overrides }) => when ?? unless ?? overrides);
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

  /** When a scheduled plan took over, or 0. */
  takenOverAtMs(nowMs: number): number {
    return this.at(nowMs) === this ? 0 : this.options.next!.atMs;
  }

  /** With `everyLimit`, also of the limits whose `when` and `unless` rule the labels out. */
  termsAt(nowMs: number, labels?: Labels, everyLimit: boolean = false): Terms {
    const inForce = this.at(nowMs);
    let variant = '';
    for (const limit of inForce.conditional) {
      variant += everyLimit || applies(limit, labels) ? `${overrideIndex(limit, labels)},` : ',';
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

  private resolve(
    nowMs: number,
    labels: Labels | undefined,
    everyLimit: boolean,
    tenure: Span,
  ): Terms {
    const { plan, grants = [], only = () => true } = this.options;
    const applying = this.limits.filter(
      (limit) => only(limit) && (everyLimit || applies(limit, labels)),
    );
    const limits = applying.flatMap((limit) => {
      if (limit.kind !== 'budget') return this.termOf(limit, nowMs, labels);
      if (takesOverflow(limit, this.limits)) return [];
      const [first, ...rest] =
        this.viewOf(limit, nowMs, labels) ?? this.chain(limit, nowMs, labels);
      return rest.length > 0 ? [{ ...first!, followers: rest.length }, ...rest] : first!;
    });
    const expiries = grants.map(({ expiresAtMs }) => expiresAtMs).filter((atMs) => atMs <= nowMs);
    return {
      planId: plan?.id ?? '',
      planVersion: plan?.version ?? 0,
      startMs: Math.max(tenure.startMs, ...expiries, ...limits.map((term) => term.startMs)),
      endMs: Math.min(tenure.endMs, ...limits.map((term) => term.endMs)),
      limits,
      ...(applying.length < this.limits.length && { inForce: this.limits.map(balanceIdOf) }),
    };
  }

  private termOf(limit: Limit, nowMs: number, labels: Labels | undefined): Term {
    const { when, unless, overrides, alertAt, ...term } = {
      alertAt: undefined,
      ...limit,
      ...limit.overrides?.[overrideIndex(limit, labels)],
    };
    const span = limit.kind === 'budget' ? this.calendar.periodAt(limit.period, nowMs) : ALL_TIME;
    return { ...term, ...span, balanceId: balanceIdOf(limit) } as Term;
  }

  /** In the order of paying. Before each budget come its grants, the soonest to expire first. */
  private chain(first: BudgetLimit, nowMs: number, labels: Labels | undefined): BudgetTerm[] {
    return chainFrom(first, this.limits).flatMap((budget) => {
      const term = this.termOf(budget, nowMs, labels) as BudgetTerm;
      const grants = (budget.per ? [] : (this.options.grants ?? []))
        .filter((grant) => grant.expiresAtMs > nowMs)
        .filter((grant) => grant.balanceId.startsWith(`${term.balanceId}:`))
        .sort((one, other) => one.expiresAtMs - other.expiresAtMs)
        .map(({ balanceId, amount, expiresAtMs }): BudgetTerm => {
          return { ...term, balanceId, amount, endMs: expiresAtMs, isGrant: true };
        });
      return [...grants, term];
    });
  }

  /** The budget whose balance a trial can weigh calls against, as it counts the very same ones. */
  private sharedBy(trial: BudgetLimit): BudgetLimit | undefined {
    const real = this.limits.find(({ name }) => name === trial.trialOf);
    if (real?.kind !== 'budget') return undefined;
    return differenceIn(['meter', 'period', 'per', 'when', 'unless'], trial, real)
      ? undefined
      : real;
  }

  /** For a trial that shares a real budget's balance: that budget's chain, with every amount on trial. */
  private viewOf(
    trial: BudgetLimit,
    nowMs: number,
    labels: Labels | undefined,
  ): BudgetTerm[] | undefined {
    const real = this.sharedBy(trial);
    if (!real) return undefined;
    const budgets = this.limits.filter((limit) => limit.kind === 'budget');
    const first = budgets.find(
      (budget) =>
        !takesOverflow(budget, this.limits) && chainFrom(budget, this.limits).includes(real),
    );
    // Of several trials of one budget the last counts, so this one comes last.
    const amounts = new Map<string, number>();
    for (const budget of [...budgets, trial]) {
      const shared = this.sharedBy(budget);
      if (!shared) continue;
      amounts.set(balanceIdOf(shared), (this.termOf(budget, nowMs, labels) as BudgetTerm).amount);
    }
    const { name, mode, whenUnnamed, trialOf } = trial;
    return this.chain(first ?? real, nowMs, labels).map(({ overflowTo, ...term }) => ({
      ...term,
      amount: amounts.get(term.balanceId) ?? term.amount,
      name,
      mode,
      whenUnnamed,
      trialOf,
      isView: true,
    }));
  }
}
