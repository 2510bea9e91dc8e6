import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Jobs } from '../../platform/jobs/jobs';
import { Log } from '../../platform/log';
import { Database, type Transaction } from '../../platform/postgres/database';
import { isPostgresAway } from '../../platform/postgres/postgres-away';
import { empty, type Sql, sql, time, times } from '../../platform/postgres/sql';
import { Clock } from '../../platform/time/clock';
import { SettledTime } from '../../platform/time/settled-time';
import { HOUR_MS } from '../../platform/time/units';
import { Ledger } from '../../sync/ledger.service';
import { enqueue } from '../alerts/outbox';
import { mapInPieces } from '../report-output';
import { draftStatements } from './draft-statements';
import { showStatement } from './statement.view';
import { BILLED_TENANT, calendarOf, HAS_UNBILLED, type TenantMonth } from './tenant-months';

/** How long a month waits for usage that is on its way. */
const GRACE_MS = HOUR_MS;
const TENANTS_PER_STEP = 100;
const PAUSE_MS = 5000;
const RETRY_MS = 60_000;

/** Makes months final. Any number of processes may; each month is closed and announced once. */
@Injectable()
export class Closing implements OnApplicationBootstrap {
  /** When this installation began to keep what statements need. */
  sinceMs = 0;
  private hasMore = false;
  /** Tenants whose month lately failed to close. */
  private readonly failed = new LRUCache<string, true>({ ttl: RETRY_MS, ttlAutopurge: true });

  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
    private readonly time: SettledTime,
    private readonly ledger: Ledger,
    private readonly jobs: Jobs,
    private readonly log: Log,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    const { installation } = this.database.prisma;
    if (!(await installation.findFirstOrThrow()).statementsSince) {
      const data = { statementsSince: this.clock.now() };
      await installation.updateMany({ where: { statementsSince: null }, data });
    }
    this.sinceMs = (await installation.findFirstOrThrow()).statementsSince!.getTime();
    this.jobs.repeat(
      'Closing months',
      (lastRunMs) => (this.hasMore ? lastRunMs : PAUSE_MS),
      async () => {
        this.hasMore = false;
        this.hasMore = await this.step(await this.ledger.catchUp());
      },
    );
  }

  /** Closes all that is due, of some tenants or of all. */
  async close(completeThrough: Date, tenantIds?: string[]): Promise<void> {
    while (await this.step(completeThrough, tenantIds));
  }

  /** Takes a few tenants a month further, or to their first. False if none was due. */
  private async step(completeThrough: Date, tenantIds?: string[]): Promise<boolean> {
    const dueByMs = Math.min(completeThrough.getTime(), this.time.nowMs()) - GRACE_MS;
    const selection = sql`id <> ALL (${[...this.failed.keys()]}::text[])
      ${tenantIds ? sql`AND ${isAmong(tenantIds)}` : empty}`;
    const ids = (await findDue(this.database.prisma, dueByMs, selection)).map(({ id }) => id);
    if (ids.length > 0) await this.advanceEach(ids, dueByMs);
    return ids.length > 0;
  }

  /** Together if that works, and otherwise one by one, so that a tenant's failure is its own. */
  private async advanceEach(ids: string[], dueByMs: number): Promise<void> {
    const activityOf = (id: string): string => `Closing a month of ${id}`;
    try {
      await this.database.prisma.$transaction((tx) => this.advance(tx, ids, dueByMs), {
        isolationLevel: 'RepeatableRead',
      });
      for (const id of ids) this.log.working(activityOf(id));
    } catch (error) {
      if (isPostgresAway(error)) throw error;
      if (ids.length > 1) {
        for (const id of ids) await this.advanceEach([id], dueByMs);
      } else {
        this.failed.set(ids[0]!, true);
        this.log.failed(activityOf(ids[0]!), error);
      }
    }
  }

  private async advance(tx: Transaction, ids: string[], dueByMs: number): Promise<void> {
    // The snapshot starts after the lock is granted, so it has the previous holder's work.
    await tx.$executeRaw`LOCK TABLE open_months IN EXCLUSIVE MODE`;
    const starts = new Map(
      (await findDue(tx, dueByMs, isAmong(ids))).map(({ id, start }) => [id, start]),
    );
    const where = { id: { in: [...starts.keys()] } };
    const [due, open]: [TenantMonth[], TenantMonth[]] = [[], []];
    await mapInPieces(await tx.tenant.findMany({ where, ...BILLED_TENANT }), (tenant) => {
      const monthAt = (atMs: number): TenantMonth => ({
        ...calendarOf(tenant).monthAt(atMs),
        tenant,
      });
      const start = starts.get(tenant.id);
      const month = monthAt((start ?? tenant.createdAt).getTime());
      if (start && month.startMs !== start.getTime()) {
        throw new Error(`Its calendar has no month that starts at ${start.toISOString()}`);
      }
      const isDue = month.endMs <= dueByMs;
      if (isDue) due.push(month);
      open.push(isDue ? monthAt(month.endMs) : month);
    });
    await this.finalize(tx, due);
    await markOpen(tx, open);
  }

  /** The sums that are dropped are those in the snapshot, so any that come after it are late. */
  private async finalize(tx: Transaction, months: TenantMonth[]): Promise<void> {
    const drafts = await draftStatements(tx, months, this.sinceMs, this.clock.nowMs());
    await tx.$executeRaw`
      INSERT INTO statements (tenant_id, start, finish, name, external_id, figures)
      SELECT * FROM json_to_recordset(${JSON.stringify(drafts)}::text::json) AS drafts (
        "tenantId" text, start timestamptz, finish timestamptz, name text, "externalId" text,
        figures jsonb)`;
    for (const table of [sql`month_sums`, sql`month_calls`]) {
      await tx.$executeRaw(sql`
      DELETE FROM ${table} USING unnest(
        ${months.map(({ tenant }) => tenant.id)}::text[], ${times(months.map(({ endMs }) => endMs))}
      ) AS closed (id, finish) WHERE tenant_id = id AND month_start < finish`);
    }
    for (const { tenantId, start, figures } of drafts) {
      if (figures.hasBudgets || start.getTime() < this.sinceMs) continue;
      const message = "A month's sums differ from its usage, so its statement has no budgets";
      this.log.error(message, { tenantId, from: start.toISOString() });
    }
    const news = drafts.filter(({ finish }) => finish.getTime() > this.sinceMs);
    await enqueue(
      tx,
      news.map((draft) => ({
        type: 'period.closed',
        tenantId: draft.tenantId,
        data: showStatement({ ...draft, final: true }),
      })),
      this.clock.now(),
    );
  }
}

const isAmong = (ids: string[]): Sql => sql`id = ANY (${ids}::text[])`;

function findDue(
  tx: Transaction,
  dueByMs: number,
  selection: Sql,
): Promise<{ id: string; start: Date | null }[]> {
  return tx.$queryRaw(sql`
    SELECT id, start FROM tenants LEFT JOIN open_months ON tenant_id = id
    WHERE CASE WHEN start IS NULL THEN created_at 
      WHEN finish IS NOT NULL THEN least(finish, CASE WHEN restart_due_at > start THEN restart_due_at END)
      WHEN ${HAS_UNBILLED} THEN start END <= ${time(dueByMs)} AND ${selection}
    LIMIT ${TENANTS_PER_STEP}`);
}

async function markOpen(tx: Transaction, months: TenantMonth[]): Promise<void> {
  await tx.$executeRaw(sql`
    INSERT INTO open_months (tenant_id, start, finish)
    SELECT id, start,
      CASE WHEN deleted_at IS NULL OR deleted_at >= start OR ${HAS_UNBILLED} THEN finish END
    FROM unnest(
      ${months.map(({ tenant }) => tenant.id)}::text[],
      ${times(months.map(({ startMs }) => startMs))},
      ${times(months.map(({ endMs }) => endMs))}
    ) AS open (id, start, finish) JOIN tenants USING (id)
    ON CONFLICT (tenant_id) DO UPDATE SET start = excluded.start, finish = excluded.finish`);
}
