import type { CallFacts } from '@weir/engine';
import type { ClientBase, Pool } from 'pg';
import type { Rest } from '../platform/jobs/headroom';
import type { Settings } from '../platform/settings';

/**
 * One account that Postgres keeps of the journal. Each step of a fold opens new books, adds a
 * bounded number of facts, and writes them in the transaction that moves its cursor.
 */
export interface Book {
  add(facts: CallFacts): void;
  write(client: ClientBase): Promise<void>;
  /** Called once other connections can read what the step wrote. */
  committed?(): void;
}

/** All that is reported. The ledger is handed these, and knows none of them. */
export interface Books {
  /** Empty books, in the order in which they are written. */
  open(): Book[];
  /** Work on their tables that belongs in the ledger's thread, by name. */
  jobs: Record<string, () => Promise<unknown>>;
}

export type BooksOf = (
  settings: Settings,
  pool: Pool,
  nowMs: () => number,
  restAfter?: Rest,
) => Books;

/** Names a `BooksOf` to Nest. */
export const BOOKS = Symbol('Books');
