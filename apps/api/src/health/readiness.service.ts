import { Inject, Injectable } from '@nestjs/common';
import type { Engine } from '@weir/engine';
import { ENGINE } from '../platform/engine';
import { coalesced, succeedsWithin } from '../platform/jobs/waiting';
import { Database } from '../platform/postgres/database';
import { Committer } from '../sync/journal/committer';

const PROBE_TIMEOUT_MS = 1000;

@Injectable()
export class Readiness {
  /** Set at shutdown, so that a load balancer stops sending calls before the port closes. */
  draining = false;
  /** The stores that are not answering. Probes are shared, as anyone may ask. */
  readonly failingStores = coalesced(() => this.probe());

  constructor(
    @Inject(ENGINE) private readonly engine: Engine,
    private readonly database: Database,
    private readonly committer: Committer,
  ) {}

  private async probe(): Promise<string[]> {
    const trusted = this.engine.shards.map(async (shard) => {
      if (!(await this.engine.isReady(shard))) throw new Error('The shard needs restoring');
    });
    const [postgres, redis] = await Promise.all([
      succeedsWithin(PROBE_TIMEOUT_MS, this.database.checkWritable()),
      succeedsWithin(PROBE_TIMEOUT_MS, Promise.all(trusted)),
    ]);
    return Object.entries({ postgres: postgres && !this.committer.isAway, redis }).flatMap(
      ([store, works]) => (works ? [] : [store]),
    );
  }
}
