import {
  type Adjustment,
  balancesOf,
  type BudgetAdjustment,
  type EngineCaps,
  idempotencyOf,
  type Journal,
  type JournalEntry,
  MemoryEngine,
  NO_LOOKUP,
  type Operation,
  type Outcome,
} from '@weir/engine';
import { randomInt } from 'node:crypto';
import type { ChangesSince } from '../../catalog/changes/change-log';
import { type BudgetSource, OutageBudgets } from './outage-budgets';

export interface OutageOptions extends BudgetSource {
  shard: string;
  caps: EngineCaps;
  nowMs(): number;
  journal: Journal;
  /** Later changes are followed. */
  revision: number;
}

/** A grant or a reset, as opposed to a charge. */
const correctsBudget = (adjustment: Adjustment): adjustment is BudgetAdjustment =>
  adjustment.kind === 'budget' && (adjustment.granted !== 0 || adjustment.used < 0);
/** What replays a call has a bucket to start from. */
const resetsBucket = (adjustment: Adjustment): boolean =>
  adjustment.kind === 'bucket' && !adjustment.initial;

/** This process's own balances for one outage of one shard. */
export class Outage {
  readonly shard: string;
  /** Those for whom something was decided here. */
  readonly tenantIds = new Set<string>();
  /** Up to which changes have been followed. */
  revision: number;
  private readonly engine: MemoryEngine;
  private readonly epoch = randomInt(1, 2 ** 48);
  private readonly opened: Promise<void>;
  private readonly budgets: OutageBudgets;
  /** An entry could not be committed, so the journal here has calls that were never answered. */
  private isBroken = false;
  private readonly holdIds = new Set<string>();

  constructor(options: OutageOptions) {
    this.shard = options.shard;
    this.revision = options.revision;
    this.budgets = new OutageBudgets(options, (additions) => this.adjust(additions));
    this.engine = new MemoryEngine({ ...options, inPlaceOf: options.shard });
    this.opened = this.engine
      .seal(this.shard, this.epoch)
      .then(() => this.engine.open(this.shard, this.epoch, 0));
  }

  /** A hold made in Redis must be closed there, or it would be charged in both places. */
  canDecide({ action }: Operation): boolean {
    if (action.verb === 'read' || action.verb === 'withdraw') return false;
    return action.verb === 'reserve' || !('hold' in action) || this.holdIds.has(action.hold.id);
  }

  /** 'again' if a period has ended since the operations were resolved; undefined if the journal is full. */
  async decide(operations: Operation[]): Promise<Outcome[] | 'again' | undefined> {
    await this.opened;
    await this.budgets.seed(operations.flatMap((operation) => balancesOf(operation, 'budget')));
    for (const operation of operations) {
      if (idempotencyOf(operation.action)) operation.lookup = NO_LOOKUP;
    }
    const result = await this.engine.run(this.shard, { operations, revision: () => 0 });
    this.isBroken ||= result.kind === 'unrestored';
    if (result.kind !== 'decided') return result.kind === 'other-period' ? 'again' : undefined;
    operations.forEach(({ action, tenant }, index) => {
      this.tenantIds.add(tenant.id);
      if (action.verb === 'reserve' && result.outcomes[index]!.status === 'done') {
        this.holdIds.add(action.hold.id);
      }
    });
    return result.outcomes;
  }

  /** Hands the journal to `save` until none is left. */
  async drain(save: (entries: JournalEntry[]) => Promise<void>): Promise<void> {
    const { seq } = await this.engine.status();
    for (let last = 0; last < seq && !this.isBroken;) {
      const entries = await this.engine.readJournal(this.shard, { epoch: 0, seq: 0 });
      if (entries.length === 0) break;
      await save(entries);
      this.budgets.noteSaved(entries);
      await this.engine.trimJournal(this.shard, entries.at(-1)!);
      last = entries.at(-1)!.seq;
    }
    await this.engine.sweep();
  }

  /** Takes in grants and resets. Call it only after a drain has succeeded, and before the next. */
  async follow({ revision, changes }: ChangesSince): Promise<void> {
    const adjustments = changes
      ?.filter((change) => change.revision > this.revision)
      .flatMap((change) => change.adjustments);
    await this.budgets.refresh(adjustments?.filter(correctsBudget));
    await this.adjust(adjustments?.filter(resetsBucket) ?? []);
    this.revision = revision;
  }

  private adjust(adjustments: Adjustment[]): Promise<void> {
    return this.engine.restore(this.shard, this.epoch, adjustments);
  }
}
