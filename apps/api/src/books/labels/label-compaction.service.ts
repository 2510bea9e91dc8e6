import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { DAY_MS } from '@weir/contracts';
import { Jobs, sparingly } from '../../platform/jobs/jobs';
import { coalesced } from '../../platform/jobs/waiting';
import { Database } from '../../platform/postgres/database';
import { inTransaction } from '../../platform/postgres/transaction';
import { lockOf } from '../../platform/postgres/locks';
import {
  deleteRows,
  HASHING,
  rowsOf,
  type Sql,
  sql,
  time,
  vacuum,
} from '../../platform/postgres/sql';
import { Settings } from '../../platform/settings';
import { SettledTime } from '../../platform/time/settled-time';
import { floorTo, QUARTER_MS } from '../../platform/time/units';
import { readWatermarks } from '../usage/storage/horizon';

const SETS_KEPT_MS = 3 * DAY_MS;
const ABOUT = sql`tenant_no, set_id, outcome_id`;
const SUMS = sql`sum(calls) AS calls, sum_costs(costs) AS costs`;
const ADD_TO_KEPT = sql`ON CONFLICT (start, ${ABOUT}) DO UPDATE SET
  calls = kept.calls + excluded.calls, costs = add_costs(kept.costs, excluded.costs)`;

function moveLabelDeltas(maxRows: number): Sql {
  return sql`
    WITH taken AS (
      DELETE FROM label_deltas WHERE ctid = ANY (ARRAY(SELECT ctid FROM label_deltas LIMIT ${maxRows}))
      RETURNING *
    ), quarters AS (
      SELECT start, day_start, day_finish, ${ABOUT}, ${SUMS}, count(*) AS deltas
      FROM taken GROUP BY start, day_start, day_finish, ${ABOUT}
    ), new_quarters AS (
      INSERT INTO label_quarters AS kept (start, ${ABOUT}, calls, costs)
      SELECT start, ${ABOUT}, ${SUMS} FROM quarters GROUP BY start, ${ABOUT} ${ADD_TO_KEPT}
    ), new_days AS (
      INSERT INTO label_days AS kept (start, ${ABOUT}, finish, calls, costs)
      SELECT day_start, ${ABOUT}, min(day_finish), ${SUMS} FROM quarters GROUP BY day_start, ${ABOUT}
      -- In the order of the index, which then fills its pages.
      ORDER BY day_start, ${ABOUT} ${ADD_TO_KEPT}
    )
    SELECT coalesce(sum(deltas), 0)::int AS moved FROM quarters`;
}

/** Adds label deltas to their quarter-hours and days, and drops what is no longer kept. */
@Injectable()
export class LabelCompaction implements OnApplicationBootstrap {
  readonly run = coalesced(() => this.compact());
  private readonly maxRows: number;

  constructor(
    private readonly database: Database,
    private readonly jobs: Jobs,
    private readonly time: SettledTime,
    private readonly settings: Settings,
  ) {
    // Embedded, everything shares one connection, which a statement must not hold for long.
    this.maxRows = database.embedded ? 5000 : 1_000_000;
  }

  onApplicationBootstrap(): void {
    // The longer the pause, the more deltas each update of a row takes in.
    const pauseMs = sparingly({ times: 20, minMs: 30_000, maxMs: 120_000 });
    this.jobs.repeat('Label compaction', pauseMs, this.run);
    this.jobs.repeat('Dropping old labels', QUARTER_MS, () => this.expire());
  }

  /** Quarter-hours go with those of usage, since reports read both by one horizon. */
  async expire(): Promise<void> {
    const { database } = this;
    const { quartersBeforeMs } = await readWatermarks(database.pools.reports);
    const oldSets = sql`day_start < ${time(this.time.nowMs() - SETS_KEPT_MS)}`;
    await deleteRows(database, 'label_quarters', sql`start < ${time(quartersBeforeMs)}`);
    await deleteRows(database, 'label_nodes', oldSets);
    await deleteRows(database, 'label_set_counts', oldSets);
    await this.dropOldDays();
    // The embedded database has no autovacuum.
    if (database.embedded) {
      await vacuum(
        database,
        'label_quarters, label_days, label_sets, label_nodes, label_set_counts',
      );
    }
  }

  private async dropOldDays(): Promise<void> {
    const { database } = this;
    const days = this.settings.env.WEIR_KEEP_LABELS_DAYS;
    if (days === undefined) return;
    const before = time(floorTo(QUARTER_MS, this.time.nowMs() - days * DAY_MS));
    // Reports are told first, so that none counts on what is about to go.
    await rowsOf(
      database.pools.reports,
      sql`UPDATE usage_expiry SET labels_before = greatest(labels_before, ${before})`,
    );
    await deleteRows(database, 'label_quarters', sql`start < ${before}`);
    await deleteRows(database, 'label_days', sql`start < ${before} AND finish <= ${before}`);
    await deleteRows(database, 'label_sets', sql`used_until <= ${before}`);
  }

  private async compact(): Promise<void> {
    let moved: number;
    do {
      moved = await this.move();
      if (moved > 0) await vacuum(this.database, 'label_deltas');
    } while (moved === this.maxRows);
  }

  private move(): Promise<number> {
    return inTransaction(this.database.pools.reports, async (client) => {
      await client.query(`${lockOf('labelCompaction')}; ${HASHING}`);
      const [result] = await rowsOf<{ moved: number }>(client, moveLabelDeltas(this.maxRows));
      return result!.moved;
    });
  }
}
