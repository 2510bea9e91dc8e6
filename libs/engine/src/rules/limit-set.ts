import { type Labels, type Limit, meets, type Period, patternsIn } from '@weir/contracts';
import { setImmediate } from 'node:timers/promises';
import { balanceIdOf } from './balance-id';
import type { Calendar, Span } from './calendar';
import { keptTerms } from './kept-terms';
import { overrideIndex } from './overrides';
import { type ExpiringGrant, TermMaker, type TermOptions, wasLive } from './term-maker';
import { ALL_TIME, covers, type Terms } from './terms';

export interface LimitSetOptions extends TermOptions {
  /** The limits that take over at a set time. */
  next?: { atMs: number; limits: LimitSet };
  /** Calls meet only the limits that this picks. The others keep their balances. */
  only?: (limit: Limit) => boolean;
}

const PATTERNS_PER_UNIT = 32;
/** A few milliseconds' work. */
const PATTERNS_INDEXED_AT_ONCE = 1000;

function applies({ when, unless }: Limit, labels: Labels | undefined): boolean {
  return (!when || meets(labels, when)) && !(unless && meets(labels, unless, 'every'));
}

/**
 * The one resolver: from an owner's limits in force to the terms that a call meets. Owners with
 * the same limits should share an instance, as a batch sends each set of terms once.
 */
export class LimitSet {
  /** What matching a call's labels can cost at worst, in the units of work.ts. */
  readonly matchingWork: number;
  /** False while a first call would hold the thread for long, unless `index` is awaited before it. */
  isIndexed: boolean;
  private indexing?: Promise<void>;
  private readonly conditional: Limit[];
  private readonly overrideEndsMs: number[];
  private readonly maker: TermMaker;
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
    this.maker = new TermMaker(limits, calendar, options);
    const patterns = patternsIn(limits);
    this.isIndexed = patterns.length <= PATTERNS_INDEXED_AT_ONCE;
    const inexact = patterns.filter((pattern) => /[*/]/.test(pattern)).length;
    this.matchingWork = Math.max(
      Math.floor(inexact / PATTERNS_PER_UNIT),
      options.next?.limits.matchingWork ?? 0,
    );
  }

  /** Makes its patterns ready for matching, a limit at a time. */
  index(): Promise<void> {
    return (this.indexing ??= (async () => {
      for (const limit of this.conditional) {
        await setImmediate();
        overrideIndex(limit, {}, 0);
      }
      this.isIndexed = true;
    })());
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
    return this.maker.periodAt(period, atMs);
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
    const known = keptTerms.get(this, variant);
    if (known && covers(known, nowMs)) return known;

    const switchMs = this.options.next?.atMs ?? ALL_TIME.endMs;
    const tenure: Span =
      inForce === this ? { ...ALL_TIME, endMs: switchMs } : { ...ALL_TIME, startMs: switchMs };
    const terms = inForce.resolve(nowMs, labels, everyLimit, tenure);
    keptTerms.set(this, variant, terms);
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
    const limits = this.maker.termsOf(nowMs, labels, isApplying);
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
}
