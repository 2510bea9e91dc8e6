import { Inject, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { DAY_MS } from '@weir/contracts';
import type { Engine } from '@weir/engine';
import { type ChangesSince, readChangesSince } from '../changes/change-log';
import { Chores } from '../platform/chores';
import { Clock } from '../platform/clock';
import { Database } from '../platform/database';
import { ENGINE } from '../platform/engine';
import { coalesced } from '../platform/waiting';
import { Recovery } from './recovery.service';

type ChangeReader = (since: number) => Promise<ChangesSince>;

/** Brings committed changes to the engine, which then refuses to decide by older limits. */
@Injectable()
export class Fence implements OnApplicationBootstrap {
  /** Rejects unless every shard has reached the revision that Postgres had at the call. */
  readonly raise = coalesced(() => this.raiseAll());

  constructor(
    @Inject(ENGINE) private readonly engine: Engine,
    private readonly database: Database,
    private readonly recovery: Recovery,
    private readonly clock: Clock,
    private readonly chores: Chores,
  ) {}

  onApplicationBootstrap(): void {
    // Whoever is further behind than this starts afresh instead of catching up.
    this.chores.repeat('Dropping old changes', DAY_MS / 24, () =>
      this.database.prisma.change.deleteMany({
        where: { createdAt: { lt: new Date(this.clock.nowMs() - DAY_MS) } },
      }),
    );
  }

  private async raiseAll(): Promise<void> {
    const reads = new Map<number, Promise<ChangesSince>>();
    const readOnce: ChangeReader = (since) => {
      if (!reads.has(since)) reads.set(since, readChangesSince(this.database.pools.ledger, since));
      return reads.get(since)!;
    };
    const results = await Promise.allSettled(
      this.engine.shards.map((shard) => this.raiseOne(shard, readOnce)),
    );
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }

  private async raiseOne(shard: string, readChanges: ChangeReader): Promise<void> {
    if (!this.engine.isAnswering(shard)) throw new Error('Redis is not answering');
    let status = await this.engine.status(shard);
    if (!status.ready) {
      await this.recovery.recover(shard);
      status = await this.engine.status(shard);
    }
    const { revision, changes } = await readChanges(status.fence ?? 0);
    if (!changes) return this.recovery.recover(shard, status.epoch);
    if (changes.length > 0 && (await this.engine.raiseFence(shard, changes)) < revision) {
      throw new Error('Redis lost its state during a change');
    }
  }
}
