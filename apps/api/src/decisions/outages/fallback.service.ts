import {
  Injectable,
  type OnApplicationBootstrap,
  type OnApplicationShutdown,
} from '@nestjs/common';
import { isPostponed } from '@weir/engine';
import { readChangesSince } from '../../catalog/changes/change-log';
import { Directory } from '../../catalog/directory/directory.service';
import { capsOf } from '../../platform/engine';
import { Jobs } from '../../platform/jobs/jobs';
import { SharedWaits } from '../../platform/jobs/shared-waits';
import { coalesced } from '../../platform/jobs/waiting';
import { Log } from '../../platform/log';
import { Metrics } from '../../platform/metrics';
import { Database } from '../../platform/postgres/database';
import { Settings } from '../../platform/settings';
import { Clock } from '../../platform/time/clock';
import { readTotals } from '../../sync/budget-totals';
import { Committer } from '../../sync/journal/committer';
import { Ledger } from '../../sync/ledger.service';
import type { Answer, Planned } from '../metering/call';
import { Outage } from './outage';

const SAVE_EVERY_MS = 500;

/** Decides from memory for tenants that allow it while Redis is away, and has that charged after. */
@Injectable()
export class Fallback implements OnApplicationBootstrap, OnApplicationShutdown {
  private readonly outages = new Map<string, Outage>();
  private readonly handBacks: SharedWaits;
  /** Outages that are over, until Postgres has all their decisions. */
  private readonly ended = new Set<Outage>();
  private deciding = 0;
  private readonly save = coalesced(() => this.saveJournals());

  constructor(
    private readonly database: Database,
    private readonly directory: Directory,
    private readonly ledger: Ledger,
    private readonly committer: Committer,
    private readonly clock: Clock,
    private readonly jobs: Jobs,
    private readonly settings: Settings,
    private readonly metrics: Metrics,
    private readonly log: Log,
  ) {
    this.handBacks = new SharedWaits(settings.env.WEIR_REDIS_TIMEOUT_MS);
  }

  onApplicationBootstrap(): void {
    this.jobs.repeat('Saving degraded decisions', SAVE_EVERY_MS, this.save);
  }

  async onApplicationShutdown(): Promise<void> {
    await this.save().catch((error: unknown) =>
      this.log.failed('Saving degraded decisions', error),
    );
  }

  /** Answers each call, from memory where that is allowed; or answers none, and gives false. */
  async decide(shard: string, planned: Planned[], answers: Answer[]): Promise<boolean> {
    const allowed = planned.filter(({ subject }) => subject.tenant.onOutage === 'local');
    // Embedded, only a full disk leads here, and these decisions could not be stored either.
    if (allowed.length > 0 && !this.settings.embedded) {
      const outage = this.outages.get(shard) ?? this.beginOutage(shard);
      const local = allowed.filter(({ operation }) => outage.canDecide(operation));
      this.deciding += 1;
      const outcomes = await outage.decide(local.map(({ operation }) => operation));
      this.deciding -= 1;
      if (outcomes === 'again') return false;
      outcomes?.forEach((outcome, position) => {
        const { index, subject, operation } = local[position]!;
        if (isPostponed(outcome.status)) return;
        answers[index] = { subject, operation, outcome, degraded: true };
      });
      this.metrics.degraded.inc(outcomes?.length ?? 0);
    }
    for (const { index } of planned) answers[index] ??= 'unavailable';
    return true;
  }

  isInUse(shard: string): boolean {
    return this.outages.has(shard);
  }

  /**
   * Charges what was decided from memory, so that a shard that is back decides knowing it. Only the
   * tenants concerned wait for that, and all their calls share one short wait.
   */
  async handBack(shard: string, planned: Planned[]): Promise<void> {
    const outage = this.outages.get(shard)!;
    const wait = this.handBacks.succeeds(shard, async () => {
      await this.save();
      await this.ledger.raiseFence();
      this.outages.delete(shard);
      this.ended.add(outage);
    });
    if (planned.some(({ subject }) => outage.tenantIds.has(subject.tenant.id))) await wait;
  }

  private beginOutage(shard: string): Outage {
    const nowMs = (): number => this.clock.nowMs();
    const outage = new Outage({
      shard,
      journal: this.committer,
      caps: capsOf(this.settings),
      nowMs,
      revision: this.directory.revision,
      readTotals: (budgets) => readTotals(this.database.pools.lookups, budgets, nowMs()),
      patienceMs: this.settings.env.WEIR_REDIS_TIMEOUT_MS,
    });
    this.outages.set(shard, outage);
    return outage;
  }

  private async saveJournals(): Promise<void> {
    const finished = this.deciding === 0 ? [...this.ended] : [];
    for (const outage of [...this.outages.values(), ...this.ended]) {
      await outage.drain((entries) => this.ledger.foldDegraded(outage.shard, entries));
    }
    for (const outage of finished) this.ended.delete(outage);
    await this.followChanges();
  }

  private async followChanges(): Promise<void> {
    const outages = [...this.outages.values()];
    if (outages.length === 0) return;
    const since = Math.min(...outages.map(({ revision }) => revision));
    const news = await readChangesSince(this.database.pools.lookups, since);
    for (const outage of outages) await outage.follow(news);
  }
}
