import type { BudgetTotal } from '@weir/engine';
import { setTimeout as sleep } from 'node:timers/promises';
import { LOCK_REVISION, readChangesSince } from '../catalog/changes/change-log';
import { coalesced } from '../platform/jobs/waiting';
import { inTransaction } from '../platform/postgres/transaction';
import { compactTotals, readTotals, readTotalsPage } from './budget-totals';
import type { JournalFolder } from './journal-folder';
import { beginEpoch, type Claim, CLAIM_MS, claimShard, extendClaims } from './recovery-claim';
import type { Stores } from './stores';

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

/** Rebuilds shards that may have lost state, from what survived and from Postgres, in bounded steps. */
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
    const startedAt = performance.now();
    await round.forEach(async (claim) => {
      await this.folder.foldSurvivors(claim.shard, claim.epoch);
      await this.folder.replayCopies(claim.shard, claim.epoch);
      await beginEpoch(this.stores, claim);
    });
    if (round.going.length > 0) await this.restoreBudgets(round);
    await round.forEach(async (claim) => {
      await this.open(claim);
      const durationMs = Math.round(performance.now() - startedAt);
      if (claim.previousEpoch > 0) this.stores.events.recovered(claim.shard, durationMs);
    });
  }

  private async restoreBudgets(round: Round): Promise<void> {
    const { engine, pool } = this.stores;
    const nowMs = this.stores.nowMs();
    const tenantIds = await this.tenantsOf(round.going);
    await compactTotals(pool, nowMs);

    const restore = (page: BudgetTotal[]): Promise<void> =>
      round.forEach(({ shard, epoch }) => {
        const totals = page.filter(({ tenantId }) => engine.shardOf(tenantId) === shard);
        return engine.restore(shard, epoch, totals);
      });
    let page = await readTotalsPage(pool, undefined, tenantIds, nowMs);
    while (page.length > 0 && round.going.length > 0) {
      [page] = await Promise.all([
        readTotalsPage(pool, page.at(-1), tenantIds, nowMs),
        restore(page),
      ]);
    }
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
  private open({ shard, epoch, revision: since }: Claim): Promise<void> {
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
      await engine.open(shard, epoch, revision);
    });
  }
}
