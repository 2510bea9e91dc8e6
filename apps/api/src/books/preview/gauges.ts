import type { Limit } from '@weir/contracts';
import {
  addPermits,
  type Bucket,
  budgetChains,
  type BudgetTerm,
  fullBucket,
  type LimitSet,
  refillUntil,
  type Term,
} from '@weir/engine';
import { isDeepStrictEqual } from 'node:util';

type BucketTerm = Extract<Term, { kind: 'bucket' }>;

/** A bucket or a chain of budgets in a replay, where the calls of one second are weighed together. */
export interface Gauge {
  /** Of a chain, its first. */
  readonly limit: Term;
  /** How much can be spent in the second from `atMs`, if `steady` of it comes spread over it. */
  room(atMs: number, steady: number): number;
  spend(amount: number): void;
}

interface Total {
  used: number;
  granted: number;
  /** What its last period passed on. */
  rolled: number;
}

/** What a budget had used before the replay, and was granted, in one period. */
export type Opening = (term: BudgetTerm) => Total;

class BucketGauge implements Gauge {
  private readonly bucket: Bucket;
  private readonly perSecond: number;

  constructor(readonly limit: BucketTerm) {
    this.bucket = fullBucket(limit, 0);
    this.perSecond = (limit.refill * 1000) / limit.intervalMs;
  }

  room(atMs: number, steady: number): number {
    const { bucket } = this;
    if (bucket.atMs === 0) bucket.atMs = atMs;
    refillUntil(bucket, atMs);
    const level = bucket.level + bucket.fraction / bucket.intervalMs;
    // Spending what the second will bring leaves a debt, which is paid by its end.
    return Math.min(Math.max(level, 0) + steady, level + this.perSecond);
  }

  spend(amount: number): void {
    addPermits(this.bucket, -amount);
  }
}

interface Link extends Total {
  term: BudgetTerm;
}

export const leftIn = ({ term, granted, used, rolled }: Link): number =>
  Math.max(0, term.amount + Math.min(rolled, term.rollover?.max ?? 0) + granted - used);

class ChainGauge implements Gauge {
  private links: Link[] = [];
  private untilMs = 0;

  constructor(
    readonly limit: BudgetTerm,
    private readonly limits: LimitSet,
    private readonly opening: Opening,
    fromMs: number,
  ) {
    this.renew(fromMs);
  }

  room(atMs: number): number {
    if (this.untilMs <= atMs) this.renew(atMs);
    let room = 0;
    for (const link of this.links) room += leftIn(link);
    return room;
  }

  /** A settlement below its hold is a negative amount, which the last to have paid gets back. */
  spend(amount: number): void {
    const { links } = this;
    let unpaid = amount;
    for (let at = 0; at < links.length - 1; at++) {
      const link = links[amount < 0 ? links.length - 1 - at : at]!;
      const paid = amount < 0 ? Math.max(unpaid, -link.used) : Math.min(unpaid, leftIn(link));
      link.used += paid;
      unpaid -= paid;
    }
    links.at(amount < 0 ? 0 : -1)!.used += unpaid;
  }

  /** A period that begins in the replay gets what the replay left of the one before. */
  private begin(term: BudgetTerm): Link {
    const link = { ...this.opening(term), term };
    const last = this.links.find((link) => link.term.balanceId === term.balanceId);
    if (last) link.rolled = Math.min(leftIn(last), last.term.rollover?.max ?? 0);
    return link;
  }

  private renew(atMs: number): void {
    const chain = budgetChains(this.limits.termsAt(atMs)).find(
      ([first]) => first!.name === this.limit.name,
    )!;
    this.links = chain.map(
      (term) =>
        this.links.find(
          (link) => link.term.balanceId === term.balanceId && link.term.endMs === term.endMs,
        ) ?? this.begin(term),
    );
    this.untilMs = Math.min(...chain.map(({ endMs }) => endMs));
  }
}

export function followsLabels({ per, when, unless }: Limit): boolean {
  return (per ?? when ?? unless) !== undefined;
}

/** Whether a replay tries the limit: demand does not say how long calls ran, nor their labels. */
export function isReplayed(limit: Limit): boolean {
  return limit.mode === 'enforce' && limit.kind !== 'concurrency' && !followsLabels(limit);
}

/** The names of the enforced limits that a proposal adds, removes or changes, and no replay can try. */
export function changesNotReplayed(current: Limit[], proposed: Limit[]): string[] {
  const [before, after] = [current, proposed].map((limits) =>
    limits
      .filter((limit) => limit.mode === 'enforce' && !isReplayed(limit))
      .map((limit) => JSON.parse(JSON.stringify({ ...limit, alertAt: undefined })) as Limit),
  );
  const missingFrom = (others: Limit[], limits: Limit[]): Limit[] =>
    limits.filter((limit) => !others.some((other) => isDeepStrictEqual(limit, other)));
  const changed = [...missingFrom(before!, after!), ...missingFrom(after!, before!)];
  return [...new Set(changed.map(({ name }) => name))];
}

export function gaugesOf(limits: LimitSet, fromMs: number, opening: Opening): Gauge[] {
  const buckets = limits.termsAt(fromMs).limits.filter((term) => term.kind === 'bucket');
  return [
    ...buckets.map((term) => new BucketGauge(term)),
    ...budgetChains(limits.termsAt(fromMs)).map(
      ([first]) => new ChainGauge(first!, limits, opening, fromMs),
    ),
  ];
}
