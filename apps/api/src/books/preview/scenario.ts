import type { Gauge } from './gauges';
import type { Trace } from './trace';

/** Averages are not exact: a hair's shortfall must not cost a whole call. */
const SLACK = 1e-6;

/** How many calls of one cost a limit lets through in the second from `atMs`. */
function callsThatFit(gauge: Gauge, atMs: number, cost: number, steady: number): number {
  const { limit } = gauge;
  if (cost > 0) {
    const room = gauge.room(atMs, steady * cost);
    if (limit.kind === 'bucket' && cost > limit.capacity) return 0;
    return Math.max(0, Math.floor(room / cost + SLACK));
  }
  const needsOne = limit.meter !== 'permits' && limit.whenUnnamed === 'require';
  return gauge.room(atMs, 0) < 1 && needsOne ? 0 : Infinity;
}

/** What becomes of one key's calls under one set of limits, its own and its tenant's. */
export class Scenario {
  allowed = 0;
  rejected = 0;
  private readonly meterIndexes: number[];
  /** The share of the latest calls that passed. Later charges are taken to be for those calls. */
  private share = 1;

  constructor(
    private readonly gauges: Gauge[],
    meters: string[],
  ) {
    this.meterIndexes = gauges.map(({ limit }) => meters.indexOf(limit.meter));
  }

  play(trace: Trace, index: number, atMs: number, steady: number): void {
    const { gauges, meterIndexes } = this;
    const calls = Math.max(0, trace.calls[index]!);
    let passed = calls;
    for (let at = 0; at < gauges.length; at++) {
      const cost = calls > 0 ? trace.amounts[meterIndexes[at]!]![index]! / calls : 0;
      passed = Math.min(passed, callsThatFit(gauges[at]!, atMs, cost, steady));
    }
    if (calls > 0) this.share = passed / calls;
    for (let at = 0; at < gauges.length; at++) {
      gauges[at]!.spend(Math.round(trace.amounts[meterIndexes[at]!]![index]! * this.share));
    }
    this.allowed += passed;
    this.rejected += calls - passed;
  }
}
