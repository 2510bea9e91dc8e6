import {
  type Adjustment,
  closureOf,
  effectsOf,
  type JournalEntry,
  type JournalRecord,
} from '@weir/engine';
import type { ClientBase } from 'pg';
import { appendChangeQuery } from '../changes/change-log';
import { TimeSlices } from '../platform/time-slices';
import { Cursor } from './cursor';
import { Deltas } from './deltas';
import { insertBudgets, insertUsage } from './insert-deltas';

/** The journal of decisions made from memory during an outage. Each spell is an epoch. */
export const LOCAL_SHARD = 'local';

const SHORTEST_SLICE_MS = 0.5;
const LONGEST_SLICE_MS = 8;
const MAX_PENDING_ROWS = 100_000;
const ADJUSTMENTS_PER_CHANGE = 1000;

/**
 * Takes a shard's journal entries into Postgres, each exactly once: their sums and the cursor that
 * marks them are written in one transaction, under the shard's lock.
 */
export class Fold {
  private deltas = new Deltas();
  private readonly cursors = new Map<number, Cursor>();
  private readonly missedEffects = new Map<string, Adjustment>();
  private readonly slices = new TimeSlices(SHORTEST_SLICE_MS, LONGEST_SLICE_MS);

  private constructor(
    private readonly client: ClientBase,
    private readonly shard: string,
    /** The shard's current epoch, as Postgres has it. */
    readonly epoch: number,
  ) {}

  static async begin(client: ClientBase, shard: string): Promise<Fold> {
    const { rows } = await client.query<{ epoch: number }>(
      `INSERT INTO shards (name, epoch) VALUES ($1, 0)
       ON CONFLICT (name) DO UPDATE SET epoch = shards.epoch RETURNING epoch::float8`,
      [shard],
    );
    return new Fold(client, shard, rows[0]!.epoch);
  }

  async cursorOf(epoch: number): Promise<Cursor> {
    const { rows } = await this.client.query<{ seq: number; beyond: number[] }>(
      'SELECT seq::float8, beyond::float8[] FROM journal_cursors WHERE shard = $1 AND epoch = $2',
      [this.shard, epoch],
    );
    const cursor = new Cursor(rows[0]?.seq, rows[0]?.beyond);
    this.cursors.set(epoch, cursor);
    return cursor;
  }

  /**
   * Skips the entries that Postgres has. One that `isMissed` is not in the engine's balances and
   * never will be by a recovery, so it is also sent there as a change; that needs LOCK_REVISION.
   */
  async add(
    entries: readonly JournalEntry[],
    isMissed?: (entry: JournalEntry) => boolean,
  ): Promise<void> {
    for (const entry of entries) {
      const cursor = this.cursors.get(entry.epoch) ?? (await this.cursorOf(entry.epoch));
      if (cursor.has(entry.seq)) continue;
      cursor.add(entry.seq);
      const missed = isMissed?.(entry) ?? false;
      for (const record of entry.records()) {
        this.deltas.addUsage(record);
        if (missed) this.addMissed(record);
        else this.deltas.addToBudgets(record);
      }

      if (this.deltas.usage.length > MAX_PENDING_ROWS) await this.writeDeltas();
      if (this.slices.isSpent()) await this.slices.next();
    }
  }

  async write(now: Date): Promise<void> {
    await this.writeDeltas();
    const missed = [...this.missedEffects.values()];
    while (missed.length > 0) {
      const adjustments = missed.splice(0, ADJUSTMENTS_PER_CHANGE);
      await this.client.query(appendChangeQuery({ touched: [], adjustments }, now));
    }
    for (const [epoch, { seq, beyond }] of this.cursors) {
      await this.client.query(
        `INSERT INTO journal_cursors (shard, epoch, seq, beyond, updated_at)
         VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (shard, epoch) DO UPDATE SET seq = $3, beyond = $4, updated_at = $5`,
        [this.shard, epoch, seq, [...beyond], now],
      );
    }
  }

  private async writeDeltas(): Promise<void> {
    await insertUsage(this.client, this.deltas, this.shard === LOCAL_SHARD);
    await insertBudgets(this.client, this.deltas);
    this.deltas = new Deltas();
  }

  private addMissed(record: JournalRecord): void {
    const closure = closureOf(record);
    if (closure) this.missedEffects.set(closure.hold.id, closure);
    for (const effect of effectsOf(record)) {
      const period = effect.kind === 'budget' ? effect.periodEndMs : '';
      const id = `${effect.ownerId} ${effect.balanceId} ${period}`;
      const sum = this.missedEffects.get(id);
      if (sum?.kind === 'budget' && effect.kind === 'budget') sum.used += effect.used;
      else if (sum?.kind === 'bucket' && effect.kind === 'bucket') sum.permits += effect.permits;
      else this.missedEffects.set(id, effect);
    }
  }
}
