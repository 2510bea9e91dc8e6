import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type pg from 'pg';
import { Chores } from '../../platform/chores';
import { Clock } from '../../platform/clock';
import { Database, inTransaction } from '../../platform/database';
import { Settings } from '../../platform/settings';
import { coalesced } from '../../platform/waiting';
import { ANY_LEVEL, closedBy, type Move, moveDeltas, quarterOf } from './compaction.sql';
import {
  DEMAND_KEPT_MS,
  floorTo,
  MINUTE_MS,
  MINUTES_STORED_MS,
  QUARTER_MS,
  QUARTERS_STORED_MS,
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
  /** One run at a time: a second would only hold a connection while it waits for the lock. */
  readonly run = coalesced(() => this.compact());
  private doneBeforeMs = 0;
  private failures = 0;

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

  private async compact(): Promise<void> {
    const beforeMs = this.finishedBeforeMs();
    // A move that took too long would do so again, so each failure halves the next.
    const maxRows = Math.ceil(this.maxRows / 2 ** Math.min(this.failures, 6));
    this.failures += 1;
    let moved: number;
    do {
      moved = await inSnapshot(this.database, (client) => this.move(client, beforeMs, maxRows));
      if (moved > 0) await this.vacuum('usage_deltas');
    } while (moved === maxRows);
    this.failures = 0;

    if (floorTo(QUARTER_MS, beforeMs) !== floorTo(QUARTER_MS, this.doneBeforeMs)) {
      await this.expire(floorTo(QUARTER_MS, beforeMs));
    }
    this.doneBeforeMs = beforeMs;
  }

  private finishedBeforeMs(): number {
    return floorTo(MINUTE_MS, this.clock.nowMs() - SETTLING_MS);
  }

  private async move(client: pg.ClientBase, beforeMs: number, maxRows: number): Promise<number> {
    // The snapshot starts after the lock is granted, so it has the previous holder's work.
    await client.query('LOCK TABLE usage_compaction IN EXCLUSIVE MODE');
    const previousMs = await movedThroughMs(client);
    const advance = { startMs: previousMs, endMs: Math.max(previousMs, beforeMs) };
    const closing = closedBy({ advance }, QUARTER_MS);
    const closedQuarters = await rowsOf<{ start: Date }>(
      client,
      sql`SELECT DISTINCT ${quarterOf(sql`second`)} AS start
        FROM usage_deltas WHERE second < ${time(closing.endMs)} ORDER BY 1`,
    );
    const quartersMs = closedQuarters.map(({ start }) => start.getTime());
    if (closing.startMs < closing.endMs) quartersMs.push(closing.startMs);

    const days = await daysAround(client, quartersMs);
    const [result] = await rowsOf<{ moved: number }>(
      client,
      moveDeltas({ beforeMs, maxRows, advance, days }),
    );
    await rowsOf(
      client,
      sql`INSERT INTO usage_compaction (moved_through) VALUES (${time(advance.endMs)})
        ON CONFLICT (id) DO UPDATE SET moved_through = excluded.moved_through`,
    );
    return result!.moved;
  }

  private async expire(nowMs: number): Promise<void> {
    const olderThan = (ageMs: number): Sql => sql`start < ${time(nowMs - ageMs)}`;
    const rollups = sql`usage_rollups`;
    await this.drop(rollups, sql`minutes = 1 AND ${ANY_LEVEL} AND ${olderThan(MINUTES_STORED_MS)}`);
    await this.drop(
      rollups,
      sql`minutes IN (15, 60) AND ${ANY_LEVEL} AND ${olderThan(QUARTERS_STORED_MS)}`,
    );
    await this.drop(sql`usage_demand`, olderThan(DEMAND_KEPT_MS));
    await this.vacuum('usage_demand, usage_compaction');
    // The embedded database has no autovacuum to look after the large tables.
    if (this.settings.embedded) await this.vacuum('usage_rollups, usage_days');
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

  /** Frees the space of moved rows for the next ones. Truncating would lock out the writer. */
  private async vacuum(tables: string): Promise<void> {
    await this.database.pools.reports.query(`VACUUM (SKIP_LOCKED, TRUNCATE false) ${tables}`);
  }
}
