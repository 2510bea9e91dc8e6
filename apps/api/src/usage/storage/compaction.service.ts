import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { DAY_MS } from '@weir/contracts';
import type pg from 'pg';
import { Chores } from '../../platform/chores';
import { Clock } from '../../platform/clock';
import { Database } from '../../platform/database';
import { Settings } from '../../platform/settings';
import { type Move, moveDeltas, quarterOf } from './compaction.sql';
import {
  DEMAND_KEPT_MS,
  floorTo,
  HOUR_MS,
  MINUTE_MS,
  MINUTES_KEPT_MS,
  QUARTER_MS,
  QUARTERS_KEPT_MS,
} from './grains';
import { inSnapshot, rowsOf, type Sql, sql, time } from './sql';
import { distinctCalendars } from './tenant-calendars';

/** Time for the usage writer to finish a minute, so that most minutes are moved in one piece. */
const SETTLING_MS = 3000;

export async function movedThroughMs(client: pg.ClientBase): Promise<number> {
  const [row] = await rowsOf<{ at: Date }>(
    client,
    sql`SELECT moved_through AS at FROM usage_compaction`,
  );
  return row?.at.getTime() ?? 0;
}

async function daysAround(client: pg.ClientBase, timesMs: number[]): Promise<Move['days']> {
  if (timesMs.length === 0) return [];
  const calendars = await distinctCalendars(client, { withNobody: true });
  return calendars.flatMap((calendar) => {
    const days = new Map(timesMs.map((atMs) => calendar.dayAt(atMs)).map((d) => [d.startMs, d]));
    return [...days.values()].map((day) => ({ ...day, calendarId: calendar.id }));
  });
}

/** Moves the deltas of finished minutes into rollups, and drops what is no longer kept. */
@Injectable()
export class Compaction implements OnApplicationBootstrap {
  private readonly maxRows: number;
  private doneBeforeMs = 0;

  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
    private readonly chores: Chores,
    private readonly settings: Settings,
  ) {
    // Embedded, everything shares one connection, which a statement must not hold for long.
    this.maxRows = settings.embedded ? 20_000 : 1_000_000;
  }

  onApplicationBootstrap(): void {
    this.chores.repeat(
      'Usage compaction',
      (lastRunMs) => Math.min(Math.max(20 * lastRunMs, 1000), 60_000),
      async () => {
        if (this.finishedBeforeMs() !== this.doneBeforeMs) await this.run();
      },
    );
  }

  async run(): Promise<void> {
    const beforeMs = this.finishedBeforeMs();
    let moved: number;
    do {
      moved = await inSnapshot(this.database, (client) => this.move(client, beforeMs));
      if (moved > 0) await this.vacuum('usage_deltas');
    } while (moved === this.maxRows);

    if (floorTo(QUARTER_MS, beforeMs) !== floorTo(QUARTER_MS, this.doneBeforeMs)) {
      await this.expire(floorTo(QUARTER_MS, beforeMs));
    }
    this.doneBeforeMs = beforeMs;
  }

  private finishedBeforeMs(): number {
    return floorTo(MINUTE_MS, this.clock.nowMs() - SETTLING_MS);
  }

  private async move(client: pg.ClientBase, beforeMs: number): Promise<number> {
    // The snapshot starts after the lock is granted, so it has the previous holder's work.
    await client.query('LOCK TABLE usage_compaction IN EXCLUSIVE MODE');
    const previousMs = await movedThroughMs(client);
    const throughMs = Math.max(previousMs, beforeMs);
    const closing = {
      startMs: floorTo(QUARTER_MS, previousMs),
      endMs: floorTo(QUARTER_MS, throughMs),
    };
    const closedQuarters = await rowsOf<{ start: Date }>(
      client,
      sql`SELECT DISTINCT ${quarterOf(sql`second`)} AS start
        FROM usage_deltas WHERE second < ${time(closing.endMs)} ORDER BY 1`,
    );
    const quartersMs = closedQuarters.map(({ start }) => start.getTime());
    if (closing.startMs < closing.endMs) quartersMs.push(closing.startMs);

    const [result] = await rowsOf<{ moved: number }>(
      client,
      moveDeltas({
        beforeMs,
        maxRows: this.maxRows,
        closing,
        days: await daysAround(client, quartersMs),
        demandFromMs: floorTo(QUARTER_MS, beforeMs - DEMAND_KEPT_MS),
      }),
    );
    await rowsOf(
      client,
      sql`INSERT INTO usage_compaction (moved_through) VALUES (${time(throughMs)})
        ON CONFLICT (id) DO UPDATE SET moved_through = excluded.moved_through`,
    );
    return result!.moved;
  }

  /** Rows outlast their promise a little: for clocks that differ, and for a range's partial day. */
  private async expire(nowMs: number): Promise<void> {
    const rollups = (minutes: number, beforeMs: number): Sql =>
      sql`minutes = ${minutes} AND level IN ('key', 'tenant', 'platform')
        AND start < ${time(beforeMs)}`;
    await this.drop(sql`usage_rollups`, rollups(1, nowMs - MINUTES_KEPT_MS - HOUR_MS));
    await this.drop(sql`usage_rollups`, rollups(15, nowMs - QUARTERS_KEPT_MS - 2 * DAY_MS));
    await this.drop(sql`usage_demand`, sql`start < ${time(nowMs - DEMAND_KEPT_MS)}`);
    await this.vacuum('usage_demand, usage_compaction');
    // The embedded database has no autovacuum to look after the large tables.
    if (this.settings.embedded) await this.vacuum('usage_rollups, usage_days');
  }

  private async drop(table: Sql, condition: Sql): Promise<void> {
    const { text, values } = sql`DELETE FROM ${table} WHERE ctid = ANY (ARRAY(
      SELECT ctid FROM ${table} WHERE ${condition} LIMIT ${this.maxRows} FOR UPDATE SKIP LOCKED))`;
    let dropped: number | null;
    do {
      dropped = (await this.database.pools.reports.query(text, values)).rowCount;
    } while (dropped === this.maxRows);
  }

  /** Frees the space of moved rows for the next ones. Truncating would lock out the writer. */
  private async vacuum(tables: string): Promise<void> {
    await this.database.pools.reports.query(`VACUUM (SKIP_LOCKED, TRUNCATE false) ${tables}`);
  }
}
