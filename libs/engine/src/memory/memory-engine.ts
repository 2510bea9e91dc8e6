import { pack } from 'msgpackr/pack';
import { wireBatchOf } from '../codecs/batch-codec';
import { entryOf, newSenderId, packHeader } from '../codecs/entry-codec';
import { numbersOf } from '../codecs/outcome-codec';
import type {
  Engine,
  EngineCaps,
  LedgerEngine,
  OnFill,
  Request,
  Result,
  ShardStatus,
} from '../engine';
import type { Adjustment, Change } from '../rules/change';
import {
  isAfter,
  isBinding,
  type Journal,
  type JournalEntry,
  type JournalPosition,
  recordsOf,
} from '../rules/journal';
import { isPostponed, type Operation, type Outcome } from '../rules/operation';
import { effectsOf } from '../rules/postings';
import { covers } from '../rules/terms';
import { Accounts } from './accounts';
import { Decider } from './decider';

export const MEMORY_SHARD = 'memory';

const PAGE_ENTRIES = 5000;
/** Looking over every balance is done no more often than this. */
const SWEEP_INTERVAL_MS = 10_000;

export interface MemoryOptions {
  caps: EngineCaps;
  nowMs(): number;
  journal: Journal;
  /** The shard that it stands in for during an outage. Its entries are then `degraded`. */
  inPlaceOf?: string;
  onFill?: OnFill;
}

/** One shard in this process's memory. It starts with nothing, and so needs restoring. */
export class MemoryEngine implements Engine, LedgerEngine {
  readonly shards: [string];
  readonly isShared = false;
  readonly connections = 0;
  readonly accounts: Accounts;
  private readonly sender = newSenderId();
  private decider: Decider;
  private entries: JournalEntry[] = [];
  private head = { epoch: 0, seq: 0, stamp: 0 };
  private trimmedSeq = 0;
  private backlogBytes = 0;
  private ready = false;
  private fence?: number;
  private sweptAtMs = 0;

  constructor(private readonly options: MemoryOptions) {
    this.shards = [options.inPlaceOf ?? MEMORY_SHARD];
    this.accounts = new Accounts(options.caps.maxBalances);
    this.decider = new Decider(options.caps);
  }

  shardOf(): string {
    return this.shards[0];
  }

  isAnswering(): boolean {
    return true;
  }

  async run(_shard: string, { operations, revision }: Request): Promise<Result> {
    const { caps, journal } = this.options;
    if (!this.ready) return { kind: 'unrestored' };
    if (revision() < this.fence!) return { kind: 'stale', fence: this.fence!, changes: [] };
    const writes = operations.map(({ action }) => action.verb !== 'read');
    if (writes.includes(true) && this.backlogBytes > caps.maxBacklogBytes) {
      return { kind: 'unavailable', reason: 'overloaded' };
    }

    const nowMs = this.options.nowMs();
    const isCurrent = operations.every(
      ({ key, tenant }) => covers(tenant.terms, nowMs) && (!key || covers(key.terms, nowMs)),
    );
    if (!isCurrent) return { kind: 'other-period' };

    const { decider } = this;
    decider.finished.seq = this.head.seq + Number(writes.includes(true));
    decider.fence = this.fence!;
    const outcomes = operations.map((operation) => decider.decide(operation, nowMs));
    this.accounts.endBatch({ ...this.head, seq: decider.finished.seq });
    if (outcomes.some(({ status }, index) => writes[index] && !isPostponed(status))) {
      const entry = this.append(operations, outcomes, nowMs);
      if (!isBinding(operations, outcomes)) journal.commitLater(entry);
      else if (!(await journal.commit([entry]))) return this.discard(entry, operations, outcomes);
    }
    return { kind: 'decided', outcomes };
  }

  async status(): Promise<ShardStatus> {
    const { ready, fence, head, trimmedSeq, backlogBytes } = this;
    const nowMs = this.options.nowMs();
    return { ...head, nowMs, ready, isKept: false, fence, trimmedSeq, backlogBytes };
  }

  async isReady(): Promise<boolean> {
    return this.ready;
  }

  async raiseFence(_shard: string, changes: Change[]): Promise<number> {
    for (const { revision, adjustments } of changes) {
      if (revision - 1 !== this.fence) continue;
      this.takeIn(adjustments);
      this.fence = revision;
    }
    return this.fence ?? -1;
  }

  async readJournal(_shard: string, after: JournalPosition): Promise<JournalEntry[]> {
    return this.entries.filter((entry) => isAfter(entry, after)).slice(0, PAGE_ENTRIES);
  }

  async trimJournal(_shard: string, through: JournalPosition): Promise<void> {
    this.entries = this.entries.filter((entry) => isAfter(entry, through));
    this.backlogBytes = this.entries.reduce((sum, { bytes }) => sum + bytes.length, 0);
    if (through.epoch === this.head.epoch) this.trimmedSeq = Math.max(this.trimmedSeq, through.seq);
  }

  async seal(_shard: string, epoch: number): Promise<void> {
    const { caps, onFill } = this.options;
    this.ready = false;
    this.fence = undefined;
    this.head = { epoch, seq: 0, stamp: 0 };
    this.trimmedSeq = 0;
    this.accounts.emptyTallies();
    this.decider = new Decider(caps, epoch, this.accounts, onFill);
  }

  async restore(_shard: string, _epoch: number, adjustments: Adjustment[]): Promise<void> {
    this.takeIn(adjustments);
  }

  async open(_shard: string, _epoch: number, fence: number, lookUpUntilMs = 0): Promise<void> {
    this.decider.finished.noteLacking(lookUpUntilMs, this.options.nowMs());
    this.fence = fence;
    this.ready = true;
  }

  async sweep(): Promise<void> {
    const nowMs = this.options.nowMs();
    const { holds, finished } = this.decider;
    holds.sweep(nowMs);
    finished.sweep(this.trimmedSeq, this.options.caps.maxRecords, nowMs);
    if (Math.abs(nowMs - this.sweptAtMs) >= SWEEP_INTERVAL_MS) {
      this.sweptAtMs = nowMs;
      this.accounts.dropResting(nowMs);
    }
  }

  async close(): Promise<void> {}

  private takeIn(adjustments: Adjustment[]): void {
    for (const adjustment of adjustments) this.decider.adjust(adjustment, this.options.nowMs());
    this.accounts.endBatch(this.head);
  }

  private append(operations: Operation[], outcomes: Outcome[], atMs: number): JournalEntry {
    const numbers: number[] = [];
    for (const outcome of outcomes) {
      for (let run: Outcome | undefined = outcome; run; run = run.rest) {
        // A repeat's readings are under the first call's terms, which the entry lacks.
        numbers.push(...numbersOf(run.status === 'repeated' ? { ...run, readings: [] } : run));
      }
    }
    const { epoch, stamp: previousStamp } = this.head;
    const seq = this.head.seq + 1;
    this.head = { epoch, seq, stamp: Math.max(Date.now() * 1000, previousStamp + 1) };
    const degraded = this.options.inPlaceOf !== undefined;
    const identity = { sender: this.sender, number: seq, ordinal: seq, degraded };
    const batch = wireBatchOf(operations);
    const header = packHeader({ ...this.head, ...identity, previousStamp, atMs, offset: 0 }, batch);
    const bytes = Buffer.concat([header, batch.operations, batch.notes, pack(numbers)]);
    const entry = entryOf(this.shards[0], bytes);
    this.entries.push(entry);
    this.backlogBytes += bytes.length;
    return entry;
  }

  /** A recovery sets right all that a void entry did, save its buckets. */
  private discard({ epoch }: JournalEntry, operations: Operation[], outcomes: Outcome[]): Result {
    for (const record of recordsOf(operations, outcomes)) {
      const undone = effectsOf({ ...record, undoId: 'void' });
      if (!record.undoId) this.takeIn(undone.filter(({ kind }) => kind === 'bucket'));
    }
    if (epoch === this.head.epoch) this.ready = false;
    return { kind: 'unrestored' };
  }
}
