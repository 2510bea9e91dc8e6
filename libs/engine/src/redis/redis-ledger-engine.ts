import { addressed } from '../codecs/addressed';
import type { EngineCaps, LedgerEngine, StoredTally } from '../engine';
import { addressOf } from '../rules/balance-id';
import type { Adjustment, BalanceReference, BudgetTotal, Change } from '../rules/change';
import type { JournalEntry, JournalPosition } from '../rules/journal';
import { type RedisOptions, RedisShards } from './redis-shards';
import { type StreamEntry, streamedEntries } from './streamed-entries';

const PAGE_ENTRIES = 50;
/** These keep each script call to a few milliseconds. */
const ADJUSTMENTS_PER_CALL = 1000;
const ACCOUNTS_PER_CALL = 500;
/** An owner's balances rest for days before they go, so a slow look over them is enough. */
const OWNERS_PER_SWEEP = 300;
/** Every detached account is looked at in about this many sweeps, if their time allows. */
const SWEEPS_PER_ROUND = 60;
/** A sweep's time for records, and again for accounts. */
const SWEEP_BUDGET_MS = 500;
/** A look over accounts that has freed no room by then can wait. */
const FRUITLESS_BUDGET_MS = 50;

type TallyPage = [
  cursor: Buffer,
  ...rows: [Buffer, Buffer, number, number, number, number, number][],
];

/** Redis as the ledger uses it, on a connection of its own so that no decision waits behind it. */
export class RedisLedgerEngine extends RedisShards implements LedgerEngine {
  readonly isShared = true;
  /** By shard: the steps of its recovery since the seal. */
  private readonly steps = new Map<string, number>();

  constructor(
    options: RedisOptions,
    private readonly caps: Pick<EngineCaps, 'maxRecords' | 'maxBalances'>,
  ) {
    super(options);
  }

  async raiseFence(shard: string, changes: Change[]): Promise<number> {
    const waiting = changes.map(({ revision, touched, adjustments }) => ({
      revision,
      touched: JSON.stringify(touched),
      adjustments: adjustments
        .filter(({ tenantId }) => this.shardOf(tenantId) === shard)
        .map(addressed),
    }));
    let fence: number;
    do {
      let size = 0;
      const cut = waiting.findIndex(
        ({ adjustments }) => (size += adjustments.length + 1) > ADJUSTMENTS_PER_CALL,
      );
      const part = waiting.splice(0, cut < 0 ? waiting.length : cut + 1);
      fence = await this.scriptsOf(shard).run<number>('fence', JSON.stringify(part));
    } while (waiting.length > 0);
    return fence;
  }

  async readJournal(shard: string, after: JournalPosition): Promise<JournalEntry[]> {
    const range = [this.scriptsOf(shard).journalKey, `(${after.epoch}-${after.seq}`, '+'] as const;
    const page = await this.client.xrangeBuffer(...range, 'COUNT', PAGE_ENTRIES);
    return streamedEntries(shard, page as StreamEntry[]);
  }

  async trimJournal(shard: string, { epoch, seq }: JournalPosition): Promise<void> {
    await this.scriptsOf(shard).run('trim', epoch, seq);
  }

  async seal(shard: string, epoch: number, keepsState: boolean = false): Promise<void> {
    await this.recoveryStep(shard, 'seal', epoch, {
      keepsState,
      maxBalances: this.caps.maxBalances,
    });
    this.steps.set(shard, 0);
  }

  async restore(shard: string, epoch: number, adjustments: Adjustment[]): Promise<void> {
    for (let first = 0; first < adjustments.length; first += ADJUSTMENTS_PER_CALL) {
      const part = adjustments.slice(first, first + ADJUSTMENTS_PER_CALL).map(addressed);
      await this.recoveryStep(shard, 'restore', epoch, part);
    }
  }

  open(shard: string, epoch: number, fence: number, lookUpUntilMs: number = 0): Promise<void> {
    return this.recoveryStep(shard, 'open', epoch, { fence, lookUpUntilMs });
  }

  async *tallies(shard: string): AsyncGenerator<StoredTally[]> {
    for (const kind of ['owners', 'detached']) {
      let cursor = '0';
      do {
        const [next, ...rows] = await this.scriptsOf(shard).run<TallyPage>('tallies', kind, cursor);
        cursor = String(next);
        yield rows.map(([accountId, balanceId, periodEndMs, used, granted, rolled, restartMs]) => {
          const address = { accountId: String(accountId), balanceId: String(balanceId) };
          return { ...address, periodEndMs, used, granted, rolled, restartMs };
        });
      } while (cursor !== '0');
    }
  }

  repair(
    tenantId: string,
    fence: number,
    balances: BalanceReference[],
    totals: BudgetTotal[],
  ): Promise<number> {
    const accountIds = balances.map(
      ({ ownerId, balanceId }) => addressOf(tenantId, ownerId, balanceId).accountId,
    );
    const lists = [accountIds, totals.map(addressed)].map((list) => JSON.stringify(list));
    return this.scriptsOf(this.shardOf(tenantId)).run<number>('repair', fence, ...lists, tenantId);
  }

  async sweep(shard: string): Promise<void> {
    const scripts = this.scriptsOf(shard);
    const room = Math.ceil(this.caps.maxRecords / this.shards.length);
    const untilMs = performance.now() + SWEEP_BUDGET_MS;
    let hasMore: number;
    let detached: number;
    do [hasMore, detached] = await scripts.run<[number, number]>('sweepRecords', room);
    while (hasMore && performance.now() < untilMs);

    await scripts.run('sweepAccounts', 'owners', OWNERS_PER_SWEEP);
    const startMs = performance.now();
    let dropped = 0;
    for (let looked = 0; looked < detached / SWEEPS_PER_ROUND; looked += ACCOUNTS_PER_CALL) {
      dropped += await scripts.run<number>('sweepAccounts', 'detached', ACCOUNTS_PER_CALL);
      const budgetMs = dropped > 0 ? SWEEP_BUDGET_MS : FRUITLESS_BUDGET_MS;
      if (performance.now() - startMs > budgetMs) return;
    }
  }

  private async recoveryStep(
    shard: string,
    step: 'seal' | 'restore' | 'open',
    epoch: number,
    given: object,
  ): Promise<void> {
    const steps = this.steps.get(shard) ?? 0;
    await this.scriptsOf(shard).run('recover', step, epoch, steps, JSON.stringify(given));
    this.steps.set(shard, steps + 1);
  }
}
