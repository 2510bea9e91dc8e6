import {
  type EngineCaps,
  type JournalEntry,
  MemoryEngine,
  type Operation,
  type Outcome,
} from '@weir/engine';
import { randomInt } from 'node:crypto';
import type { Pool } from 'pg';
import { readBudgets } from '../ledger/budget-totals.service';
import { LOCAL_SHARD } from '../ledger/fold';

/** This process's own balances for one outage of one shard. */
export class OutageSpell {
  private readonly engine: MemoryEngine;
  private readonly epoch = randomInt(1, 2 ** 48);
  private readonly opened: Promise<void>;
  private readonly seeded = new Map<string, Promise<void>>();
  private readonly holdIds = new Set<string>();

  constructor(
    caps: EngineCaps,
    nowMs: () => number,
    private readonly pool: Pool,
  ) {
    this.engine = new MemoryEngine(caps, nowMs);
    this.opened = this.engine
      .seal(LOCAL_SHARD, this.epoch)
      .then(() => this.engine.open(LOCAL_SHARD, this.epoch, 0));
  }

  /** A hold made in Redis must be closed there, or it would be charged in both places. */
  canDecide({ verb, details }: Operation): boolean {
    return (
      verb !== 'read' && (verb === 'reserve' || !details?.hold || this.holdIds.has(details.hold.id))
    );
  }

  /** Undefined if the spell's journal is full. */
  async decide(operations: Operation[]): Promise<Outcome[] | undefined> {
    await this.opened;
    await this.seed(
      operations.flatMap(({ tenant, key }) => (key ? [tenant.id, key.id] : [tenant.id])),
    );
    const result = await this.engine.run(LOCAL_SHARD, { operations, revision: () => 0 });
    if (result.kind !== 'decided') return undefined;
    operations.forEach(({ details }, index) => {
      if (details?.hold && result.outcomes[index]!.status === 'done')
        this.holdIds.add(details.hold.id);
    });
    return result.outcomes;
  }

  /** Hands the journal to `save` until none is left. */
  async drain(save: (entries: JournalEntry[]) => Promise<void>): Promise<void> {
    const { seq } = await this.engine.status();
    for (let last = 0; last < seq;) {
      const entries = await this.engine.readJournal(LOCAL_SHARD, { epoch: 0, seq: 0 });
      if (entries.length === 0) break;
      await save(entries);
      await this.engine.trimJournal(LOCAL_SHARD, entries.at(-1)!);
      last = entries.at(-1)!.seq;
    }
    await this.engine.sweep();
  }

  /** Budgets start from what Postgres knows of them, or unused if it too is away. */
  private async seed(ownerIds: string[]): Promise<void> {
    const unseen = [...new Set(ownerIds)].filter((id) => !this.seeded.has(id));
    if (unseen.length > 0) {
      const seeding = readBudgets(this.pool, 'owner_id', unseen, this.engine.nowMs()).then(
        (budgets) => this.engine.restore(LOCAL_SHARD, this.epoch, budgets),
        () => {},
      );
      for (const id of unseen) this.seeded.set(id, seeding);
    }
    await Promise.all(ownerIds.map((id) => this.seeded.get(id)));
  }
}
