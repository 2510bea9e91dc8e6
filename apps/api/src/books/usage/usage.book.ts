import type { CallFacts } from '@weir/engine';
import type { ClientBase } from 'pg';
import { rowSender } from '../../platform/postgres/insert-rows';
import type { Book } from '../../sync/book';
import { DIMENSION_COLUMNS, DIMENSION_FIELDS, SENT_DIMENSIONS } from './dimensions';
import { nameMeters } from './meter-names';
import { type UsageRow, UsageSums } from './usage-sums';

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
