import { Inject, Injectable } from '@nestjs/common';
import type { Engine, JournalPosition, ShardStatus } from '@weir/engine';
import type { ClientBase } from 'pg';
import { LOCK_REVISION, readChangesSince } from '../changes/change-log';
import { Clock } from '../platform/clock';
import { Database, inTransaction } from '../platform/database';
import { ENGINE } from '../platform/engine';
import { Log } from '../platform/log';
import { Metrics } from '../platform/metrics';
import { Settings } from '../platform/settings';
import { readBudgets } from './budget-totals.service';
import { Fold } from './fold';

/** Whether a shard's state continues from what Postgres has. */
export function isSound(status: ShardStatus, epoch: number, revision: number): boolean {
  return status.ready && status.epoch === epoch && status.fence! <= revision;
}

/** Rebuilds a shard that may have lost state, from what survived and from Postgres. */
@Injectable()
export class Recovery {
  private readonly running = new Map<string, Promise<void>>();

  constructor(
    @Inject(ENGINE) private readonly engine: Engine,
    private readonly database: Database,
    private readonly clock: Clock,
    private readonly log: Log,
    private readonly metrics: Metrics,
    private readonly settings: Settings,
  ) {}

  /** Does nothing to a shard that is sound, unless it is still in `brokenEpoch`. */
  recover(shard: string, brokenEpoch?: number): Promise<void> {
    let running = this.running.get(shard);
    if (!running) {
      running = this.run(shard, brokenEpoch).finally(() => this.running.delete(shard));
      this.running.set(shard, running);
    }
    return running;
  }

  private async run(shard: string, brokenEpoch?: number): Promise<void> {
    const startedAt = performance.now();
    const epochs = await inTransaction(this.database.pools.ledger, async (client) => {
      const { rows } = await client.query<{ revision: number }>(LOCK_REVISION);
      const { revision } = rows[0]!;
      const fold = await Fold.begin(client, shard);
      const status = await this.engine.status(shard);
      if (isSound(status, fold.epoch, revision) && status.epoch !== brokenEpoch) return undefined;

      // Buckets survive a recovery, so they take in the resets that they missed.
      if (status.fence !== undefined) {
        const { changes } = await readChangesSince(client, status.fence);
        if (changes) await this.engine.raiseFence(shard, changes);
      }
      // By the wall clock, so that an epoch whose recovery never committed is not used again.
      const epoch = Math.max(fold.epoch + 1, status.epoch + 1, Date.now());
      await this.engine.seal(shard, epoch);
      await this.foldSurvivors(shard, fold);
      await this.restoreBudgets(client, shard, epoch, status.nowMs);
      await client.query('UPDATE shards SET epoch = $2 WHERE name = $1', [shard, epoch]);
      // Shards of another Redis mode are out of date from here on, should it ever be used again.
      await client.query('UPDATE shards SET epoch = 0 WHERE name <> ALL($1)', [this.engine.shards]);
      await this.engine.open(shard, epoch, revision);
      return { previous: fold.epoch, epoch };
    });
    if (!epochs) return;

    await this.engine.trimJournal(shard, { epoch: epochs.epoch, seq: 0, offset: 0 });
    if (epochs.previous > 0 && !this.settings.embedded) {
      this.metrics.recoveries.inc();
      const durationMs = Math.round(performance.now() - startedAt);
      this.log.warn("Redis's state was in doubt, so budgets were restored", { shard, durationMs });
    }
  }

  private async foldSurvivors(shard: string, fold: Fold): Promise<void> {
    let last: JournalPosition | undefined = { epoch: 0, seq: 0 };
    while (last) {
      const entries = await this.engine.readJournal(shard, last);
      await fold.add(entries);
      last = entries.at(-1);
    }
    await fold.add([...this.engine.keptEntries(shard)]);
    await fold.write(this.clock.now());
  }

  private async restoreBudgets(
    client: ClientBase,
    shard: string,
    epoch: number,
    nowMs: number,
  ): Promise<void> {
    const { rows } = await client.query<{ id: string }>('SELECT id FROM tenants');
    const tenantIds = rows.map(({ id }) => id).filter((id) => this.engine.shardOf(id) === shard);
    await this.engine.restore(
      shard,
      epoch,
      await readBudgets(client, 'tenant_id', tenantIds, nowMs),
    );
  }
}
