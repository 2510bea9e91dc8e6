import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type pg from 'pg';
import { distinctCalendars } from '../../../catalog/calendars';
import { Jobs, sparingly } from '../../../platform/jobs/jobs';
import { coalesced } from '../../../platform/jobs/waiting';
import { Database } from '../../../platform/postgres/database';
import { inSnapshot, quarterOf, rowsOf, sql, time, vacuum } from '../../../platform/postgres/sql';
import { Settings } from '../../../platform/settings';
import { SettledTime } from '../../../platform/time/settled-time';
import { floorTo, MINUTE_MS, QUARTER_MS } from '../../../platform/time/units';
import { closedBy, type Move, moveDeltas } from './compaction.sql';
import { readWatermarks } from './horizon';

/** Time for the usage writer to finish a minute, so that most minutes are moved in one piece. */
const SETTLING_MS = 3000;

async function daysAround(client: pg.ClientBase, timesMs: number[]): Promise<Move['days']> {
  if (timesMs.length === 0) return [];
  const calendars = await distinctCalendars(client, { withNobody: true });
  return calendars.flatMap((calendar) => {
    const days = new Map(timesMs.map((atMs) => calendar.dayAt(atMs)).map((d) => [d.startMs, d]));
    return [...days.values()].map((day) => ({ ...day, calendarId: calendar.id }));
  });
}

/** Moves the deltas of finished minutes into rollups. */
@Injectable()
export class Compaction implements OnApplicationBootstrap {
  private readonly maxRows: number;
  /** One run at a time: a second would only hold a connection while it waits for the lock. */
  readonly run = coalesced(() => this.compact());
  private doneBeforeMs = 0;
  private failures = 0;

  constructor(
    private readonly database: Database,
    private readonly time: SettledTime,
    private readonly jobs: Jobs,
    private readonly settings: Settings,
  ) {
    // Embedded, everything shares one connection, which a statement must not hold for long.
    this.maxRows = settings.embedded ? 20_000 : 1_000_000;
  }

  onApplicationBootstrap(): void {
    this.jobs.repeat(
      'Usage compaction',
      sparingly({ times: 20, minMs: 1000, maxMs: 60_000 }),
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
      if (moved > 0) await vacuum(this.database, 'usage_deltas');
    } while (moved === maxRows);
    this.failures = 0;
    this.doneBeforeMs = beforeMs;
  }

  private finishedBeforeMs(): number {
    return floorTo(MINUTE_MS, this.time.nowMs() - SETTLING_MS);
  }

  private async move(client: pg.ClientBase, beforeMs: number, maxRows: number): Promise<number> {
    // The snapshot starts after the lock is granted, so it has the previous holder's work.
    await client.query('LOCK TABLE usage_compaction IN EXCLUSIVE MODE');
    const { movedThroughMs: previousMs, minutesBeforeMs } = await readWatermarks(client);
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
      moveDeltas({ beforeMs, maxRows, advance, minutesBeforeMs, days }),
    );
    await rowsOf(
      client,
      sql`INSERT INTO usage_compaction (moved_through) VALUES (${time(advance.endMs)})
        ON CONFLICT (id) DO UPDATE SET moved_through = excluded.moved_through`,
    );
    return result!.moved;
  }
}
