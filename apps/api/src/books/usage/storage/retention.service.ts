import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Jobs } from '../../../platform/jobs/jobs';
import { Database, inTransaction } from '../../../platform/postgres/database';
import { rowsOf, type Sql, sql, time, vacuum } from '../../../platform/postgres/sql';
import { Settings } from '../../../platform/settings';
import { SettledTime } from '../../../platform/time/settled-time';
import { floorTo, MINUTE_MS, QUARTER_MS } from '../../../platform/time/units';
import { ANY_LEVEL } from './compaction.sql';
import {
  DEMAND_KEPT_MS,
  LABEL_SETS_KEPT_MS,
  MINUTES_STORED_MS,
  QUARTERS_STORED_MS,
  REFUSALS_KEPT_MS,
} from './grains';
import { readWatermarks } from './horizon';

/** The end of the last rollup before a time, which is all that dropping up to that time takes. */
function endOfLast(minutes: number, beforeMs: number): Sql {
  return sql`(SELECT max(start) + ${`${minutes} minutes`}::interval FROM usage_rollups
    WHERE minutes = ${minutes} AND level = 'platform' AND start < ${time(beforeMs)})`;
}

/** Drops the detail that is no longer kept. Days stay, so no total changes. */
@Injectable()
export class Retention implements OnApplicationBootstrap {
  private readonly maxRows: number;
  private doneAtMs = 0;

  constructor(
    private readonly database: Database,
    private readonly time: SettledTime,
    private readonly jobs: Jobs,
    private readonly settings: Settings,
  ) {
    this.maxRows = settings.embedded ? 20_000 : 1_000_000;
  }

  onApplicationBootstrap(): void {
    this.jobs.repeat('Dropping old usage', MINUTE_MS, () => this.run());
  }

  async run(): Promise<void> {
    const { reports } = this.database.pools;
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
    const oldMinutes = sql`start < ${time(minutesBeforeMs)}`;
    const oldQuarters = sql`start < ${time(quartersBeforeMs)}`;
    const oldSets = sql`day_start < ${time(nowMs - LABEL_SETS_KEPT_MS)}`;
    await this.drop(sql`usage_rollups`, sql`minutes = 1 AND ${ANY_LEVEL} AND ${oldMinutes}`);
    await this.drop(
      sql`usage_rollups`,
      sql`minutes IN (15, 60) AND ${ANY_LEVEL} AND ${oldQuarters}`,
    );
    await this.drop(sql`usage_demand`, sql`start < ${time(nowMs - DEMAND_KEPT_MS)}`);
    await this.drop(sql`label_quarters`, oldQuarters);
    await this.drop(sql`label_sets`, oldSets);
    await this.drop(sql`label_set_counts`, oldSets);
    await this.drop(sql`refusal_log`, sql`second < ${time(nowMs - REFUSALS_KEPT_MS)}`);

    await vacuum(this.database, 'usage_demand, usage_compaction, usage_expiry');
    // The embedded database has no autovacuum to look after the rest.
    if (this.settings.embedded) {
      await vacuum(this.database, 'usage_rollups, usage_days, refusal_log, refusal_log_gaps');
      await vacuum(this.database, 'label_quarters, label_days, label_sets, label_set_counts');
    }
    this.doneAtMs = nowMs;
  }

  private async drop(table: Sql, condition: Sql): Promise<void> {
    const { text, values } = sql`DELETE FROM ${table} WHERE ctid = ANY (ARRAY(
      SELECT ctid FROM ${table} WHERE ${condition} LIMIT ${this.maxRows} FOR UPDATE SKIP LOCKED))`;
    let dropped: number | null;
    do {
      dropped = await inTransaction(this.database.pools.reports, async (client) => {
        // With a LIMIT the planner would hope to find enough rows early in a scan of them all.
        await client.query('SET LOCAL enable_seqscan = off');
        return (await client.query(text, values)).rowCount;
      });
    } while (dropped === this.maxRows);
  }
}
