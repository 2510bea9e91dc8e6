import { type Operation, type Outcome, type Status, undoIn } from './operation';

/** One operation, and what came of one run of its calls. */
export interface JournalRecord {
  operation: Operation;
  outcome: Outcome;
  /** Set if it rolls back an earlier record, or refunds part of one. */
  undoId?: string;
}

/** Entries of a shard count up from 1 in each epoch, and a recovery starts a new epoch. */
export interface JournalPosition {
  epoch: number;
  seq: number;
}

/** Names a batch for good, which a position does not: after a rollback, two can have one. */
export interface BatchId {
  sender: string;
  number: number;
}

/** The operations that were decided together. They stay bytes until they are read. */
export interface JournalEntry extends JournalPosition, BatchId {
  shard: string;
  /** Its sender's entries count up from 1 in each epoch. */
  ordinal: number;
  /** Microseconds that rise with `seq`. Entries in another order are of two histories. */
  stamp: number;
  previousStamp: number;
  /** Decided from one process's memory, so its epoch is its outage's and not its shard's. */
  degraded: boolean;
  bytes: Uint8Array;
}

/** Where an engine's entries are made durable. */
export interface Journal {
  /** Whether their calls may be answered. If not the entries are void, and the shard needs restoring. */
  commit(entries: JournalEntry[]): Promise<boolean>;
  /** For an entry whose answers wait for nothing. */
  commitLater(entry: JournalEntry): void;
  /**
   * Notes that a batch's callers are about to be told `unavailable`, so that it is rolled back
   * even if this process dies. `isSettled` tells whether this process saw to it.
   */
  abandon(batch: BatchId, isSettled: Promise<boolean>): Promise<void>;
}

export function isAfter(position: JournalPosition, other: JournalPosition): boolean {
  return position.epoch === other.epoch ? position.seq > other.seq : position.epoch > other.epoch;
}

const BINDING: Status[] = ['done', 'repeated', 'reservation_closed', 'idempotency_conflict'];

/** Whether any answer says that something was charged or closed, and so must wait for the commit. */
export function isBinding(operations: Operation[], outcomes: Outcome[]): boolean {
  return outcomes.some(
    ({ status }, index) => operations[index]!.action.verb !== 'read' && BINDING.includes(status),
  );
}

/** Adds a record for each run. An undo that was carried out is recorded as what it rolled back. */
function addRecords(records: JournalRecord[], operation: Operation, outcome: Outcome): void {
  const undo = outcome.status === 'done' && undoIn(operation.action);
  if (undo) records.push({ operation: undo.operation, outcome: undo.outcome, undoId: undo.id });
  if (undo === operation.action) return;
  for (let run: Outcome | undefined = outcome; run; run = run.rest) {
    records.push({ operation, outcome: run });
  }
}

export function recordsOf(operations: Operation[], outcomes: Outcome[]): JournalRecord[] {
  const records: JournalRecord[] = [];
  operations.forEach((operation, index) => addRecords(records, operation, outcomes[index]!));
  return records;
}
