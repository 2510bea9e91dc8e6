import {
  codeOf,
  decisiveReading,
  isCharged,
  type JournalRecord,
  type Reading,
  refusalCodeOf,
  type Tally,
} from '@weir/engine';

/** A row of usage_deltas, which schema.prisma explains. */
export interface UsageDelta {
  second: number;
  tenantId: string;
  keyId: string;
  planId: string;
  code: string;
  limitName: string;
  limitPlanId: string;
  planVersion: number;
  meter: string;
  calls: number;
  cost: number;
  demand: number;
}

export interface BudgetDelta {
  tenantId: string;
  ownerId: string;
  balanceId: string;
  periodEndMs: number;
  used: number;
}

/** A row takes no more once a sum passes this, so that adding to it is always exact. */
const FULL = 2 ** 52;
/** Keeps the search for a row short, however many meters an owner names. Rows may repeat. */
const MAX_OPEN_ROWS = 64;

function isSameUsage(row: UsageDelta, other: UsageDelta): boolean {
  return (
    row.second === other.second &&
    row.code === other.code &&
    row.meter === other.meter &&
    row.planId === other.planId &&
    row.limitName === other.limitName &&
    row.limitPlanId === other.limitPlanId &&
    row.planVersion === other.planVersion
  );
}

function usageOf(
  record: JournalRecord,
  code: string,
  limit: Reading | undefined,
  meter: string,
): UsageDelta {
  const { tenantId, keyId, keyTerms, tenantTerms, outcome } = record;
  const planTerms = keyTerms?.planId ? keyTerms : tenantTerms;
  const limitTerms = limit ? (limit.owner === 'key' ? keyTerms! : tenantTerms) : planTerms;
  return {
    second: Math.floor(outcome.atMs / 1000),
    tenantId,
    keyId: keyId ?? '',
    planId: planTerms.planId,
    code,
    limitName: limit ? (limit.owner === 'tenant' ? 'tenant.' : '') + limit.term.name : '',
    limitPlanId: code === 'ok' ? '' : limitTerms.planId,
    planVersion: code === 'ok' ? 0 : limitTerms.planVersion,
    meter,
    calls: 0,
    cost: 0,
    demand: 0,
  };
}

/** The rows that one key or tenant is adding to. */
interface OpenRows {
  usage: UsageDelta[];
  budgets: BudgetDelta[];
}

/** Sums journal records into what they add to usage and to budgets. */
export class Deltas {
  readonly usage: UsageDelta[] = [];
  readonly budgets: BudgetDelta[] = [];
  private readonly openByOwner = new Map<string, OpenRows>();

  addUsage(record: JournalRecord): void {
    const { verb, outcome, cost, details } = record;
    const { status } = outcome;
    const isCall = verb === 'check' || verb === 'reserve' || verb === 'refuse';
    const isRefusal =
      status === 'refused' || status === 'too_many_holds' || status === 'too_many_records';
    if (status !== 'done' && !(isCall && isRefusal)) return;

    const sign = record.voided ? -1 : 1;
    const charged = isCharged(record);
    const code = codeOf(record, outcome);
    const limit = status === 'refused' ? decisiveReading(outcome) : undefined;
    for (const [meter, amount] of cost) {
      const row = this.usageRow(usageOf(record, code, limit, meter));
      if (isCall && meter === 'permits') row.calls += sign;
      if (charged) row.cost += sign * amount;
      row.demand += sign * amount;
    }
    for (const [meter, amount] of details?.reserved ? Object.entries(details.reserved) : []) {
      this.usageRow(usageOf(record, code, limit, meter)).demand -= amount;
    }
    if (isCall && status === 'done') this.addShadowRefusals(record, sign);
  }

  private addShadowRefusals(record: JournalRecord, sign: number): void {
    let meter = 'permits';
    for (const reading of record.outcome.readings) {
      if (!reading.exceeded) continue;
      const code = `shadow:${refusalCodeOf(reading, record.cost.get(reading.term.meter))}`;
      this.usageRow(usageOf(record, code, reading, meter)).calls += sign;
      meter = '';
    }
  }

  addToBudgets(record: JournalRecord): void {
    if (!isCharged(record)) return;
    const { tenantId, keyId, cost, outcome, voided } = record;
    for (const { owner, term, balance } of outcome.readings) {
      const amount = term.kind === 'budget' && cost.get(term.meter);
      if (!amount) continue;
      const ownerId = owner === 'key' ? keyId! : tenantId;
      const { balanceId } = term;
      const periodEndMs = (balance as Tally).endMs;
      const rows = this.openRowsOf(ownerId).budgets;
      let row = rows.findLast(
        (row) => row.balanceId === balanceId && row.periodEndMs === periodEndMs,
      );
      if (!row || Math.abs(row.used) > FULL) {
        row = { tenantId, ownerId, balanceId, periodEndMs, used: 0 };
        rows.push(row);
        this.budgets.push(row);
      }
      row.used += voided ? -amount : amount;
    }
  }

  private openRowsOf(ownerId: string): OpenRows {
    let rows = this.openByOwner.get(ownerId);
    if (!rows) this.openByOwner.set(ownerId, (rows = { usage: [], budgets: [] }));
    return rows;
  }

  private usageRow(blank: UsageDelta): UsageDelta {
    const rows = this.openRowsOf(blank.keyId || blank.tenantId).usage;
    // Records come in order of time, so only the rows of the latest second can match.
    if (rows.length >= MAX_OPEN_ROWS || (rows[0] && rows[0].second !== blank.second))
      rows.length = 0;
    const row = rows.findLast((row) => isSameUsage(row, blank));
    if (row && Math.abs(row.cost) <= FULL && Math.abs(row.demand) <= FULL) return row;
    rows.push(blank);
    this.usage.push(blank);
    return blank;
  }
}
