import type { BucketLimit, BudgetLimit, Limit } from '@weir/contracts';
import {
  addPermits,
  balanceIdOf,
  type Bucket,
  type Calendar,
  emptyTally,
  fullBucket,
  refillUntil,
  startPeriod,
} from '@weir/engine';

/** A limit's balance in a replay, where the calls of one second are weighed together. */
export interface Gauge {
  readonly limit: Limit;
  /** How much can be spent in the second from `atMs`, if `steady` of it comes spread over it. */
  room(atMs: number, steady: number): number;
  spend(amount: number): void;
}

/** What a budget had used before the replay, and was granted, in one period. */
export type Opening = (
  balanceId: string,
  endMs: number,
) => { used: number; granted: number } | undefined;

class BucketGauge implements Gauge {
  private readonly bucket: Bucket;
  private readonly perSecond: number;

  constructor(readonly limit: BucketLimit) {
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

class BudgetGauge implements Gauge {
  private readonly tally = emptyTally();

  constructor(
    readonly limit: BudgetLimit,
    private readonly calendar: Calendar,
    private readonly opening: Opening,
  ) {}

  room(atMs: number): number {
    const { tally, limit } = this;
    if (tally.endMs <= atMs) {
      startPeriod(tally, this.calendar.periodAt(limit.period, atMs).endMs);
      Object.assign(tally, this.opening(balanceIdOf(limit), tally.endMs));
    }
    return limit.amount + tally.granted - tally.used;
  }

  spend(amount: number): void {
    this.tally.used += amount;
  }
}

/** Whether a replay tries the limit: demand does not say how long calls ran. */
export function isReplayed(limit: Limit): limit is BucketLimit | BudgetLimit {
  return limit.mode === 'enforce' && limit.kind !== 'concurrency';
}

export function gaugesOf(limits: Limit[], calendar: Calendar, opening: Opening): Gauge[] {
  return limits
    .filter(isReplayed)
    .map((limit) =>
      limit.kind === 'bucket' ? new BucketGauge(limit) : new BudgetGauge(limit, calendar, opening),
    );
}
