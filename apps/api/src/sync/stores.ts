import type { LedgerEngine } from '@weir/engine';
import type { Pool } from 'pg';
import type { Rest } from '../platform/jobs/headroom';
import type { Log } from '../platform/log';
import type { Books } from './book';
import type { JournalStore } from './journal/journal-store';

/** What the ledger tells the process, which logs and counts it. */
export interface LedgerEvents {
  recovered(shard: string, durationMs: number): void;
  /** Postgres has gone back, and reports lack some or all of a span. */
  wentBack(shard: string, fromMs: number, toMs: number): void;
  expired(holds: number): void;
  repaired(tenantId: string, accounts: number): void;
  unreadable(shard: string, entryId: string, reason: string): void;
}

/** All that the ledger works with. It has no Nest, as it may be in a thread of its own. */
export interface Stores {
  engine: LedgerEngine;
  pool: Pool;
  journal: JournalStore;
  nowMs(): number;
  books: Books;
  events: LedgerEvents;
  /** Set in a process that also decides calls. */
  restAfter?: Rest;
}

/** What the ledger's thread may call in the main one. */
export type LedgerHost = LedgerEvents & Pick<Log, 'failed' | 'working'>;
