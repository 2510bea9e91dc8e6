import {
  CallBook,
  type CallFacts,
  callIdsOf,
  type CallRecord,
  factsOf,
  factsOfExpiry,
  type JournalRecord,
  recordsIn,
} from '@weir/engine';
import type { ClientBase } from 'pg';
import { TimeSlices } from '../../platform/jobs/time-slices';
import { reasonOf } from '../../platform/reason';
import type { Book } from '../book';
import { dueTenantsQuery, readCalls, readDueHolds, writeCalls } from '../calls';
import { applyErasures, beganAtMsOf, labelledOf, readLastErasureMs } from '../erasures';
import type { StoredEntry } from '../journal/journal-store';
import { SEAL_EPOCH } from '../journal/journal-table';
import type { Stores } from '../stores';
import { BudgetsBook } from './budgets.book';
import { Cursors } from './cursors';
import { MissedEffects } from './missed-effects';
import { WithdrawalsBook } from './withdrawals.book';

const SHORTEST_SLICE_MS = 0.5;
const LONGEST_SLICE_MS = 8;
/** These bound a step's memory, and how long its transaction waits between statements. */
const MAX_RECORDS = 100_000;
const MAX_DURATION_MS = 2000;
/** More would outlive a collection of young garbage, which then costs as much as the fold. */
const RECORDS_IN_HAND = 500;

type Opened = [StoredEntry, JournalRecord[]];

/** Takes a shard's lock, which is taken before the revision's, and answers its row. */
export const LOCK_SHARD = `
  INSERT INTO shards (name, epoch) VALUES ($1, 0)
  ON CONFLICT (name) DO UPDATE SET epoch = shards.epoch RETURNING epoch::float8`;

/**
 * One step of taking a shard's journal into the books, each entry and each call exactly once: their
 * sums, their calls and the cursors that mark them are written in one transaction.
 */
export class Fold {
  private readonly reports: Book[];
  private readonly budgets = new BudgetsBook();
  private readonly withdrawals = new WithdrawalsBook();
  private readonly missed = new MissedEffects();
  private readonly cursors: Cursors;
  /** By id: what was stored, with undefined for nothing; and what is to be. */
  private readonly storedCalls = new Map<string, CallRecord | undefined>();
  private readonly calls = new Map<string, CallRecord>();
  private readonly callBook = new CallBook(this.calls);
  private readonly missedCallIds = new Set<string>();
  private readonly slices = new TimeSlices(SHORTEST_SLICE_MS, LONGEST_SLICE_MS);
  private readonly endsAt = performance.now() + MAX_DURATION_MS;
  private recordCount = 0;
  private lastErasureMs?: number;
  /** Whether an entry had a value that was erased. */
  hasErased = false;

  private constructor(
    private readonly stores: Stores,
    private readonly client: ClientBase,
    private readonly shard: string,
    /** The shard's current epoch, as Postgres has it. */
    readonly epoch: number,
  ) {
    this.reports = stores.books.open();
    this.cursors = new Cursors(client, shard);
  }

  static async begin(stores: Stores, client: ClientBase, shard: string): Promise<Fold> {
    const { epoch } = (await client.query<{ epoch: number }>(LOCK_SHARD, [shard])).rows[0]!;
    const fold = new Fold(stores, client, shard, epoch);
    await fold.cursors.load([{ sender: shard, epoch }]);
    return fold;
  }

  /** Never before it has taken something, so that every step makes progress. */
  get isFull(): boolean {
    const { recordCount } = this;
    return recordCount >= MAX_RECORDS || (recordCount > 0 && performance.now() > this.endsAt);
  }

  /** Up to here, every entry of the current epoch is folded. */
  get seq(): number {
    return this.cursors.of(this.shard, this.epoch).seq;
  }

  /** Takes a page of entries, skipping those that Postgres has. */
  async add<Entry extends StoredEntry>(
    entries: Entry[],
    read: (entry: Entry) => JournalRecord[] = ({ bytes }) => recordsIn(bytes),
  ): Promise<void> {
    await this.cursors.load(entries);
    let opened: Opened[] = [];
    let recordCount = 0;
    for (const entry of entries) {
      if (!(await this.mark(entry))) continue;
      const records = await this.open(entry, read);
      opened.push([entry, records]);
      recordCount += records.length;
      if (recordCount >= RECORDS_IN_HAND) {
        await this.countAll(opened);
        [opened, recordCount] = [[], 0];
      }
      if (this.slices.isSpent()) await this.slices.next();
    }
    await this.countAll(opened);
  }

  /** Notes that every decision before a time is in, and counts the holds that had expired by then. */
  async completeThrough(nowMs: number): Promise<void> {
    const { client, shard } = this;
    await this.writeCalls();
    const { rows } = await client.query<{ tenantIds: string[] }>(
      `UPDATE shards SET complete_through = $2 WHERE name = $1
       RETURNING ARRAY(${dueTenantsQuery('$3')}) AS "tenantIds"`,
      [shard, new Date(nowMs), nowMs],
    );
    const tenantIds = rows[0]!.tenantIds.filter((id) => this.stores.engine.shardOf(id) === shard);
    if (tenantIds.length === 0) return;
    for (const hold of await readDueHolds(client, tenantIds, nowMs)) this.callBook.expire(hold);
  }

  async write(): Promise<void> {
    const { client } = this;
    for (const id of this.missedCallIds) this.missed.addCall(this.calls.get(id));
    for (const hold of this.callBook.expired) this.report(factsOfExpiry(hold));
    // First, as it takes the revision's lock.
    await this.missed.write(client, new Date(this.stores.nowMs()));
    for (const book of [...this.reports, this.budgets, this.withdrawals]) await book.write(client);
    await this.writeCalls();
    await this.cursors.write();
  }

  committed(): void {
    const { expired } = this.callBook;
    if (expired.length > 0) this.stores.events.expired(expired.length);
    for (const book of this.reports) book.committed?.();
  }

  /** False if the entry has been folded. Two that have one place show that Redis went back in time. */
  private async mark({
    sender,
    epoch,
    ordinal,
    seq,
    stamp,
    degraded,
  }: StoredEntry): Promise<boolean> {
    const { cursors, shard } = this;
    if (!cursors.of(sender, epoch).add(ordinal, stamp)) return false;
    if (!degraded && epoch === this.epoch && !cursors.of(shard, epoch).add(seq, stamp)) {
      await this.client.query(SEAL_EPOCH, [shard, epoch]);
    }
    return true;
  }

  /** A damaged entry is set aside whole, so that it holds up no other. */
  private async open<Entry extends StoredEntry>(
    entry: Entry,
    read: (entry: Entry) => JournalRecord[],
  ): Promise<JournalRecord[]> {
    try {
      return read(entry);
    } catch (error) {
      const { epoch, seq, sender, bytes } = entry;
      // The message may quote the entry, and so hold anything.
      const reason = JSON.stringify(reasonOf(error));
      await this.client.query(
        `INSERT INTO unreadable_entries (shard, epoch, seq, sender, fields, reason)
         VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
        [this.shard, epoch, seq, sender, [bytes], reason],
      );
      this.stores.events.unreadable(this.shard, `${epoch}-${seq}`, reason);
      return [];
    }
  }

  private async countAll(opened: Opened[]): Promise<void> {
    const all = opened.flatMap(([, records]) => records);
    await this.erase(all);
    await this.loadCalls(all.flatMap(callIdsOf));
    for (const [{ epoch, degraded }, records] of opened) {
      // No recovery will put these in the engine's balances, so a change must.
      const isMissed = degraded || epoch < this.epoch;
      for (const record of records) this.count(record, degraded, isMissed);
      this.recordCount += records.length;
      if (this.slices.isSpent()) await this.slices.next();
    }
  }

  private async erase(records: JournalRecord[]): Promise<void> {
    const lastMs = (this.lastErasureMs ??= await readLastErasureMs(this.client));
    const earlier = records.filter((record) => beganAtMsOf(record) <= lastMs);
    if (await applyErasures(this.client, earlier.map(labelledOf))) this.hasErased = true;
  }

  private count(record: JournalRecord, degraded: boolean, isMissed: boolean): void {
    const counts = this.callBook.admit(record);
    if (isMissed) for (const id of callIdsOf(record)) this.missedCallIds.add(id);
    const { action } = record.operation;
    const facts = factsOf(record, degraded);
    const isWithdrawal = action.verb === 'withdraw' && record.outcome.status === 'done';
    if (!facts && !isWithdrawal) return;
    if (counts && facts) this.report(facts);
    if (counts && isWithdrawal) this.withdrawals.conclude(action.grantId, record);
    if (isMissed) return counts ? this.missed.add(record) : undefined;
    // The engine has charged it, so one that does not count is given back.
    if (facts) this.budgets.add(facts);
    else this.withdrawals.post(record);
    if (!counts) this.missed.add({ ...record, undoId: record.undoId ? undefined : 'repeat' });
  }

  private report(facts: CallFacts): void {
    for (const book of this.reports) book.add(facts);
  }

  private async loadCalls(ids: string[]): Promise<void> {
    const unseen = ids.filter((id) => !this.storedCalls.has(id));
    if (unseen.length === 0) return;
    for (const id of unseen) this.storedCalls.set(id, undefined);
    const found = await readCalls(this.client, unseen);
    for (const call of found) {
      this.storedCalls.set(call.id, call);
      this.calls.set(call.id, call);
    }
    await this.loadCalls(found.flatMap((call) => (call.kind === 'key' && call.holdId) || []));
  }

  private async writeCalls(): Promise<void> {
    const changed = [...this.calls.values()].filter(
      (call) => call !== this.storedCalls.get(call.id),
    );
    await writeCalls(this.client, changed);
    for (const call of changed) this.storedCalls.set(call.id, call);
  }
}
