import type { Adjustment, BudgetTotal, HoldRecord } from '@weir/engine';
import { setTimeout as sleep } from 'node:timers/promises';
import { LOCK_REVISION, readChangesSince } from '../../catalog/changes/change-log';
import { coalesced } from '../../platform/jobs/waiting';
import { inTransaction } from '../../platform/postgres/transaction';
import { readTotals, readTotalsPage } from '../budget-totals';
import { readOpenHolds, readRecentCalls } from '../calls';
import type { JournalFolder } from '../fold/journal-folder';
import { sealEpoch } from '../journal/journal-table';
import type { Stores } from '../stores';
import { compactTotals } from '../total-compaction';
import { beginEpoch, type Claim, CLAIM_MS, claimShard, extendClaims } from './claim';
import { adoptTallies } from './lost-totals';

/** Older calls are looked up when they are repeated, as restoring them would delay every call. */
const RECENT_CALLS = 10_000;
const WAIT_FOR_OTHER_MS = 20;

/** Some shards' recovery, in which one that fails drops out and the others go on. */
class Round {
  readonly claims: Claim[] = [];
  readonly taken = new Set<string>();
  readonly failures = new Map<string, unknown>();

  get going(): Claim[] {
    return this.claims.filter(({ shard }) => !this.failures.has(shard));
  }

  async attempt(shard: string, work: () => Promise<unknown>): Promise<void> {
    await work().catch((error: unknown) => this.failures.set(shard, error));
  }

  async forEach(work: (claim: Claim) => Promise<unknown>): Promise<void> {
    for (const claim of this.going) await this.attempt(claim.shard, () => work(claim));
  }
}

/** Rebuilds shards that may have lost state, from Postgres, in bounded steps. */
export class Recovery {
  /** By shard: the epoch in which it is known to be broken, though it may look sound. */
  private wanted = new Map<string, number | undefined>();
  /** Shards share a round, so that the budgets are read once for all of them. */
  private readonly nextRound = coalesced(() => this.runRound());

  constructor(
    private readonly stores: Stores,
    private readonly folder: JournalFolder,
  ) {}

  /** Does nothing to a shard that is sound, unless it is still in `brokenEpoch`. */
  async recover(shard: string, brokenEpoch?: number): Promise<void> {
    await this.stores.journal.checkWritable?.();
    for (;;) {
      this.wanted.set(shard, brokenEpoch ?? this.wanted.get(shard));
      const { failures, taken } = await this.nextRound();
      if (failures.has(shard)) throw failures.get(shard);
      if (!taken.has(shard)) return;
      await sleep(WAIT_FOR_OTHER_MS);
    }
  }

  private async runRound(): Promise<Round> {
    const { stores, wanted } = this;
    this.wanted = new Map();
    const round = new Round();
    const extend = (ms: number): Promise<void> =>
      extendClaims(stores.pool, round.claims, ms).catch(() => {});
    const renewal = setInterval(() => void extend(CLAIM_MS), CLAIM_MS / 4);
    try {
      for (const [shard, brokenEpoch] of wanted) {
        await round.attempt(shard, async () => {
          const claim = await claimShard(stores, shard, brokenEpoch);
          if (claim === 'taken') round.taken.add(shard);
          else if (claim !== 'sound') round.claims.push(claim);
        });
      }
      await this.rebuild(round);
    } finally {
      clearInterval(renewal);
      await extend(0);
    }
    return round;
  }

  private async rebuild(round: Round): Promise<void> {
    const { events, nowMs } = this.stores;
    const startedAt = performance.now();
    await round.forEach((claim) => this.endEpoch(claim));
    if (round.going.length === 0) return;
    await this.foldOtherShards();
    const lookUpUntilMs = await this.restore(round);
    await round.forEach(async (claim) => {
      const { shard, lackingFromMs, previousEpoch } = claim;
      await this.open(claim, lookUpUntilMs);
      const durationMs = Math.round(performance.now() - startedAt);
      if (lackingFromMs !== undefined) events.wentBack(shard, lackingFromMs, nowMs());
      else if (previousEpoch > 0) events.recovered(shard, durationMs);
    });
  }

  /** A call that was answered is committed, or is with its process. Whatever else the engine has is void. */
  private async endEpoch(claim: Claim): Promise<void> {
    const { stores, folder } = this;
    const { shard, epoch } = claim;
    const isKept = claim.lackingFromMs !== undefined;
    if (isKept) await folder.rescue(shard, { epoch: 0, seq: 0 }, { epoch, seq: 0 }, true);
    await sealEpoch(stores.pool, shard, claim.previousEpoch);
    await folder.foldCommitted(shard);
    await beginEpoch(stores, claim);
    await stores.engine.trimJournal(shard, { epoch, seq: 0 });
    if (isKept) await adoptTallies(stores, shard);
  }

  /** A process that was killed before a change of Redis mode may have left entries of its shards. */
  private async foldOtherShards(): Promise<void> {
    const { rows } = await this.stores.pool.query<{ shard: string }>(
      'SELECT DISTINCT shard FROM journal WHERE shard <> ALL ($1)',
      [this.stores.engine.shards],
    );
    for (const { shard } of rows) await this.folder.foldCommitted(shard);
  }

  /** Restores budgets, open holds and recent calls. Answers until when the other calls are kept. */
  private async restore(round: Round): Promise<number> {
    const { engine, pool } = this.stores;
    const nowMs = this.stores.nowMs();
    const tenantIds = await this.tenantsOf(round.going);
    const restore = (page: Adjustment[]): Promise<void> =>
      round.forEach(({ shard, epoch }) => {
        const own = page.filter(({ tenantId }) => engine.shardOf(tenantId) === shard);
        return engine.restore(shard, epoch, own);
      });
    const restoreAll = async <Item extends Adjustment>(
      pageAfter: (last: Item | undefined) => Promise<Item[]>,
    ): Promise<void> => {
      let page = await pageAfter(undefined);
      while (page.length > 0 && round.going.length > 0) {
        [page] = await Promise.all([pageAfter(page.at(-1)), restore(page)]);
      }
    };

    await compactTotals(pool, nowMs);
    await restoreAll<BudgetTotal>((last) => readTotalsPage(pool, last, tenantIds, nowMs));
    await restoreAll<HoldRecord>((last) => readOpenHolds(pool, tenantIds, last));
    const recent = (await readRecentCalls(pool, tenantIds, RECENT_CALLS, nowMs)).reverse();
    await restore(recent);
    return recent.length === RECENT_CALLS ? recent[0]!.keepUntilMs : 0;
  }

  /** Null for all of them. */
  private async tenantsOf(claims: Claim[]): Promise<string[] | null> {
    const { engine, pool } = this.stores;
    if (claims.length === engine.shards.length) return null;
    const { rows } = await pool.query<{ id: string }>('SELECT id FROM tenants');
    const shards = claims.map(({ shard }) => shard);
    return rows.map(({ id }) => id).filter((id) => shards.includes(engine.shardOf(id)));
  }

  /** A page may or may not have had a change made meanwhile, so those budgets are read again. */
  private open({ shard, epoch, revision: since }: Claim, lookUpUntilMs: number): Promise<void> {
    const { engine, pool } = this.stores;
    return inTransaction(pool, async (client) => {
      await client.query(LOCK_REVISION);
      const { revision, changes } = await readChangesSince(client, since);
      if (!changes) throw new Error('Postgres went back in time during a recovery');
      const adjustments = changes
        .flatMap((change) => change.adjustments)
        .filter(({ tenantId }) => engine.shardOf(tenantId) === shard);
      const budgets = adjustments.filter((adjustment) => adjustment.kind === 'budget');
      const totals = await readTotals(client, budgets, this.stores.nowMs());
      const others = adjustments.filter(({ kind }) => kind !== 'budget');
      await engine.restore(shard, epoch, [...totals, ...others]);
      await engine.open(shard, epoch, revision, lookUpUntilMs);
    });
  }
}
