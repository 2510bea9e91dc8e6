import { setTimeout as sleep } from 'node:timers/promises';
import { type WireBatch, wireBatchOf } from '../codecs/batch-codec';
import { entryOf, newSenderId, undosOfEntry } from '../codecs/entry-codec';
import { OutcomeReader, repeatOf, unpack } from '../codecs/outcome-codec';
import type { EngineCaps, OnFill } from '../engine';
import { NEVER_MS } from '../rules/calendar';
import type { Journal, JournalEntry } from '../rules/journal';
import type { Operation, Outcome } from '../rules/operation';
import type { StoreClock } from '../rules/store-clock';
import type { ShardScripts } from './scripts';
import { type StreamEntry, streamedEntries } from './streamed-entries';

/** As decide.lua answers. `entries` are those that its answers rest on, with its own last. */
export type Reply =
  | { kind: 'decided'; outcomes: Outcome[]; entries: JournalEntry[] }
  | { kind: 'stale'; fence: number; touched: (Buffer | null)[] }
  | { kind: 'late' | 'other-period' | 'unrestored' | 'backlog' | 'in-doubt' };

type RawReply = [kind: Buffer, atMs: number, ...rest: unknown[]];
/** The first outcome of an operation that was a repeat; `reference` counts from 1. */
type Repeat = [
  reference: number,
  atMs: number,
  memo: Buffer,
  outcome: Buffer,
  reservationId?: Buffer,
];
type Decided = [
  epoch: number,
  header: Buffer,
  outcomes: Buffer,
  repeats: Repeat[],
  earlierEntries: StreamEntry[],
  fullest: [holds: number, balances: number],
];

interface NumberedBatch {
  number: number;
  revision: number;
  caps: EngineCaps;
  operations: Operation[];
  wire: WireBatch;
  /** Set once a try has failed that Redis may have carried out. */
  mayHaveRun?: true;
}

export interface SenderOptions {
  caps: EngineCaps;
  clock: StoreClock;
  journal: Journal;
  /** Told why Redis is not answering, and undefined when it answers again. */
  onTrouble(error: unknown): void;
  onFill?: OnFill;
}

const NO_BATCH = { epoch: 0, number: 0, ordinal: 0, atMs: 0 };
/** A sender that has written no entry for this long takes a new id, as Postgres drops idle cursors. */
const MAX_IDLE_MS = 7 * 86_400_000;
const TENANT_CAPS = ['holds', 'balances'] as const;
/** Failures that leave no doubt that the script did not run. */
const NOT_RUN = /enableOfflineQueue|^(LOADING|OOM|READONLY|BUSY|MASTERDOWN|CLUSTERDOWN|TRYAGAIN) /;
const RESEND_PAUSE_MS = 10;
const RECALL_PAUSE_MS = 25;
/** The share of the time allowed that is left for a reply to come back in. */
const REPLY_SHARE = 0.2;

function outcomesOf(
  operations: Operation[],
  bytes: Buffer,
  atMs: number,
  repeats: Repeat[],
): Outcome[] {
  const reader = new OutcomeReader(unpack(bytes), atMs);
  const outcomes = operations.map((operation) => reader.of(operation));
  for (const [reference, firstAtMs, memo, outcome, reservationId] of repeats) {
    outcomes[reference - 1] = repeatOf({
      atMs: firstAtMs,
      memo: memo.toString(),
      outcome: unpack(outcome),
      reservationId: reservationId?.toString(),
    });
  }
  return outcomes;
}

/**
 * One process's numbered batches to one shard, one at a time. Redis remembers the last with its
 * reply, so sending a batch again is always safe.
 */
export class BatchSender {
  /** Pending while a batch is unanswered; nothing more is sent until its fate is known. */
  inDoubtBatch?: Promise<boolean>;
  private id = newSenderId();
  /** The last batch that was decided. A Redis that lacks it has gone back in time. */
  private previous = NO_BATCH;
  private lastNumber = 0;
  /** When its id was last new, or last named an entry. */
  private activeAtMs = Date.now();
  private closed = false;

  constructor(
    private readonly scripts: ShardScripts,
    private readonly options: SenderOptions,
    private readonly connections: () => number,
  ) {}

  /** Undefined if there is no reply in time. The batch is then rolled back if it was decided. */
  async send(
    operations: Operation[],
    revision: number,
    timeoutMs: number,
  ): Promise<Reply | undefined> {
    if (Date.now() - this.activeAtMs > MAX_IDLE_MS) this.takeNewId();
    const batch = this.numbered(operations, revision, this.options.caps);
    const deadlineMs = this.options.clock.nowMs() + Math.ceil(timeoutMs * (1 - REPLY_SHARE));
    const connections = this.connections();
    const raw = await this.replyWithin(timeoutMs, async () => {
      const isForOther = this.connections() !== connections && !batch.mayHaveRun;
      return isForOther ? 'reconnected' : this.post(batch, deadlineMs);
    });
    // What is reached anew may be behind Postgres, so the two are compared before it decides.
    if (raw === 'reconnected') return { kind: 'unrestored' };
    const reply = raw && this.accept(raw, batch);
    if (reply && reply.kind !== 'in-doubt') return reply;
    this.inDoubtBatch = this.rollBack(batch).finally(() => (this.inDoubtBatch = undefined));
    await this.options.journal.abandon(
      { sender: this.id, number: batch.number },
      this.inDoubtBatch,
    );
    return undefined;
  }

  close(): void {
    this.closed = true;
  }

  private takeNewId(): void {
    [this.id, this.previous, this.activeAtMs] = [newSenderId(), NO_BATCH, Date.now()];
  }

  private numbered(operations: Operation[], revision: number, caps: EngineCaps): NumberedBatch {
    return { number: ++this.lastNumber, revision, caps, operations, wire: wireBatchOf(operations) };
  }

  private post(batch: NumberedBatch, deadlineMs: number): Promise<RawReply> {
    const { number, revision, caps, mayHaveRun } = batch;
    const { journals, rules, operations, notes } = batch.wire;
    const { id: sender, previous } = this;
    const envelope = { sender, number, deadlineMs, revision, journals, caps, previous, mayHaveRun };
    return this.scripts
      .run<RawReply>('decide', JSON.stringify(envelope), rules, operations, notes)
      .catch((error: Error) => {
        if (journals && !NOT_RUN.test(error.message)) batch.mayHaveRun = true;
        throw error;
      });
  }

  private replyWithin(
    timeoutMs: number,
    post: () => Promise<RawReply | 'reconnected'>,
  ): Promise<RawReply | 'reconnected' | undefined> {
    const { clock, onTrouble } = this.options;
    const sentAt = performance.now();
    return new Promise((resolve) => {
      let waiting = true;
      let trouble: unknown;
      const finish = (reply?: RawReply | 'reconnected'): void => {
        if (!waiting) return;
        waiting = false;
        clearTimeout(timer);
        if (Array.isArray(reply)) clock.observe(reply[1], sentAt);
        else if (!reply) onTrouble(trouble ?? new Error(`No reply in ${Math.round(timeoutMs)} ms`));
        resolve(reply);
      };
      const attempt = (): void => {
        if (!waiting) return;
        post().then(finish, (error: unknown) => {
          trouble = error;
          setTimeout(attempt, RESEND_PAUSE_MS);
        });
      };
      // If this process was the slow one, the reply is waiting: let the event loop read it first.
      const timer = setTimeout(() => setImmediate(finish), timeoutMs);
      attempt();
    });
  }

  private accept([label, atMs, ...rest]: RawReply, batch: NumberedBatch): Reply {
    const kind = label.toString() as Reply['kind'];
    if (kind === 'stale') {
      const [fence, ...touched] = rest as [number, ...(Buffer | null)[]];
      return { kind, fence, touched };
    }
    if (kind !== 'decided') return { kind };
    const [epoch, header, outcomes, repeats, earlierEntries, fullest] = rest as Decided;
    const { shard } = this.scripts;
    const { number, operations, wire } = batch;
    const entries = streamedEntries(shard, earlierEntries);
    let ordinal = epoch === this.previous.epoch ? this.previous.ordinal : 0;
    if (header.length > 0) {
      entries.push(entryOf(shard, Buffer.concat([header, wire.operations, wire.notes, outcomes])));
      ordinal += 1;
      this.activeAtMs = Date.now();
    }
    this.previous = { epoch, number, ordinal, atMs };
    TENANT_CAPS.forEach((cap, index) => {
      if (fullest[index]! > 0) this.options.onFill?.(cap, fullest[index]!);
    });
    return { kind, entries, outcomes: outcomesOf(operations, outcomes, atMs, repeats) };
  }

  /** Undefined only if the sender is closed first. */
  private async retryUntilAnswered(
    batch: NumberedBatch,
    deadlineMs: number,
  ): Promise<Reply | undefined> {
    while (!this.closed) {
      const raw = await this.post(batch, deadlineMs).catch(() => undefined);
      if (raw) return this.accept(raw, batch);
      await sleep(RECALL_PAUSE_MS);
    }
    return undefined;
  }

  /** False if there is no entry here, though Redis may have had one and lost it. */
  private async rollBack(batch: NumberedBatch): Promise<boolean> {
    // Past its deadline, a batch gets its first reply or is barred for good.
    const reply = await this.retryUntilAnswered(batch, 0);
    const entry = reply?.kind === 'decided' && reply.entries.at(-1);
    // One that is void was never counted, and a recovery wipes out what it did.
    if (entry && (await this.options.journal.commit(reply.entries))) {
      await this.undo(undosOfEntry(entry));
    }
    if (reply?.kind !== 'decided' && batch.wire.journals) {
      // Postgres may have an entry that Redis has lost, and would take this sender's next for it.
      this.takeNewId();
    }
    if (reply) this.options.onTrouble(undefined);
    return Boolean(entry) && !this.closed;
  }

  private async undo(undos: Operation[]): Promise<void> {
    const uncapped = { ...this.options.caps, maxBacklogBytes: Number.MAX_SAFE_INTEGER };
    while (undos.length > 0 && !this.closed) {
      const batch = this.numbered(undos, Number.MAX_SAFE_INTEGER, uncapped);
      const reply = await this.retryUntilAnswered(batch, NEVER_MS);
      if (reply?.kind === 'decided' && (await this.options.journal.commit(reply.entries))) return;
      await sleep(RECALL_PAUSE_MS);
    }
  }
}
