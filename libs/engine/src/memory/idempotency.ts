import { memoOf, numbersOf, repeatOf } from '../codecs/outcome-codec';
import type { KeyRecord } from '../rules/call-record';
import {
  type Idempotency,
  type Operation,
  type Outcome,
  SETTLE_WINDOW_MS,
} from '../rules/operation';
import type { FinishedRecords, First } from './records';

/** The first allowed outcome of each idempotency key. */
export class IdempotencyKeys {
  constructor(private readonly finished: FinishedRecords) {}

  /** What a repeat gets; undefined for a first call. */
  answer({ id, fingerprint }: Idempotency, nowMs: number): Outcome | 'conflict' | undefined {
    const first = this.finished.find<First>(id);
    if (!first || first.keepUntilMs <= nowMs || first.state === 'undone') return undefined;
    if (first.fingerprint !== fingerprint) return 'conflict';
    // A repeat in the first's own batch is rolled back with it.
    first.wasRepeated ||= first.seq !== this.finished.seq;
    return repeatOf(first);
  }

  remember({ id, fingerprint, keepMs }: Idempotency, operation: Operation, outcome: Outcome): void {
    const { action } = operation;
    this.finished.add(id, {
      id,
      state: 'done',
      fingerprint,
      atMs: outcome.atMs,
      keepUntilMs: outcome.atMs + keepMs,
      memo: memoOf(operation),
      outcome: numbersOf(outcome),
      reservationId: action.verb === 'reserve' ? action.reservationId : undefined,
      wasRepeated: false,
    });
  }

  /** An undo has a key of its own, and no outcome. */
  rememberUndo(id: string, atMs: number): void {
    const unanswered = { fingerprint: '', memo: '', outcome: [], wasRepeated: false };
    const keepUntilMs = atMs + SETTLE_WINDOW_MS;
    this.finished.add(id, { id, state: 'done', atMs, keepUntilMs, ...unanswered });
  }

  /** Takes in what Postgres has of a key. It cannot tell whether a retry was answered with it. */
  restore(stored: KeyRecord, nowMs: number): void {
    const known = this.finished.find<First>(stored.id);
    const isUndone = stored.state === 'undone' && stored.atMs === known?.atMs;
    if (!known || known.keepUntilMs <= nowMs || isUndone) {
      this.finished.add(stored.id, { ...stored, wasRepeated: true });
    }
  }

  /** False if a retry may have been answered with the call made at `atMs`, which must then stand. */
  rollBack({ id }: Idempotency, atMs: number): boolean {
    const first = this.finished.find<First>(id);
    if (!first || first.wasRepeated || first.atMs !== atMs) return false;
    this.finished.add(id, { ...first, state: 'undone' });
    return true;
  }
}
