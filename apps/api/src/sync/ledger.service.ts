import {
  Inject,
  Injectable,
  type OnApplicationBootstrap,
  type OnApplicationShutdown,
} from '@nestjs/common';
import { DAY_MS } from '@weir/contracts';
import { type BalanceReference, type Engine, type JournalEntry, MemoryEngine } from '@weir/engine';
import { Directory } from '../catalog/directory/directory.service';
import { ENGINE } from '../platform/engine';
import { Headroom, type Rest } from '../platform/jobs/headroom';
import { Jobs, sparingly } from '../platform/jobs/jobs';
import { succeedsWithin } from '../platform/jobs/waiting';
import { Log } from '../platform/log';
import { Metrics } from '../platform/metrics';
import { Database } from '../platform/postgres/database';
import { Settings } from '../platform/settings';
import { Clock } from '../platform/time/clock';
import { SettledTime } from '../platform/time/settled-time';
import { BOOKS, type BooksOf } from './book';
import { Bookkeeper } from './bookkeeper';
import { Committer } from './journal/committer';
import type { JournalFile } from './journal/journal-file';
import { ledgerHost } from './ledger-host';
import { LedgerThread } from './ledger-thread';
import { restoreBuckets, saveBuckets } from './saved-buckets';

const HOUR_MS = DAY_MS / 24;
const MAX_PAUSE_MS = 1000;
const busyPause = sparingly({ times: 10, minMs: 250, maxMs: MAX_PAUSE_MS });
const IDLE_SLOWDOWN = 5;
/** A call's record outlasts its window by this, for a degraded repeat that is folded late. */
const LATE_CALLS_MS = 60_000;
const REPORT_PATIENCE_MS = 2000;
const START_PATIENCE_MS = 10_000;
const PACE_PATIENCE_MS = 10_000;
const SHUTDOWN_PATIENCE_MS = 10_000;

/** The ledger, as the rest of the process sees it. It also sets the bookkeeper's pace. */
@Injectable()
export class Ledger implements OnApplicationBootstrap, OnApplicationShutdown {
  private readonly home: { bookkeeper: Bookkeeper; start?(): Promise<void>; stop(): Promise<void> };
  private readonly repairing = new Set<string>();
  private isBusy = false;

  constructor(
    @Inject(ENGINE) private readonly engine: Engine,
    @Inject(BOOKS) booksOf: BooksOf,
    directory: Directory,
    headroom: Headroom,
    private readonly committer: Committer,
    private readonly database: Database,
    private readonly clock: Clock,
    private readonly settledTime: SettledTime,
    private readonly jobs: Jobs,
    private readonly settings: Settings,
    private readonly metrics: Metrics,
    private readonly log: Log,
  ) {
    directory.raiseFence = () => this.raiseFence();
    const events = ledgerHost(log, metrics, settings.embedded);
    const restAfter: Rest = (stepMs) => {
      headroom.noteStep(null, stepMs);
      return headroom.rest(null);
    };
    if (engine instanceof MemoryEngine) {
      const nowMs = (): number => clock.nowMs();
      const pool = database.pools.reports;
      const journal = committer.options.store as JournalFile;
      const books = booksOf(settings, pool, nowMs, restAfter);
      const bookkeeper = new Bookkeeper({ engine, pool, journal, nowMs, books, events, restAfter });
      this.home = {
        bookkeeper,
        start: () => restoreBuckets(engine, settings.env.WEIR_DATA_DIR),
        async stop(): Promise<void> {
          await journal.close();
          await saveBuckets(engine, settings.env.WEIR_DATA_DIR).catch((error: unknown) =>
            log.failed('Saving buckets', error),
          );
        },
      };
    } else {
      this.home = new LedgerThread(settings, database.installation.namespace, clock, {
        ...events,
        restAfter,
      });
    }
  }

  /** Embedded, there are no balances to serve until they are restored. Redis may come later. */
  async onApplicationBootstrap(): Promise<void> {
    const { jobs, home } = this;
    await home.start?.();
    if (this.settings.embedded) await this.sync();
    else await succeedsWithin(START_PATIENCE_MS, this.sync());

    jobs.repeat('Writing usage', this.pauseAfter, async () => {
      this.isBusy = await this.sync();
    });
    jobs.repeat('Expiring records', this.unlessIdle(1000), () => this.sweep());
    jobs.repeat('Dropping old calls', 10_000, () => this.pruneCalls());
    if (!this.settings.embedded) {
      jobs.repeat('Vacuuming the journal', this.unlessIdle(2000), () =>
        home.bookkeeper.vacuumJournal(),
      );
    }
    jobs.repeat('Totalling budgets', sparingly({ times: 100, minMs: 1000, maxMs: 60_000 }), () =>
      this.compactTotals(),
    );
    jobs.repeat('Totalling a backlog', this.unlessIdle(2000), () =>
      home.bookkeeper.compactBacklog(),
    );
    jobs.repeat('Dropping ended budgets', HOUR_MS, () => this.pruneTotals());
    jobs.repeat('Dropping old cursors', HOUR_MS, () => this.pruneCursors());
    // Whoever is further behind than this starts afresh instead of catching up.
    jobs.repeat('Dropping old changes', HOUR_MS, () =>
      this.database.prisma.change.deleteMany({
        where: { createdAt: { lt: new Date(this.settledTime.nowMs() - DAY_MS) } },
      }),
    );
  }

  /** By now the server has answered its last request. */
  async onApplicationShutdown(): Promise<void> {
    const saving = this.committer.flush().then(() => this.sync());
    if (!(await succeedsWithin(SHUTDOWN_PATIENCE_MS, saving))) {
      this.log.warn('A store was away at shutdown, so the latest usage is in only one of them');
    }
    this.committer.close();
    await this.home.stop();
  }

  /** Does whatever some shards need now, a recovery included. False if there was nothing to fold. */
  sync(shards: readonly string[] = this.engine.shards): Promise<boolean> {
    void this.committer.flush();
    return this.home.bookkeeper.sync(shards);
  }

  /** Resolves once a shard continues from what Postgres has, after a recovery if it needs one. */
  verify(shard: string): Promise<void> {
    return this.home.bookkeeper.verify(shard);
  }

  /** Whether Postgres could be given, in good time, all that was decided for a tenant, or for all. */
  isCaughtUp(tenantId?: string): Promise<boolean> {
    const patienceMs = Math.max(REPORT_PATIENCE_MS, this.settings.env.WEIR_REDIS_TIMEOUT_MS);
    const shards = tenantId === undefined ? undefined : [this.engine.shardOf(tenantId)];
    return succeedsWithin(patienceMs, this.sync(shards));
  }

  /** Waits for a tenant's shard to be folded, but not while Postgres is away: decisions go on then. */
  async keepPace(tenantId: string): Promise<void> {
    if (this.committer.isAway) return;
    await succeedsWithin(PACE_PATIENCE_MS, this.sync([this.engine.shardOf(tenantId)]));
  }

  /** Folds all that was decided for a tenant, however long that takes, and leaves it in no journal. */
  async drain(tenantId: string): Promise<void> {
    await this.committer.flush();
    await this.home.bookkeeper.drain(this.engine.shardOf(tenantId));
  }

  /** Folds what is waiting, if the stores allow, and tells up to when usage is complete. */
  async catchUp(): Promise<Date> {
    await this.isCaughtUp();
    return new Date(await this.home.bookkeeper.completeThrough());
  }

  /** Sets the journal's lag, for a reading of the metrics. */
  async measureLag(): Promise<void> {
    const lagMs = this.clock.nowMs() - (await this.home.bookkeeper.completeThrough());
    this.metrics.journalLag.set(Math.max(0, lagMs) / 1000);
  }

  /** Rejects unless every shard has reached the revision that Postgres had at the call. */
  async raiseFence(): Promise<void> {
    const { engine } = this;
    const raising = this.home.bookkeeper.raiseFence();
    if (engine.shards.every((shard) => engine.isAnswering(shard))) return raising;
    raising.catch(() => {});
    throw new Error('Redis is not answering');
  }

  /** Takes decisions that were made from memory into usage, and from there to the real balances. */
  foldDegraded(shard: string, entries: JournalEntry[]): Promise<void> {
    return this.home.bookkeeper.foldDegraded(shard, entries);
  }

  /** Starts to restore whichever of a tenant's balances are damaged, unless that is under way. */
  repair(tenantId: string, balances: BalanceReference[]): void {
    if (this.repairing.has(tenantId)) return;
    this.repairing.add(tenantId);
    const activity = 'Restoring damaged balances';
    void this.home.bookkeeper
      .repair(tenantId, balances)
      .then(
        () => this.log.working(activity),
        (error: unknown) => this.log.failed(activity, error),
      )
      .finally(() => this.repairing.delete(tenantId));
  }

  /** Adds the waiting deltas, or a tenant's, to budget_totals. False if none was waiting. */
  compactTotals(tenantId?: string): Promise<boolean> {
    return this.home.bookkeeper.compactTotals(tenantId);
  }

  pruneTotals(): Promise<void> {
    return this.home.bookkeeper.pruneTotals(this.settledTime.nowMs());
  }

  pruneCursors(): Promise<void> {
    return this.home.bookkeeper.pruneCursors();
  }

  sweep(): Promise<void> {
    return this.home.bookkeeper.sweep();
  }

  pruneCalls(): Promise<void> {
    return this.home.bookkeeper.pruneCalls(this.settledTime.nowMs() - LATE_CALLS_MS);
  }

  runBookJob(name: string): Promise<void> {
    return this.home.bookkeeper.runBookJob(name);
  }

  /** Longer pauses under load put more calls in each row. */
  private readonly pauseAfter = (lastRunMs: number): number =>
    this.isBusy ? busyPause(lastRunMs) : MAX_PAUSE_MS;

  private unlessIdle(pauseMs: number): () => number {
    return () => (this.isBusy ? pauseMs : IDLE_SLOWDOWN * pauseMs);
  }
}
