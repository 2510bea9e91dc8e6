import type { HoldState, KeyRecord, Share } from '../rules/call-record';

export interface Hold {
  tenantId: string;
  state: HoldState;
  expiresAtMs: number;
  keepUntilMs: number;
  shares: Share[];
  onExpiry?: 'charge';
  extendedAtMs?: number;
  /** Of the cost that it was settled at. */
  fingerprint?: string;
}

/** `wasRepeated` once a later batch may have been answered with it. It is then never rolled back. */
export type First = Omit<KeyRecord, 'kind' | 'tenantId' | 'keyId' | 'cost'> & {
  wasRepeated: boolean;
};

/** With the last journal entry that it rests on. */
type Finished = (Hold | First) & { seq: number };
type Queue = 'brief' | 'lasting';

const BRIEF_MS = 3_600_000;

/** Each queue then expires from its front. */
const queueFor = (keepMs: number): Queue => (keepMs <= BRIEF_MS ? 'brief' : 'lasting');

/** A cache of finished calls, oldest first. Only what Postgres has is dropped from it. */
export class FinishedRecords {
  /** The journal entry that is being decided, or else the last. */
  seq = 0;
  /** The last entry that a dropped record rested on. */
  droppedSeq = 0;
  private readonly queues = {
    brief: new Map<string, Finished>(),
    lasting: new Map<string, Finished>(),
  };
  /** Until when a key that is not here may be in Postgres. */
  private readonly lookUpUntilMs = { brief: 0, lasting: 0 };

  find<Kind extends Hold | First>(id: string): (Kind & { seq: number }) | undefined {
    const found = this.queues.brief.get(id) ?? this.queues.lasting.get(id);
    return found as (Kind & Finished) | undefined;
  }

  add(id: string, record: Hold | First): void {
    for (const queue of Object.values(this.queues)) queue.delete(id);
    const queue = 'atMs' in record ? queueFor(record.keepUntilMs - record.atMs) : 'lasting';
    this.queues[queue].set(id, { ...record, seq: this.seq });
  }

  mayLack(keepMs: number, nowMs: number): boolean {
    return nowMs < this.lookUpUntilMs[queueFor(keepMs)];
  }

  noteLacking(untilMs: number, nowMs: number): void {
    this.lookUpUntilMs.brief = Math.min(untilMs, nowMs + BRIEF_MS);
    this.lookUpUntilMs.lasting = untilMs;
  }

  sweep(foldedSeq: number, maxRecords: number, nowMs: number): void {
    const { brief, lasting } = this.queues;
    for (const queue of ['lasting', 'brief'] as const) {
      for (const [id, record] of this.queues[queue]) {
        const isOver = record.keepUntilMs <= nowMs;
        if (record.seq > foldedSeq || (!isOver && brief.size + lasting.size <= maxRecords)) break;
        this.queues[queue].delete(id);
        this.droppedSeq = Math.max(this.droppedSeq, record.seq);
        if (isOver || !('atMs' in record)) continue;
        this.lookUpUntilMs[queue] = Math.max(this.lookUpUntilMs[queue], record.keepUntilMs);
      }
    }
  }
}
