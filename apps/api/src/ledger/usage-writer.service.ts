import {
  Inject,
  Injectable,
  type OnApplicationBootstrap,
  type OnApplicationShutdown,
} from '@nestjs/common';
import type { Engine, JournalEntry, ShardStatus } from '@weir/engine';
import { Chores } from '../platform/chores';
import { Database } from '../platform/database';
import { ENGINE } from '../platform/engine';
import { Log } from '../platform/log';
import { Metrics } from '../platform/metrics';
import { Settings } from '../platform/settings';
import { coalesced, succeedsWithin } from '../platform/waiting';
import { Fence } from './fence.service';
import { JournalFolder } from './journal-folder.service';
import { readProgress } from './progress';
import { isSound, Recovery } from './recovery.service';

const MIN_PAUSE_MS = 250;
const MAX_PAUSE_MS = 1000;
const REPORT_PATIENCE_MS = 2000;
const SHUTDOWN_PATIENCE_MS = 10_000;

/** Keeps Postgres and each shard in step: usage one way, and missed changes or a recovery the other. */
@Injectable()
export class UsageWriter implements OnApplicationBootstrap, OnApplicationShutdown {
  private readonly completeThroughMs = new Map<string, number>();
  private readonly tenders = new Map<string, () => Promise<void>>();

  constructor(
    @Inject(ENGINE) private readonly engine: Engine,
    private readonly database: Database,
    private readonly folder: JournalFolder,
    private readonly recovery: Recovery,
    private readonly fence: Fence,
    private readonly chores: Chores,
    private readonly settings: Settings,
    private readonly metrics: Metrics,
    private readonly log: Log,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    await this.tendAll();
    // Longer pauses under load put more calls in each row.
    const longestMs = this.settings.embedded ? MIN_PAUSE_MS : MAX_PAUSE_MS;
    const pauseMs = (lastRunMs: number): number =>
      Math.min(longestMs, Math.max(MIN_PAUSE_MS, 10 * lastRunMs));
    this.chores.repeat('Writing usage', pauseMs, () => this.tendAll());
    this.chores.repeat('Expiring records', 1000, () => this.sweep());
  }

  /** By now the server has answered its last request. */
  async onApplicationShutdown(): Promise<void> {
    if (!(await succeedsWithin(SHUTDOWN_PATIENCE_MS, this.tendAll()))) {
      this.log.warn('A store was away at shutdown, so the latest usage is in only one of them');
    }
  }

  /** Folds what is waiting, if the stores allow, and tells up to when usage is complete. */
  async catchUp(): Promise<Date> {
    const patienceMs = Math.max(REPORT_PATIENCE_MS, this.settings.env.WEIR_REDIS_TIMEOUT_MS);
    await succeedsWithin(patienceMs, this.tendAll());
    return new Date(this.oldestCompleteMs());
  }

  /** Does whatever a shard needs now, a recovery included. */
  tend(shard: string): Promise<void> {
    if (!this.tenders.has(shard))
      this.tenders.set(
        shard,
        coalesced(() => this.bringInStep(shard)),
      );
    return this.tenders.get(shard)!();
  }

  /** Sets the journal's lag, for a reading of the metrics. */
  measureLag(): void {
    this.metrics.journalLag.set(Math.max(0, this.engine.nowMs() - this.oldestCompleteMs()) / 1000);
  }

  private oldestCompleteMs(): number {
    return Math.min(...this.engine.shards.map((shard) => this.completeThroughMs.get(shard) ?? 0));
  }

  /** One shard that is away does not hold up the others. */
  private async tendAll(): Promise<void> {
    const results = await Promise.allSettled(this.engine.shards.map((shard) => this.tend(shard)));
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }

  private async bringInStep(shard: string): Promise<void> {
    let head: ShardStatus;
    try {
      head = await this.engine.status(shard);
    } catch (error) {
      await this.salvageKept(shard, () => true);
      throw error;
    }

    const keptEpochs = new Set(this.engine.keptEntries(shard).map(({ epoch }) => epoch));
    const progress = await readProgress(this.database.pools.ledger, shard, [...keptEpochs]);
    const { epoch, revision, cursors } = progress;
    this.engine.forgetKept(shard, (entry) => cursors.get(entry.epoch)?.has(entry.seq) ?? false);
    if (!this.completeThroughMs.has(shard))
      this.completeThroughMs.set(shard, progress.completeThroughMs);

    if (!isSound(head, epoch, revision)) {
      // Before the recovery if possible, so that it restores these charges with the rest.
      await this.salvageKept(shard, () => true);
      await this.recovery.recover(shard);
    } else if (head.seq > (cursors.get(epoch)?.seq ?? 0)) {
      if (!(await this.folder.foldThrough(shard, head))) await this.recovery.recover(shard, epoch);
    } else if (head.backlogBytes > 0) {
      // Postgres got these entries by salvage, or from a writer that did not live to trim them.
      await this.engine.trimJournal(shard, head);
    }
    const salvaged = await this.salvageKept(shard, (entry) => entry.epoch < epoch);
    this.completeThroughMs.set(shard, head.nowMs);
    // Also covers a process that died between a change's commit and its fence.
    if (salvaged || head.fence !== revision) await this.fence.raise();
  }

  private async salvageKept(
    shard: string,
    isAtRisk: (entry: JournalEntry) => boolean,
  ): Promise<boolean> {
    const entries = new Set(this.engine.keptEntries(shard).filter(isAtRisk));
    await this.folder.salvage(shard, [...entries]);
    this.engine.forgetKept(shard, (entry) => entries.has(entry));
    return entries.size > 0;
  }

  private async sweep(): Promise<void> {
    const untilMs = performance.now() + 1000;
    await Promise.all(
      this.engine.shards.map(async (shard) => {
        while ((await this.engine.sweep(shard)) && performance.now() < untilMs);
      }),
    );
  }
}
