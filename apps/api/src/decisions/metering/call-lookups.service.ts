import { Injectable } from '@nestjs/common';
import { idempotencyOf, type Lookup, NO_LOOKUP, type Operation } from '@weir/engine';
import { coalesced, succeedsWithin } from '../../platform/jobs/waiting';
import { Database } from '../../platform/postgres/database';
import { Settings } from '../../platform/settings';
import { lookUpCalls } from '../../sync/calls';
import { Committer } from '../../sync/journal/committer';

const PATIENCE_MS = 250;

type Found = (id: string) => Lookup;

function idOf({ action }: Operation): string {
  return idempotencyOf(action)?.id ?? ('hold' in action ? action.hold.id : '');
}

/** Asks the book of calls about keys and holds that the engine may have dropped, many at a time. */
@Injectable()
export class CallLookups {
  private readonly lines = new Map<string, { ids: string[]; ask(): Promise<Found> }>();

  constructor(
    private readonly database: Database,
    private readonly committer: Committer,
    private readonly settings: Settings,
  ) {}

  /**
   * With Postgres away, a key is taken for new, since the fold gives a repeat back. A hold then has
   * no answer.
   */
  async find(shard: string, operations: Operation[]): Promise<(Lookup | undefined)[]> {
    let found: Found | undefined;
    if (!this.committer.isAway) {
      const patienceMs = Math.max(PATIENCE_MS, this.settings.env.WEIR_REDIS_TIMEOUT_MS);
      const asking = this.ask(shard, operations.map(idOf)).then((answer) => (found = answer));
      await succeedsWithin(patienceMs, asking);
    }
    return operations.map(
      (operation) =>
        found?.(idOf(operation)) ?? (idempotencyOf(operation.action) ? NO_LOOKUP : undefined),
    );
  }

  private ask(shard: string, ids: string[]): Promise<Found> {
    let line = this.lines.get(shard);
    if (!line) {
      const waiting: string[] = [];
      const ask = coalesced(() =>
        lookUpCalls(this.database.pools.lookups, shard, waiting.splice(0)),
      );
      this.lines.set(shard, (line = { ids: waiting, ask }));
    }
    line.ids.push(...ids);
    return line.ask();
  }
}
