import { factsOf, type JournalEntry, type JournalRecord, UnreadableEntry } from '@weir/engine';
import type { ClientBase } from 'pg';
import { TimeSlices } from '../platform/jobs/time-slices';
import type { Book } from './book';
import { BudgetsBook } from './budgets.book';
import { Cursor } from './cursor';
import { MissedEffects } from './missed-effects';
import type { Stores } from './stores';

/** The journal of decisions made from memory. Each outage is an epoch. */
export const LOCAL_SHARD = 'local';

const SHORTEST_SLICE_MS = 0.5;
const LONGEST_SLICE_MS = 8;
/** These bound a step's memory, and how long its transaction waits between statements. */
const MAX_RECORDS = 100_000;
const MAX_DURATION_MS = 2000;

/**
 * One step of taking a shard's journal into Postgres, each entry exactly once: their sums and the
 * cursor that marks them are written in one transaction, under the shard's lock.
 */
export class Fold {
  private readonly reports: Book[];
  private readonly budgets = new BudgetsBook();
  private readonly missed = new MissedEffects();
  private readonly cursors = new Map<number, Cursor>();
  private readonly slices = new TimeSlices(SHORTEST_SLICE_MS, LONGEST_SLICE_MS);
  private readonly endsAt = performance.now() + MAX_DURATION_MS;
  private recordCount = 0;

  private constructor(
    private readonly stores: Stores,
    private readonly client: ClientBase,
    private readonly shard: string,
    /** The shard's current epoch, as Postgres has it. */
    readonly epoch: number,
  ) {
    this.reports = stores.books.open();
  }

  static async begin(stores: Stores, client: ClientBase, shard: string): Promise<Fold> {
    const { rows } = await client.query<{ epoch: number }>(
      `INSERT INTO shards (name, epoch) VALUES ($1, 0)
       ON CONFLICT (name) DO UPDATE SET epoch = shards.epoch RETURNING epoch::float8`,
      [shard],
    );
    return new Fold(stores, client, shard, rows[0]!.epoch);
  }

  /** Never before it has taken something, so that every step makes progress. */
  get isFull(): boolean {
    const { recordCount } = this;
    return recordCount >= MAX_RECORDS || (recordCount > 0 && performance.now() > this.endsAt);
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
   * Skips an entry that Postgres has. One that `isMissed` is not in the engine's balances and never
   * will be by a recovery, so it is also sent there as a change; that needs LOCK_REVISION.
   */
  async add(entry: JournalEntry, isMissed: boolean = false): Promise<void> {
    const cursor = this.cursors.get(entry.epoch) ?? (await this.cursorOf(entry.epoch));
    if (cursor.has(entry.seq)) return;
    const records = await this.read(entry);
    cursor.add(entry.seq);
    this.recordCount += records.length;
    for (const record of records) {
      const facts = factsOf(record, this.shard === LOCAL_SHARD);
      if (!facts) continue;
      for (const book of this.reports) book.add(facts);
      if (isMissed) this.missed.add(record);
      else this.budgets.add(facts);
    }
    if (this.slices.isSpent()) await this.slices.next();
  }

  async write(): Promise<void> {
    const { client, shard } = this;
    const now = new Date(this.stores.nowMs());
    for (const book of [...this.reports, this.budgets]) await book.write(client);
    await this.missed.write(client, now);
    for (const [epoch, { seq, beyond }] of this.cursors) {
      await client.query(
        `INSERT INTO journal_cursors (shard, epoch, seq, beyond, updated_at)
         VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (shard, epoch) DO UPDATE SET seq = $3, beyond = $4, updated_at = $5`,
        [shard, epoch, seq, [...beyond], now],
      );
    }
  }

  /** A damaged entry is set aside whole, so that it holds up no other. */
  private async read(entry: JournalEntry): Promise<JournalRecord[]> {
    try {
      return entry.records();
    } catch (error) {
      if (!(error instanceof UnreadableEntry)) throw error;
      const { epoch, seq } = entry;
      // The message may quote the entry, and so hold anything.
      const reason = JSON.stringify(error.message);
      await this.client.query(
        'INSERT INTO unreadable_entries (shard, epoch, seq, fields, reason) VALUES ($1, $2, $3, $4, $5)',
        [this.shard, epoch, seq, error.fields, reason],
      );
      this.stores.events.unreadable(this.shard, `${epoch}-${seq}`, reason);
      return [];
    }
  }
}
