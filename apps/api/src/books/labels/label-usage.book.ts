import type { CallFacts } from '@weir/engine';
import type { ClientBase } from 'pg';
import { readCalendars } from '../../catalog/calendars';
import { rowSender } from '../../platform/postgres/insert-rows';
import type { Book } from '../../sync/book';
import {
  DIMENSION_COLUMNS,
  DIMENSION_FIELDS,
  isFromStranger,
  SENT_DIMENSIONS,
} from '../usage/dimensions';
import { nameMeters } from '../usage/meter-names';
import { type UsageRow, UsageSums } from '../usage/usage.book';
import { fitIntoFullDays } from './full-days';
import { admitSets, type DaySet, labelsText } from './label-sets';

const QUARTER_SECONDS = 900;

interface LabelRow extends UsageRow, DaySet {
  dayFinish: number;
}

const insertDeltas = rowSender<LabelRow>(
  [
    ...DIMENSION_FIELDS,
    'degraded',
    'second',
    'dayStart',
    'dayFinish',
    'labels',
    'meter',
    'calls',
    'cost',
  ],
  (sent) => `
    INSERT INTO label_deltas
      (${DIMENSION_COLUMNS}, degraded, start, day_start, day_finish, labels, meter, calls, cost)
    SELECT ${SENT_DIMENSIONS}, degraded::bool, to_timestamp(second::int8),
      to_timestamp("dayStart"::int8), to_timestamp("dayFinish"::int8), nullif(labels, '')::jsonb,
      meter, calls::int8, cost::numeric
    FROM ${sent}`,
);

/** The usage of the calls that have labels, by the quarter-hour. */
export class LabelUsageBook implements Book {
  private readonly sums = new UsageSums(QUARTER_SECONDS);

  constructor(private readonly unreported: readonly string[]) {}

  add(facts: CallFacts): void {
    if (!facts.labels || isFromStranger(facts)) return;
    const labels = labelsText(facts.labels, this.unreported);
    if (labels) this.sums.add(facts, labels);
  }

  async write(client: ClientBase): Promise<void> {
    const usage = this.sums.rows.filter(({ calls, cost }) => calls !== 0 || cost !== 0);
    if (usage.length === 0) return;
    const calendarOf = await readCalendars(client, usage);
    const rows = usage.map((row): LabelRow => {
      const day = calendarOf(row.tenantId).dayAt(row.second * 1000);
      return Object.assign(row, { dayStart: day.startMs / 1000, dayFinish: day.endMs / 1000 });
    });
    await nameMeters(client, rows);
    const late = new Set(await admitSets(client, rows));
    // These go first, as a day that has just filled ranks its labels by them.
    await insertDeltas(client, late.size > 0 ? rows.filter((row) => !late.has(row)) : rows);
    await fitIntoFullDays(client, [...late]);
    await insertDeltas(client, [...late]);
  }
}
