import { Inject, Injectable } from '@nestjs/common';
import {
  balanceKeyOf,
  type BalanceReference,
  balancesOf,
  type Engine,
  idempotencyOf,
  type Lookup,
  NO_LOOKUP,
  type Operation,
  type TotalsLookup,
} from '@weir/engine';
import { ENGINE } from '../../platform/engine';
import { gathered, succeedsWithin } from '../../platform/jobs/waiting';
import { Database } from '../../platform/postgres/database';
import { Settings } from '../../platform/settings';
import { Clock } from '../../platform/time/clock';
import { lookUpTotals } from '../../sync/budget-totals';
import { lookUpCalls } from '../../sync/calls';
import { Committer } from '../../sync/journal/committer';

const PATIENCE_MS = 250;

function idOf({ action }: Operation): string {
  return idempotencyOf(action)?.id ?? ('hold' in action ? action.hold.id : '');
}

/** Asks Postgres about keys, holds and budgets that the engine may not have kept, many at a time. */
@Injectable()
export class CallLookups {
  private readonly askForCalls = gathered((shard, ids: string[]) =>
    lookUpCalls(this.database.pools.lookups, shard, ids),
  );
  /** A tenant with more balances than room holds one connection, however many calls it makes. */
  private readonly askForTotals = gathered(async (tenantId, budgets: BalanceReference[]) => {
    const shard = this.engine.shardOf(tenantId);
    const { lookups } = this.database.pools;
    const found = await lookUpTotals(lookups, shard, budgets, this.clock.nowMs());
    const byId = new Map(found.totals.map((total) => [balanceKeyOf(total), total]));
    return (own: BalanceReference[]): TotalsLookup => ({
      ...found,
      totals: own.flatMap((budget) => byId.get(balanceKeyOf(budget)) ?? []),
    });
  });

  constructor(
    private readonly database: Database,
    private readonly committer: Committer,
    private readonly settings: Settings,
    private readonly clock: Clock,
    @Inject(ENGINE) private readonly engine: Engine,
  ) {}

  /**
   * With Postgres away, a key is taken for new, since the fold gives a repeat back. A hold then has
   * no answer.
   */
  async find(shard: string, operations: Operation[]): Promise<(Lookup | undefined)[]> {
    const found = await this.inTime(() => this.askForCalls(shard, operations.map(idOf)));
    return operations.map(
      (operation) =>
        found?.(idOf(operation)) ?? (idempotencyOf(operation.action) ? NO_LOOKUP : undefined),
    );
  }

  /** What each operation's budgets have used. Undefined with Postgres away. */
  findTotals(operations: Operation[]): Promise<TotalsLookup[] | undefined> {
    return this.inTime(() =>
      Promise.all(
        operations.map(async (operation) => {
          const budgets = balancesOf(operation, 'budget');
          return (await this.askForTotals(operation.tenant.id, budgets))(budgets);
        }),
      ),
    );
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
}
