import type { CallFacts } from '@weir/engine';
import { type Dimensions, dimensionsOf, EXPIRED } from './dimensions';

export interface UsageRow extends Dimensions {
  /** When the row's slot starts, in Unix seconds. */
  second: number;
  /** As JSON, or ''. */
  labels: string;
  meter: string;
  calls: number;
  cost: number;
  demand: number;
}

/** A row takes no more once a sum passes this, so that adding to it is always exact. */
const FULL = 2 ** 52;
/** Keeps the search for a row short, however many meters an owner names. Rows may repeat. */
const MAX_OPEN_ROWS = 64;

function isSameOutcome(row: Dimensions, other: Dimensions): boolean {
  return (
    row.code === other.code &&
    row.planId === other.planId &&
    row.limitName === other.limitName &&
    row.limitPlanId === other.limitPlanId &&
    row.planVersion === other.planVersion &&
    row.degraded === other.degraded
  );
}

/** Spelled out, as spreading costs several times as much. */
function blankRow(outcome: Dimensions, second: number, labels: string, meter: string): UsageRow {
  return {
    tenantId: outcome.tenantId,
    keyId: outcome.keyId,
    planId: outcome.planId,
    code: outcome.code,
    limitName: outcome.limitName,
    limitPlanId: outcome.limitPlanId,
    planVersion: outcome.planVersion,
    degraded: outcome.degraded,
    second,
    labels,
    meter,
    calls: 0,
    cost: 0,
    demand: 0,
  };
}

/** Sums calls into rows of usage, one for each slot of time, owner, outcome, labels and meter. */
export class UsageSums {
  readonly rows: UsageRow[] = [];
  private readonly openByOwner = new Map<string, UsageRow[]>();

  constructor(private readonly slotSeconds: number) {}

  add(facts: CallFacts, labels: string = ''): void {
    const { count, reserved, shadowRefusals } = facts;
    const outcome = dimensionsOf(facts);
    if (facts.isCall || facts.code === EXPIRED) {
      this.rowFor(facts, labels, outcome, 'permits').calls += count;
    }
    // A call that was refused before any limit was tried is no demand, and earns no meter a name.
    if (facts.code !== 'ok' && !facts.refusal) return;

    for (const [meter, amount] of facts.cost) {
      const times = Math.abs(count * amount) > FULL ? Math.sign(count) : count;
      for (let added = 0; added !== count; added += times) {
        const row = this.rowFor(facts, labels, outcome, meter);
        row.demand += times * amount;
        if (facts.isCharged) row.cost += times * amount;
      }
    }
    for (const meter in reserved) {
      this.rowFor(facts, labels, outcome, meter).demand -= count * reserved[meter]!;
    }
    for (const shadow of shadowRefusals) {
      const meter = shadow === shadowRefusals[0] ? 'permits' : '';
      this.rowFor(facts, labels, dimensionsOf(facts, shadow), meter).calls += count;
    }
  }

  private rowFor(facts: CallFacts, labels: string, outcome: Dimensions, meter: string): UsageRow {
    const second = Math.floor(facts.atMs / 1000 / this.slotSeconds) * this.slotSeconds;
    const owner = (facts.keyId || facts.tenantId) + labels;
    const open = this.openByOwner.get(owner);
    // Facts come in order of time, so only the rows of the latest slot can match.
    const isOpen = open?.[0]!.second === second && open.length < MAX_OPEN_ROWS;
    for (const row of isOpen ? open : []) {
      const hasRoom = Math.abs(row.cost) <= FULL && Math.abs(row.demand) <= FULL;
      if (hasRoom && row.meter === meter && isSameOutcome(row, outcome)) return row;
    }

    const row = blankRow(outcome, second, labels, meter);
    if (isOpen) open.push(row);
    else this.openByOwner.set(owner, [row]);
    this.rows.push(row);
    return row;
  }
}
