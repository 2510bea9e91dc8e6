import { type CallFacts, type ExactSum } from '@weir/engine';
import type { ClientBase } from 'pg';
import { readCalendars } from '../../catalog/calendars';
import { rowSender } from '../../platform/postgres/insert-rows';
import type { Book } from '../../sync/book';
import { isFromStranger } from '../usage/dimensions';
import { nameMeters } from '../usage/meter-names';
import { hasDimensions, type UsageRow, UsageSums } from '../usage/usage.book';
import { fitIntoFullDays } from './full-days';
import { type Outcome, outcomeIdsOf, outcomeText } from './label-outcomes';
import { admitSets, type DaySet, findSets, labelsText, storeSets } from './label-sets';
import { labelTenantsOf } from './label-tenants';

const QUARTER_SECONDS = 900;

/** A quarter-hour of one set of labels and one outcome, in all its meters. */
interface LabelRow extends DaySet {
  second: number;
  outcome: Outcome;
  calls: number;
  /** By the places of the tenant's meters, with holes. */
  costs: ExactSum[];
  /** These two are set as it is sent. */
  outcomeId?: number;
  costsText?: string;
}

const insertDeltas = rowSender<LabelRow>(
  ['second', 'dayStart', 'dayFinish', 'tenantNo', 'outcomeId', 'setId', 'calls', 'costsText'],
  (sent) => `
    INSERT INTO label_deltas (start, day_start, day_finish, tenant_no, outcome_id, set_id, calls, costs)
    SELECT to_timestamp(second::int8), to_timestamp("dayStart"::int8), to_timestamp("dayFinish"::int8),
      "tenantNo"::int, "outcomeId"::int, "setId"::int8, calls::int8,
      string_to_array("costsText", ',', '')::numeric[]
    FROM ${sent}`,
);

/** Gives every set an id: its own, or that of what its day has room for of it. */
async function placeSets(client: ClientBase, sets: DaySet[]): Promise<void> {
  const fresh = await findSets(client, sets);
  if (fresh.length === 0) return;
  const { admitted, late } = await admitSets(client, fresh);
  // These go first, as a day that has just filled ranks its labels by them.
  await storeSets(client, admitted);
  await fitIntoFullDays(client, late);
  await storeSets(client, await findSets(client, late));
}

/** As a call's sums do, which follow one another. */
function differInMeterAlone(one: UsageRow, other: UsageRow): boolean {
  return (
    one.keyId === other.keyId &&
    one.tenantId === other.tenantId &&
    one.labels === other.labels &&
    one.second === other.second &&
    (one.meter === '') === (other.meter === '') &&
    hasDimensions(one, other)
  );
}

/** The usage of the calls that have labels, by the quarter-hour. */
export class LabelUsageBook implements Book {
  private readonly sums = new UsageSums(QUARTER_SECONDS);
  /** The sums know a set by its place among these, so that a long one costs no more. */
  private readonly places = new Map<string, string>();

  constructor(private readonly unreported: readonly string[]) {}

  add(facts: CallFacts): void {
    if (!facts.labels || isFromStranger(facts)) return;
    const labels = labelsText(facts.labels, this.unreported);
    if (!labels) return;
    let place = this.places.get(labels);
    if (!place) this.places.set(labels, (place = ` ${this.places.size}`));
    this.sums.add(facts, place);
  }

  async write(client: ClientBase): Promise<void> {
    const usage = this.sums.rows.filter(({ calls, cost }) => calls !== 0 || cost !== 0);
    if (usage.length === 0) return;
    await nameMeters(client, usage);
    const { rows, outcomes } = await this.joinMeters(client, usage);
    const outcomeIds = await outcomeIdsOf(client, outcomes);
    await placeSets(client, rows);
    for (const row of rows) {
      row.outcomeId = outcomeIds.get(row.outcome);
      row.costsText = row.costs.join();
    }
    await insertDeltas(client, rows);
  }

  private async joinMeters(
    client: ClientBase,
    usage: UsageRow[],
  ): Promise<{ rows: LabelRow[]; outcomes: Map<string, Outcome> }> {
    const calendarOf = await readCalendars(client, usage);
    const tenants = await labelTenantsOf(client, usage);
    const sets = [...this.places.keys()];
    const outcomes = new Map<string, Outcome>();
    const rows = new Map<string, LabelRow>();

    const rowFor = (sum: UsageRow, tenantNo: number): LabelRow => {
      const { tenantId, keyId, second } = sum;
      const meter = sum.meter === '' ? '' : 'permits';
      const text = outcomeText(sum, meter);
      const name = `${text} ${second}${sum.labels}`;
      let row = rows.get(name);
      if (row) return row;
      if (!outcomes.has(text)) outcomes.set(text, { ...sum, tenantNo, meter });
      const day = calendarOf(tenantId).dayAt(second * 1000);
      row = {
        tenantId,
        tenantNo,
        keyId,
        second,
        dayStart: day.startMs / 1000,
        dayFinish: day.endMs / 1000,
        labels: sets[Number(sum.labels)]!,
        outcome: outcomes.get(text)!,
        calls: 0,
        costs: [0],
      };
      rows.set(name, row);
      return row;
    };

    let last: { sum: UsageRow; row: LabelRow } | undefined;
    for (const sum of usage) {
      const { no, places } = tenants.get(sum.tenantId)!;
      if (!last || !differInMeterAlone(last.sum, sum)) last = { sum, row: rowFor(sum, no) };
      const { row } = last;
      const place = places.get(sum.meter)!;
      const before = row.costs[place];
      row.calls += sum.calls;
      row.costs[place] = before ? BigInt(before) + BigInt(sum.cost) : sum.cost;
    }
    return { rows: [...rows.values()], outcomes };
  }
}
