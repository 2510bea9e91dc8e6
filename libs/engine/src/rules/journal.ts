import type { Amounts } from './amounts';
import type { Details, Outcome, Verb } from './operation';
import type { Terms } from './terms';

/** One operation and what came of it. */
export interface JournalRecord {
  verb: Verb;
  tenantId: string;
  tenantTerms: Terms;
  keyId: string | undefined;
  keyTerms: Terms | undefined;
  cost: Amounts;
  details: Details | undefined;
  outcome: Outcome;
  /** Takes back an earlier record, whose caller was told `unavailable`. */
  voided: boolean;
}

/** Entries of a shard count up from 1 in each epoch, and a recovery starts a new epoch. */
export interface JournalPosition {
  epoch: number;
  seq: number;
}

/** The operations that were decided together. */
export interface JournalEntry extends JournalPosition {
  /** The bytes written in the epoch, up to and with this entry. */
  offset: number;
  records(): JournalRecord[];
}

export function isAfter(position: JournalPosition, other: JournalPosition): boolean {
  return position.epoch === other.epoch ? position.seq > other.seq : position.epoch > other.epoch;
}
