import type { Adjustment, Change } from './rules/change';
import type { JournalEntry, JournalPosition } from './rules/journal';
import type { Operation, Outcome } from './rules/operation';

export interface EngineCaps {
  /** Open reservations of a tenant. */
  maxHolds: number;
  /** Idempotency keys and reservations remembered for a tenant. */
  maxRecords: number;
  /** Journal that a shard may hold before it stops deciding. */
  maxBacklogBytes: number;
}

/** Operations on one shard, carried out in order and in one piece. */
export interface Request {
  operations: Operation[];
  /** The revision up to which the operations' limits are known to be right; -1 if they are not. */
  revision(): number;
}

export type Touch = Pick<Change, 'revision' | 'touched'>;

/** Nothing is charged unless the result is `decided`. */
export type Result =
  | { kind: 'decided'; outcomes: Outcome[] }
  /** The fence is past the request's revision. `changes` lead up to it, where they are known. */
  | { kind: 'stale'; fence: number; changes: Touch[] }
  /** State may have been lost, and must be restored before anything is decided. */
  | { kind: 'unrestored' }
  /** `away` is an outage; `overloaded`, too long a queue or journal. */
  | { kind: 'unavailable'; reason: 'away' | 'overloaded' };

export interface ShardStatus extends JournalPosition {
  /** False if the shard's state cannot be trusted. */
  ready: boolean;
  /** Undefined if the shard has lost everything. */
  fence: number | undefined;
  /** Bytes of journal written in the epoch, and how many of those are not yet trimmed. */
  offset: number;
  backlogBytes: number;
  nowMs: number;
}

export interface OpenHold {
  keyId: string | null;
  cost: Record<string, number>;
  expiresAtMs: number;
}

/** The limits and their state. A store's failure is a result of `run`, and a rejection elsewhere. */
export interface Engine {
  readonly shards: readonly string[];
  shardOf(tenantId: string): string;
  /** The engine's time, as well as this process knows it. */
  nowMs(): number;

  run(shard: string, request: Request): Promise<Result>;
  /** False while the shard is known not to answer. */
  isAnswering(shard: string): boolean;
  status(shard: string): Promise<ShardStatus>;
  /** A tenant's open holds, soonest to expire first. */
  openHolds(tenantId: string): Promise<OpenHold[]>;

  /** Applies each change that directly follows the fence, and answers the fence. */
  raiseFence(shard: string, changes: Change[]): Promise<number>;

  /** The next few entries after a position; none at the end. */
  readJournal(shard: string, after: JournalPosition): Promise<JournalEntry[]>;
  trimJournal(shard: string, through: JournalPosition & { offset: number }): Promise<void>;
  /** This process's copies of the entries it wrote, for as long as `forgetKept` leaves them. */
  keptEntries(shard: string): readonly JournalEntry[];
  forgetKept(shard: string, isSafe: (entry: JournalEntry) => boolean): void;

  /** A recovery: `seal` stops decisions, zeroes budgets and frees holds, `restore` refills them, `open` resumes. */
  seal(shard: string, epoch: number): Promise<void>;
  restore(shard: string, epoch: number, adjustments: Adjustment[]): Promise<void>;
  open(shard: string, epoch: number, fence: number): Promise<void>;

  /** Drops some of what has expired or come to rest. True if more has already expired. */
  sweep(shard: string): Promise<boolean>;
  close(): Promise<void>;
}
