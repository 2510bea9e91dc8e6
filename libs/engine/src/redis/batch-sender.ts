import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { EngineCaps, EntryCopy, OnEviction, OnFill } from '../engine';
import { NEVER_MS } from '../rules/calendar';
import { recordsOf } from '../rules/journal';
import type { Operation, Outcome } from '../rules/operation';
import { undoOf } from '../rules/postings';
import type { StoreClock } from '../rules/store-clock';
import { type WireBatch, wireBatchOf } from './batch-codec';
import { fieldsOf } from './journal-codec';
import { outcomesOf, type Repeat } from './outcome-codec';
import type { ShardScripts } from './scripts';

/** As decide.lua answers. */
export type Reply =
  | { kind: 'decided'; outcomes(): Outcome[] }
  | { kind: 'stale'; fence: number; touched: (Buffer | null)[] }
  | { kind: 'late' | 'other-period' | 'unrestored' | 'backlog' };

type RawReply = [kind: Buffer, atMs: number, ...rest: unknown[]];
type Decided = [
  epoch: number,
  seq: number,
  header: Buffer,
  outcomes: Buffer,
  repeats: Repeat[],
  evictedAgeMs: number,
  fullest: [holds: number, records: number, balances: number],
];

interface NumberedBatch {
  number: number;
  revision: number;
  caps: EngineCaps;
  operations: Operation[];
  wire: WireBatch;
}

export interface SenderOptions {
  caps: EngineCaps;
  clock: StoreClock;
  /** Told why Redis is not answering, and undefined when it answers again. */
  onTrouble(error: unknown): void;
  onEviction?: OnEviction;
  onFill?: OnFill;
}

const TENANT_CAPS = ['holds', 'records', 'balances'] as const;
const RESEND_PAUSE_MS = 10;
const RECALL_PAUSE_MS = 25;
/** The share of the time allowed that is left for a reply to come back in. */
const REPLY_SHARE = 0.2;

/**
 * One process's numbered batches to one shard, one at a time. Redis remembers the last with its
 * reply, so sending a batch again is always safe.
 */
export class BatchSender {
  /** Of the journal entries written here, until they are taken. */
  readonly copies: EntryCopy[] = [];
  /** Pending while a batch is unanswered; nothing more is sent until its fate is known. */
  inDoubtBatch?: Promise<void>;
  private readonly id = randomBytes(9).toString('base64url');
  private lastNumber = 0;
  private closed = false;

  constructor(
    private readonly scripts: ShardScripts,
    private readonly options: SenderOptions,
  ) {}

  /** Undefined if there is no reply in time. The batch is then taken back if it was decided. */
  async send(
    operations: Operation[],
    revision: number,
    timeoutMs: number,
  ): Promise<Reply | undefined> {
    const batch = this.numbered(operations, revision, this.options.caps);
    const deadlineMs = this.options.clock.nowMs() + Math.ceil(timeoutMs * (1 - REPLY_SHARE));
    const reply = await this.replyWithin(timeoutMs, () => this.post(batch, deadlineMs));
    if (reply) return this.accept(reply, batch);
    this.inDoubtBatch = this.rollBack(batch).finally(() => (this.inDoubtBatch = undefined));
    return undefined;
  }

  close(): void {
    this.closed = true;
  }

  private numbered(operations: Operation[], revision: number, caps: EngineCaps): NumberedBatch {
    return { number: ++this.lastNumber, revision, caps, operations, wire: wireBatchOf(operations) };
  }

  private post(batch: NumberedBatch, deadlineMs: number): Promise<RawReply> {
    const { number, revision, caps } = batch;
    const { journals, rules, operations, notes } = batch.wire;
    const envelope = { sender: this.id, number, deadlineMs, revision, journals, caps };
    return this.scripts.run<RawReply>('decide', JSON.stringify(envelope), rules, operations, notes);
  }

  private replyWithin(
    timeoutMs: number,
    post: () => Promise<RawReply>,
  ): Promise<RawReply | undefined> {
    const { clock, onTrouble } = this.options;
    const sentAt = performance.now();
    return new Promise((resolve) => {
      let waiting = true;
      let trouble: unknown;
      const finish = (reply?: RawReply): void => {
        if (!waiting) return;
        waiting = false;
        clearTimeout(timer);
        if (reply) clock.observe(reply[1], sentAt);
        else onTrouble(trouble ?? new Error(`No reply in ${Math.round(timeoutMs)} ms`));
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

  private accept([label, atMs, ...rest]: RawReply, { operations, wire }: NumberedBatch): Reply {
    const kind = label.toString() as Reply['kind'];
    if (kind === 'stale') {
      const [fence, ...touched] = rest as [number, ...(Buffer | null)[]];
      return { kind, fence, touched };
    }
    if (kind !== 'decided') return { kind };
    const [epoch, seq, header, outcomes, repeats, evictedAgeMs, fullest] = rest as Decided;
    const { shard } = this.scripts;
    if (seq > 0) this.copies.push({ shard, epoch, seq, fields: fieldsOf(wire, header, outcomes) });
    if (evictedAgeMs !== NEVER_MS) this.options.onEviction?.(evictedAgeMs);
    TENANT_CAPS.forEach((cap, index) => {
      if (fullest[index]! > 0) this.options.onFill?.(cap, fullest[index]!);
    });
    return { kind, outcomes: () => outcomesOf(operations, outcomes, atMs, repeats) };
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

  private async rollBack(batch: NumberedBatch): Promise<void> {
    // Past its deadline, a batch gets its first reply or is barred for good.
    const reply = await this.retryUntilAnswered(batch, 0);
    if (reply?.kind === 'decided') {
      const records = recordsOf(batch.operations, reply.outcomes());
      const undos = records.flatMap((record) => undoOf(record) ?? []);
      const uncapped = { ...batch.caps, maxBacklogBytes: Number.MAX_SAFE_INTEGER };
      const undo = (): Promise<Reply | undefined> =>
        this.retryUntilAnswered(this.numbered(undos, Number.MAX_SAFE_INTEGER, uncapped), NEVER_MS);
      while ((await undo())?.kind === 'unrestored') await sleep(RECALL_PAUSE_MS);
    }
    if (reply) this.options.onTrouble(undefined);
  }
}
