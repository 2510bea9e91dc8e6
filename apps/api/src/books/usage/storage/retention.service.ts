import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Jobs } from '../../../platform/jobs/jobs';
import { Database } from '../../../platform/postgres/database';
import { deleteRows, rowsOf, type Sql, sql, time, vacuum } from '../../../platform/postgres/sql';
import { SettledTime } from '../../../platform/time/settled-time';
import { floorTo, MINUTE_MS, QUARTER_MS } from '../../../platform/time/units';
import { ANY_LEVEL } from './compaction.sql';
import { DEMAND_KEPT_MS, MINUTES_STORED_MS, QUARTERS_STORED_MS, readWatermarks } from './horizon';

/** The end of the last rollup before a time, which is all that dropping up to that time takes. */
function endOfLast(minutes: number, beforeMs: number): Sql {
  return sql`(SELECT max(start) + ${`${minutes} minutes`}::interval FROM usage_rollups
    WHERE minutes = ${minutes} AND level = 'platform' AND start < ${time(beforeMs)})`;
}

/** Drops the detail that is no longer kept. Days stay, so no total changes. */
@Injectable()
export class Retention implements OnApplicationBootstrap {
  private doneAtMs = 0;

  constructor(
    private readonly database: Database,
    private readonly time: SettledTime,
    private readonly jobs: Jobs,
  ) {}

  onApplicationBootstrap(): void {
    this.jobs.repeat('Dropping old usage', MINUTE_MS, () => this.run());
  }

  async run(): Promise<void> {
    const { database } = this;
    const { reports } = database.pools;
    // Nothing goes before compaction has added it to the coarser rows.
    const { movedThroughMs } = await readWatermarks(reports);
    const nowMs = floorTo(QUARTER_MS, Math.min(this.time.nowMs(), movedThroughMs));
    if (nowMs === this.doneAtMs) return;

    // Reports are told first, so that none counts on what is about to go.
    await rowsOf(
      reports,
      sql`UPDATE usage_expiry SET
        minutes_before = greatest(minutes_before, ${endOfLast(1, nowMs - MINUTES_STORED_MS)}),
        quarters_before = greatest(quarters_before, ${endOfLast(15, nowMs - QUARTERS_STORED_MS)})`,
    );
    const { minutesBeforeMs, quartersBeforeMs } = await readWatermarks(reports);
    const dropRollups = (grains: Sql, beforeMs: number): Promise<void> =>
      deleteRows(
        database,
        'usage_rollups',
        sql`minutes IN (${grains}) AND ${ANY_LEVEL} AND start < ${time(beforeMs)}`,
      );
    await dropRollups(sql`1`, minutesBeforeMs);
    await dropRollups(sql`15, 60`, quartersBeforeMs);
    await deleteRows(database, 'usage_demand', sql`start < ${time(nowMs - DEMAND_KEPT_MS)}`);

    await vacuum(database, 'usage_demand, usage_compaction, usage_expiry');
    // The embedded database has no autovacuum to look after the rest.
    if (database.embedded) await vacuum(database, 'usage_rollups, usage_days');
    this.doneAtMs = nowMs;
  }
}
