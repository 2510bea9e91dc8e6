import type { Address } from './rules/balance-id';
import type { Adjustment, BalanceReference, BudgetTotal, Change } from './rules/change';
import type { JournalEntry, JournalPosition } from './rules/journal';
import type { Operation, Outcome } from './rules/operation';

export interface EngineCaps {
  /** Open reservations of a tenant. */
  maxHolds: number;
  /** Idempotency keys and closed reservations that are cached, in all. */
  maxRecords: number;
  /** Balances for labels that one key may make under one limit name. memory/room.ts has the rest. */
  maxBalances: number;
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
  /** The operations were resolved for another period than the engine's time is in. */
  | { kind: 'other-period' }
  /** State may have been lost, and must be restored before anything is decided. */
  | { kind: 'unrestored' }
  /** `away` is an outage; `overloaded`, too long a queue or journal. */
  | { kind: 'unavailable'; reason: 'away' | 'overloaded' };

export interface ShardStatus extends JournalPosition {
  /** False if the shard's state cannot be trusted. */
  ready: boolean;
  /** It is sealed for a recovery that keeps its state. */
  isKept: boolean;
  /** Undefined if the shard has lost everything. */
  fence: number | undefined;
  /** The last entry's. */
  stamp: number;
  /** The journal is trimmed through this entry, and has so many bytes after it. */
  trimmedSeq: number;
  backlogBytes: number;
  nowMs: number;
}

/** A budget's running period as an engine has it. */
export interface StoredTally extends Address {
  periodEndMs: number;
  used: number;
  granted: number;
  rolled: number;
  /** The restart that its period follows, or 0. */
  restartMs: number;
}

/** The caps that each tenant has, by what they count. */
export type TenantCap = 'holds' | 'balances';

/** Told how many a tenant has, when it has asked for another. */
export type OnFill = (cap: TenantCap, count: number) => void;

interface Sharded {
  readonly shards: readonly string[];
  shardOf(tenantId: string): string;
  status(shard: string): Promise<ShardStatus>;
  close(): Promise<void>;
}

/** The engine as decisions use it. A store's failure is a result of `run`, and a rejection elsewhere. */
export interface Engine extends Sharded {
  /** What is `decided` has been committed to the journal, if any of it charged or closed. */
  run(shard: string, request: Request): Promise<Result>;
  /** Counts up whenever its store is reached anew, which may then be another. */
  readonly connections: number;
  /** Whether the shard could record a call now: it is restored, and its store is not full. */
  isReady(shard: string): Promise<boolean>;
  /** False while the shard is known not to answer. */
  isAnswering(shard: string): boolean;
}

/** The engine as the ledger uses it. */
export interface LedgerEngine extends Sharded {
  /** Whether other processes use it too. */
  readonly isShared: boolean;

  /** Applies each change that directly follows the fence, and answers the fence. */
  raiseFence(shard: string, changes: Change[]): Promise<number>;

  /** The next few entries after a position; none at the end. */
  readJournal(shard: string, after: JournalPosition): Promise<JournalEntry[]>;
  trimJournal(shard: string, through: JournalPosition): Promise<void>;

  /**
   * A recovery. `seal` stops decisions and, unless it `keepsState`, voids all but buckets. `restore`
   * refills the shard. `open` resumes, with keys that it lacks looked up until `lookUpUntilMs`.
   */
  seal(shard: string, epoch: number, keepsState?: boolean): Promise<void>;
  restore(shard: string, epoch: number, adjustments: Adjustment[]): Promise<void>;
  open(shard: string, epoch: number, fence: number, lookUpUntilMs?: number): Promise<void>;

  /** Drops a second's share of what has expired, has come to rest or has no room. */
  sweep(shard: string): Promise<void>;

  /** Only an engine that outlives a process can be ahead of Postgres. */
  tallies?(shard: string): AsyncGenerator<StoredTally[]>;
  /**
   * Rebuilds those of a tenant's `balances` that are damaged from `totals`, as of `fence`, and
   * answers how many. Only an engine that packs them can have any.
   */
  repair?(
    tenantId: string,
    fence: number,
    balances: BalanceReference[],
    totals: BudgetTotal[],
  ): Promise<number>;
}
