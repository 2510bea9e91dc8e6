import { memoOf, numbersOf } from './codecs/outcome-codec';
import { apportion, sharesOf } from './rules/apportion';
import {
  type CallRecord,
  HOLD_STATES,
  type HoldRecord,
  type KeyRecord,
  type Recorded,
  stateAfter,
} from './rules/call-record';
import { planOf } from './rules/facts';
import type { JournalRecord } from './rules/journal';
import {
  type HoldChange,
  type HoldReference,
  type Idempotency,
  idempotencyOf,
  type Reserving,
  SETTLE_WINDOW_MS,
} from './rules/operation';

/** The ids under which a record's call may be known. */
export function callIdsOf({ operation: { action }, outcome, undoId }: JournalRecord): string[] {
  const ids = undoId ? [undoId] : [];
  if (outcome.status !== 'done') return ids;
  const idempotency = idempotencyOf(action);
  if (idempotency) ids.push(idempotency.id);
  if ('hold' in action) ids.push(action.hold.id);
  return ids;
}

function describe({ operation, outcome }: JournalRecord): Omit<Recorded, 'id' | 'keepUntilMs'> {
  const { tenant, key, cost, labels } = operation;
  const keyId = key?.id ?? null;
  return { tenantId: tenant.id, keyId, atMs: outcome.atMs, cost: Object.fromEntries(cost), labels };
}

/** Has the fields that its usual life will set: adding one after a spread is many times as slow. */
function holdOf(record: JournalRecord, { id, settleByMs }: HoldReference): HoldRecord {
  return {
    kind: 'hold',
    id,
    state: 'expired',
    expiresAtMs: 0,
    settleByMs,
    keepUntilMs: settleByMs,
    shares: [],
    onExpiry: undefined,
    isAwaited: undefined,
    fingerprint: undefined,
    charge: undefined,
    reservationId: undefined,
    ...describe(record),
    ...planOf(record.operation),
  };
}

function openUntil(hold: HoldRecord, expiresAtMs: number): HoldRecord {
  const keepUntilMs = Math.max(hold.keepUntilMs, expiresAtMs + SETTLE_WINDOW_MS);
  return { ...hold, state: 'open', expiresAtMs, keepUntilMs };
}

function chargeOf({ operation, outcome }: JournalRecord): HoldRecord['charge'] {
  const { cost, balanceIds, callLog } = operation;
  const answer = { memo: memoOf(operation), outcome: numbersOf(outcome) };
  return { atMs: outcome.atMs, cost: Object.fromEntries(cost), ...answer, balanceIds, callLog };
}

function keyOf(record: JournalRecord, { id, fingerprint, keepMs }: Idempotency): KeyRecord {
  const { operation, outcome } = record;
  const { action } = operation;
  return {
    kind: 'key',
    id,
    state: 'done',
    keepUntilMs: outcome.atMs + keepMs,
    fingerprint,
    memo: memoOf(operation),
    outcome: numbersOf(outcome),
    reservationId: 'reservationId' in action ? action.reservationId : undefined,
    holdId: action.verb === 'reserve' && action.onExpiry ? action.hold.id : undefined,
    standing: undefined,
    ...describe(record),
  };
}

/** The judge of "once": it says which journal records count, and keeps the records of their calls. */
export class CallBook {
  /** Holds that were found to have expired before they were closed. */
  readonly expired: HoldRecord[] = [];

  /** `calls` has what is stored under each record's ids and under their `holdId`s, and is kept up to date. */
  constructor(private readonly calls: Map<string, CallRecord>) {}

  /** False if what the record did has been counted already. */
  admit(record: JournalRecord): boolean {
    const { action } = record.operation;
    if (record.undoId) return this.undo(record, record.undoId);
    if (record.outcome.status !== 'done') return true;
    if (action.verb === 'reserve') this.reserve(record, action);
    else if (action.verb === 'extend') this.extend(record, action);
    else if ('hold' in action) return this.close(record, action);
    const idempotency = idempotencyOf(action);
    return !idempotency || this.remember(record, idempotency);
  }

  expire(hold: HoldRecord): void {
    this.expired.push(hold);
    this.put({ ...hold, state: 'expired', shares: [] });
  }

  private put(call: CallRecord): void {
    this.calls.set(call.id, call);
  }

  /**
   * Takes a decision under a key, or its undo. They may come in any order, from several processes,
   * so the call counts while more were decided than undone.
   */
  private remember(record: JournalRecord, idempotency: Idempotency): boolean {
    const { atMs } = record.outcome;
    const known = this.calls.get(idempotency.id) as KeyRecord | undefined;
    const isInWindow = known && Math.abs(atMs - known.atMs) < idempotency.keepMs;
    const first = isInWindow && known.fingerprint === idempotency.fingerprint ? known : undefined;
    // A call that was answered under a key in use, with another cost, was still a call.
    if (known && !first && (known.atMs > atMs || (isInWindow && known.state === 'done'))) {
      return true;
    }

    const before = first ? (first.standing ?? 1) : 0;
    const standing = before + (record.undoId ? -1 : 1);
    // Of two holds, a caller that retried has the later, and the earlier may yet be rolled back.
    const isReplaced = before < 1 || record.operation.action.verb === 'reserve';
    const isRetry = !record.undoId && isReplaced && atMs >= (first?.atMs ?? 0);
    const call = !first || isRetry ? keyOf(record, idempotency) : first;
    if (first && before > 0 && !record.undoId) {
      this.forgiveExpiry((isRetry ? first : keyOf(record, idempotency)).holdId);
    }
    const state = standing < 1 ? 'undone' : 'done';
    this.put({ ...call, state, standing: standing === 1 ? undefined : standing });
    return Math.max(before, standing) <= 1;
  }

  /** A repeat has taken the hold's place, so it costs nothing unless its caller says otherwise. */
  private forgiveExpiry(holdId: string | undefined): void {
    const hold = holdId && (this.calls.get(holdId) as HoldRecord | undefined);
    if (hold && hold.state === 'open') this.put({ ...hold, costSoFar: hold.costSoFar ?? {} });
  }

  /** Its closing or an extension may have come first, from another process. */
  private reserve(record: JournalRecord, { hold, onExpiry, reservationId }: Reserving): void {
    const early = this.calls.get(hold.id) as HoldRecord | undefined;
    if (early && !(early.isAwaited && early.state === 'expired')) return;
    const { operation, outcome } = record;
    const shares = sharesOf(operation, outcome.readings, apportion(outcome.readings, operation));
    const made = Object.assign({}, early, holdOf(record, hold), { shares, onExpiry });
    if (onExpiry && operation.labels) made.reservationId = reservationId;
    this.put(openUntil(made, (early ?? outcome).expiresAtMs));
  }

  /** Extensions from several processes may come in any order, and the latest counts. */
  private extend(record: JournalRecord, action: HoldChange & { verb: 'extend' }): void {
    const { atMs, expiresAtMs } = record.outcome;
    const known = this.calls.get(action.hold.id) as HoldRecord | undefined;
    const hold = known ?? { ...holdOf(record, action.hold), isAwaited: true as const };
    const isLatest = atMs >= (hold.extendedAtMs ?? 0);
    const tellsCost = action.costSoFar && (isLatest || !hold.costSoFar);
    const { costSoFar, unpricedSoFar } = tellsCost ? action : hold;
    const times = isLatest && { extendedAtMs: atMs, expiresAtMs };
    const extended = { ...hold, costSoFar, unpricedSoFar, ...times };
    if (hold.state === 'open') this.put(openUntil(extended, extended.expiresAtMs));
    else if (hold.isAwaited && hold.state === 'expired') this.put(extended);
  }

  private close(
    record: JournalRecord,
    action: HoldChange & { verb: 'settle' | 'release' },
  ): boolean {
    const { outcome } = record;
    const hold = (this.calls.get(action.hold.id) as HoldRecord) ?? holdOf(record, action.hold);
    const state = stateAfter(action);
    if (HOLD_STATES.indexOf(state) <= HOLD_STATES.indexOf(hold.state)) return false;
    if (hold.state === 'open' && hold.expiresAtMs <= outcome.atMs) this.expire(hold);
    const fingerprint = action.verb === 'settle' ? action.fingerprint : undefined;
    const charge = state === 'charged' ? chargeOf(record) : undefined;
    this.put({ ...hold, state, shares: [], fingerprint, charge, reservationId: undefined });
    return true;
  }

  private undo(record: JournalRecord, id: string): boolean {
    if (this.calls.has(id)) return false;
    const { operation, outcome } = record;
    const keepUntilMs = outcome.atMs + SETTLE_WINDOW_MS;
    const unanswered = { fingerprint: '', memo: '', outcome: [] };
    this.put({ ...describe(record), kind: 'key', id, state: 'done', keepUntilMs, ...unanswered });
    if (outcome.status !== 'done') return true;

    const { action } = operation;
    if (action.verb === 'reserve') {
      this.put({ ...holdOf(record, action.hold), state: 'released' });
    }
    const idempotency = idempotencyOf(action);
    return !idempotency || this.remember(record, idempotency);
  }
}
