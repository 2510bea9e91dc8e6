import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { EngineCaps } from '../engine';
import { NEVER_MS } from '../rules/calendar';
import type { JournalEntry } from '../rules/journal';
import type { WireBatch } from './batch-codec';
import { PackedEntry } from './journal-codec';
import type { Repeat } from './outcome-codec';
import type { RedisClock } from './redis-clock';
import type { ShardScripts } from './scripts';
import { undoingBatch } from './undo';

/** As decide.lua answers. */
export type Reply =
  | { kind: 'decided'; atMs: number; outcomes: Buffer; repeats: Repeat[] }
  | { kind: 'stale'; fence: number; touched: (Buffer | null)[] }
  | { kind: 'late' | 'other-period' | 'unrestored' | 'backlog' };

type RawReply = [kind: Buffer, atMs: number, ...rest: unknown[]];

interface Parcel {
  number: number;
  revision: number;
  journals: boolean;
  caps: EngineCaps;
  payload: Buffer;
}

export interface LaneOptions {
  caps: EngineCaps;
  /** Told why Redis is not answering, and undefined when it answers again. */
  onTrouble(error: unknown): void;
}

const RESEND_PAUSE_MS = 10;
const RECALL_PAUSE_MS = 25;
/** The share of the time allowed that is left for a reply to come back in. */
const REPLY_SHARE = 0.2;

/**
 * One process's numbered batches to one shard, one at a time. Redis remembers the last with its
 * reply, so sending a batch again is always safe.
 */
export class Lane {
  /** Copies of the journal entries written here, until Postgres has them. */
  kept: JournalEntry[] = [];
  /** Pending while a batch is unanswered; nothing more is sent until its fate is known. */
  doubt?: Promise<void>;
  private readonly id = randomBytes(9).toString('base64url');
  private lastNumber = 0;
  private closed = false;

  constructor(
    private readonly scripts: ShardScripts,
    private readonly clock: RedisClock,
    private readonly options: LaneOptions,
  ) {}

  /** Undefined if there is no reply in time. The batch is then taken back if it was decided. */
  async send(batch: WireBatch, revision: number, timeoutMs: number): Promise<Reply | undefined> {
    const parcel = this.parcelOf(batch, revision, this.options.caps);
    const deadlineMs = this.clock.nowMs() + Math.ceil(timeoutMs * (1 - REPLY_SHARE));
    const reply = await this.replyWithin(timeoutMs, () => this.post(parcel, deadlineMs));
    if (reply) return this.accept(reply, parcel);
    this.doubt = this.takeBack(batch, parcel).finally(() => (this.doubt = undefined));
    return undefined;
  }

  close(): void {
    this.closed = true;
  }

  private parcelOf(batch: WireBatch, revision: number, caps: EngineCaps): Parcel {
    return {
      number: ++this.lastNumber,
      revision,
      journals: batch.verbs.some((verb) => verb !== 'read'),
      caps,
      payload: Buffer.from(JSON.stringify(batch)),
    };
  }

  private post({ payload, ...envelope }: Parcel, deadlineMs: number): Promise<RawReply> {
    const header = JSON.stringify({ lane: this.id, deadlineMs, ...envelope });
    return this.scripts.run<RawReply>('decide', header, payload);
  }

  private replyWithin(
    timeoutMs: number,
    post: () => Promise<RawReply>,
  ): Promise<RawReply | undefined> {
    const sentAt = performance.now();
    return new Promise((resolve) => {
      let waiting = true;
      let trouble: unknown;
      const finish = (reply?: RawReply): void => {
        if (!waiting) return;
        waiting = false;
        clearTimeout(timer);
        if (reply) this.clock.observe(reply[1], sentAt);
        else
          this.options.onTrouble(trouble ?? new Error(`No reply in ${Math.round(timeoutMs)} ms`));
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

  private accept([label, atMs, ...rest]: RawReply, parcel: Parcel): Reply {
    const kind = label.toString() as Reply['kind'];
    if (kind === 'stale') {
      const [fence, ...touched] = rest as [number, ...(Buffer | null)[]];
      return { kind, fence, touched };
    }
    if (kind !== 'decided') return { kind };
    const [epoch, seq, offset, outcomes, repeats] = rest as [
      number,
      number,
      number,
      Buffer,
      Repeat[],
    ];
    if (seq > 0)
      this.kept.push(new PackedEntry(epoch, seq, offset, atMs, parcel.payload, outcomes));
    return { kind, atMs, outcomes, repeats };
  }

  /** Undefined only if the lane is closed first. */
  private async insist(parcel: Parcel, deadlineMs: number): Promise<Reply | undefined> {
    while (!this.closed) {
      const raw = await this.post(parcel, deadlineMs).catch(() => undefined);
      if (raw) return this.accept(raw, parcel);
      await sleep(RECALL_PAUSE_MS);
    }
    return undefined;
  }

  private async takeBack(batch: WireBatch, parcel: Parcel): Promise<void> {
    // Past its deadline, a batch gets its first reply or is barred for good.
    const reply = await this.insist(parcel, 0);
    if (reply?.kind === 'decided') {
      const undoing = undoingBatch(batch, reply.outcomes, reply.atMs);
      const uncapped = { ...parcel.caps, maxBacklogBytes: Number.MAX_SAFE_INTEGER };
      const undo = (): Promise<Reply | undefined> =>
        this.insist(this.parcelOf(undoing, Number.MAX_SAFE_INTEGER, uncapped), NEVER_MS);
      while ((await undo())?.kind === 'unrestored') await sleep(RECALL_PAUSE_MS);
    }
    if (reply) this.options.onTrouble(undefined);
  }
}
