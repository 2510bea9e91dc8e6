import { Injectable } from '@nestjs/common';
import {
  balancesOf,
  idempotencyOf,
  type Lookup,
  NO_LOOKUP,
  type Operation,
  type TotalsLookup,
} from '@weir/engine';
import { coalesced, succeedsWithin } from '../../platform/jobs/waiting';
import { Database } from '../../platform/postgres/database';
import { Settings } from '../../platform/settings';
import { lookUpTotals } from '../../sync/budget-totals';
import { lookUpCalls } from '../../sync/calls';
import { Committer } from '../../sync/journal/committer';

const PATIENCE_MS = 250;

type Found = (id: string) => Lookup;

function idOf({ action }: Operation): string {
  return idempotencyOf(action)?.id ?? ('hold' in action ? action.hold.id : '');
}

/** Asks Postgres about keys, holds and budgets that the engine may not have kept, many at a time. */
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
    const found = await this.inTime(() => this.ask(shard, operations.map(idOf)));
    return operations.map(
      (operation) =>
        found?.(idOf(operation)) ?? (idempotencyOf(operation.action) ? NO_LOOKUP : undefined),
    );
  }

  /** What each operation's budgets have used. Undefined with Postgres away. */
  async findTotals(
    shard: string,
    operations: Operation[],
    nowMs: number,
  ): Promise<TotalsLookup[] | undefined> {
    const budgets = operations.map((operation) => balancesOf(operation, 'budget'));
    const { lookups } = this.database.pools;
    const found = await this.inTime(() => lookUpTotals(lookups, shard, budgets.flat(), nowMs));
    if (!found) return undefined;
    const byId = new Map(found.totals.map((total) => [total.balanceId, total]));
    return budgets.map((own) => ({
      ...found,
      totals: own.flatMap(({ balanceId }) => byId.get(balanceId) ?? []),
    }));
  }

  private async inTime<Answer>(ask: () => Promise<Answer>): Promise<Answer | undefined> {
    if (this.committer.isAway) return undefined;
    let answer: Answer | undefined;
    const patienceMs = Math.max(PATIENCE_MS, this.settings.env.WEIR_REDIS_TIMEOUT_MS);
    await succeedsWithin(
      patienceMs,
      ask().then((found) => (answer = found)),
    );
    return answer;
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
