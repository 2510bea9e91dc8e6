import type { Limit } from '@weir/contracts';
import { balanceIdOf } from './balance-id';
import { type Calendar, NEVER_MS, type Span } from './calendar';

/** A limit with its current period, which is all of time unless it is a calendar budget. */
export type Term = Limit & Span & { balanceId: string };

/** An owner's limits for as long as none of their periods ends. Plain data, as Lua reads it. */
export interface Terms extends Span {
  /** Empty without a plan. */
  planId: string;
  planVersion: number;
  limits: Term[];
}

const ALL_TIME: Span = { startMs: 0, endMs: NEVER_MS };

/** Limits in a calendar. Owners with the same ones should share an instance: batches send each once. */
export class LimitSet {
  private current?: Terms;

  constructor(
    readonly limits: Limit[],
    readonly calendar: Calendar,
    private readonly plan?: { id: string; version: number },
  ) {}

  termsAt(nowMs: number): Terms {
    const { current } = this;
    if (current && current.startMs <= nowMs && nowMs < current.endMs) return current;

    const limits = this.limits.map((limit) => ({
      ...limit,
      ...(limit.kind === 'budget' ? this.calendar.periodAt(limit.period, nowMs) : ALL_TIME),
      balanceId: balanceIdOf(limit),
    }));
    this.current = {
      planId: this.plan?.id ?? '',
      planVersion: this.plan?.version ?? 0,
      startMs: Math.max(ALL_TIME.startMs, ...limits.map((term) => term.startMs)),
      endMs: Math.min(ALL_TIME.endMs, ...limits.map((term) => term.endMs)),
      limits,
    };
    return this.current;
  }
}
