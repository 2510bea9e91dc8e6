import { addExactly, type CallFacts, type ExactSum } from '@weir/engine';
import type { ClientBase } from 'pg';
import { rowSender } from '../../platform/postgres/insert-rows';
import type { Book } from '../../sync/book';
import {
  DIMENSION_COLUMNS,
  DIMENSION_FIELDS,
  type Dimensions,
  dimensionsOf,
  EXPIRED,
  PRICE_MISSING,
  SENT_DIMENSIONS,
} from './dimensions';
import { nameMeters } from './meter-names';

export interface UsageRow extends Dimensions {
  /** When the row's slot starts, in Unix seconds. */
  second: number;
  /** Tells one set of labels from another. */
  labels: string;
  meter: string;
  calls: number;
  cost: ExactSum;
  demand: ExactSum;
}

/** An owner's rows for one slot of time and one set of labels. */
interface Slot extends Pick<UsageRow, 'second' | 'labels'> {
  rows: UsageRow[];
}

/** Keeps the search for a row short, however many meters an owner names. Rows may repeat. */
const MAX_OPEN_ROWS = 64;

export function hasDimensions(row: Dimensions, other: Dimensions): boolean {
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
function blankRow(dimensions: Dimensions, second: number, labels: string, meter: string): UsageRow {
  return {
    tenantId: dimensions.tenantId,
    keyId: dimensions.keyId,
    planId: dimensions.planId,
    code: dimensions.code,
    limitName: dimensions.limitName,
    limitPlanId: dimensions.limitPlanId,
    planVersion: dimensions.planVersion,
    degraded: dimensions.degraded,
    second,
    labels,
    meter,
    calls: 0,
    cost: 0,
    demand: 0,
  };
}

/** Sums calls into rows of usage, one for each slot of time, owner, dimensions, labels and meter. */
export class UsageSums {
  readonly rows: UsageRow[] = [];
  private readonly openByOwner = new Map<string, Slot>();

  constructor(private readonly slotSeconds: number) {}

  add(facts: CallFacts, labels: string = ''): void {
    const { count, reserved, shadowRefusals } = facts;
    const dimensions = dimensionsOf(facts);
    const slot = this.slotFor(facts, labels);
    if (facts.isCall || facts.code === EXPIRED) {
      this.rowFor(slot, dimensions, 'permits').calls += count;
    }
    if (facts.unpriced && facts.isCharged) {
      this.rowFor(slot, { ...dimensions, code: PRICE_MISSING }, 'permits').calls += count;
    }
    // A call that was refused before any limit was tried is no demand, and earns no meter a name.
    if (facts.code !== 'ok' && !facts.refusal) return;

    for (const [meter, amount] of facts.cost) {
      const row = this.rowFor(slot, dimensions, meter);
      row.demand = addExactly(row.demand, count, amount);
      if (facts.isCharged) row.cost = addExactly(row.cost, count, amount);
    }
    for (const meter in reserved) {
      const row = this.rowFor(slot, dimensions, meter);
      row.demand = addExactly(row.demand, -count, reserved[meter]!);
    }
    for (const shadow of shadowRefusals) {
      const meter = shadow === shadowRefusals[0] ? 'permits' : '';
      this.rowFor(slot, dimensionsOf(facts, shadow), meter).calls += count;
    }
  }

  /** Facts come in order of time, so only an owner's latest slot can match. */
  private slotFor(facts: CallFacts, labels: string): Slot {
    const second = Math.floor(facts.atMs / 1000 / this.slotSeconds) * this.slotSeconds;
    const owner = (facts.keyId || facts.tenantId) + labels;
    let slot = this.openByOwner.get(owner);
    if (slot?.second !== second || slot.rows.length >= MAX_OPEN_ROWS) {
      this.openByOwner.set(owner, (slot = { second, labels, rows: [] }));
    }
    return slot;
  }

  private rowFor({ second, labels, rows }: Slot, dimensions: Dimensions, meter: string): UsageRow {
    for (const row of rows) if (row.meter === meter && hasDimensions(row, dimensions)) return row;
    const row = blankRow(dimensions, second, labels, meter);
    rows.push(row);
    this.rows.push(row);
    return row;
  }
}

const insertDeltas = rowSender<UsageRow>(
  [...DIMENSION_FIELDS, 'degraded', 'second', 'meter', 'calls', 'cost', 'demand'],
  (sent) => `
    INSERT INTO usage_deltas (${DIMENSION_COLUMNS}, degraded, second, meter, calls, cost, demand)
    SELECT ${SENT_DIMENSIONS}, degraded::bool, to_timestamp(second::int8), meter, calls::int,
      cost::numeric, demand::numeric
    FROM ${sent}`,
);

/** Every call's usage, by the second. */
export class UsageBook implements Book {
  private readonly sums = new UsageSums(1);

  add(facts: CallFacts): void {
    this.sums.add(facts);
  }

  async write(client: ClientBase): Promise<void> {
    await nameMeters(client, this.sums.rows);
    await insertDeltas(client, this.sums.rows);
  }
}
