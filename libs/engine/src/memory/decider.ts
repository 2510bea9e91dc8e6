import type { EngineCaps, OnEviction, OnFill } from '../engine';
import type { Adjustment } from '../rules/change';
import {
  type Admission,
  countOf,
  type HoldChange,
  idempotencyOf,
  type Operation,
  type Outcome,
  type Reserving,
  SETTLE_WINDOW_MS,
  type Status,
} from '../rules/operation';
import { effectsOf } from '../rules/postings';
import { decisiveReading } from '../rules/verdict';
import { Accounts } from './accounts';
import { apportion, isSpared } from './apportion';
import { BalancesInPlay } from './balances-in-play';
import { FinishedRecords } from './finished-records';
import { type Hold, Holds, type Share } from './holds';
import { IdempotencyRecords } from './idempotency-records';
import { runLength } from './run-length';
import { weigh } from './weigh';

/** An operation under way. */
interface Step {
  operation: Operation;
  balances: BalancesInPlay;
  outcome: Outcome;
}

/** The rules of a decision, over balances in memory. The Lua follows this file. */
export class Decider {
  readonly accounts = new Accounts();
  readonly holds: Holds;
  readonly idempotency: IdempotencyRecords;
  private readonly finished: FinishedRecords;

  constructor(
    private readonly caps: Omit<EngineCaps, 'maxBacklogBytes'>,
    onEviction?: OnEviction,
    private readonly onFill?: OnFill,
  ) {
    this.finished = new FinishedRecords(onEviction);
    this.holds = new Holds(this.accounts, this.finished);
    this.idempotency = new IdempotencyRecords(this.finished);
  }

  decide(operation: Operation, nowMs: number): Outcome {
    let left = countOf(operation.action);
    const first = this.decideRun(operation, left, nowMs);
    for (let last = first; (left -= last.count) > 0;) {
      last = last.rest = this.decideRun(operation, left, nowMs);
    }
    return first;
  }

  adjust(adjustment: Adjustment, nowMs: number): void {
    if (adjustment.kind !== 'close') return this.accounts.adjust(adjustment);
    const { tenantId, state, fingerprint } = adjustment;
    const hold =
      this.holds.find(adjustment.hold.id) ?? this.holds.addLost(tenantId, adjustment.hold);
    if (state === 'expired') return;
    hold.fingerprint = fingerprint;
    this.holds.close(hold, state, nowMs);
  }

  sweep(nowMs: number): void {
    this.holds.sweep(nowMs);
    this.finished.sweep(nowMs);
    this.accounts.dropResting(nowMs);
  }

  private decideRun(operation: Operation, count: number, nowMs: number): Outcome {
    const { action, tenant } = operation;
    const outcome: Outcome = {
      status: 'refused',
      count,
      atMs: nowMs,
      readings: [],
      expiresAtMs: 0,
    };
    if (action.verb === 'refuse') return outcome;
    const idempotency = idempotencyOf(action);
    const repeat = idempotency && this.idempotency.answer(idempotency, nowMs);
    if (repeat) return repeat;

    this.holds.expireDue(tenant.id, nowMs);
    if (action.verb === 'undo') {
      return { ...outcome, status: this.undo(action.operation, action.outcome, nowMs) };
    }
    const balances = new BalancesInPlay(this.accounts, operation, this.caps.maxBalances, nowMs);
    const step = { operation, balances, outcome };
    outcome.readings = balances.readings;
    if (action.verb === 'read') outcome.status = 'done';
    else if (action.verb === 'reserve' || !('hold' in action)) {
      outcome.status = this.admit(action, step);
      this.tellFill(step);
    } else outcome.status = this.changeHold(action, step);
    for (const reading of outcome.readings) reading.balance = { ...reading.balance };

    if (outcome.status === 'done' && (idempotency || 'hold' in action)) {
      const reservationId = action.verb === 'reserve' ? action.reservationId : undefined;
      if (idempotency) {
        this.idempotency.remember(tenant.id, idempotency, { ...outcome, reservationId });
      }
      const { unfinished } = this.holds.of(tenant.id);
      this.finished.makeRoom(tenant.id, unfinished.size, this.caps.maxRecords, nowMs);
    }
    return outcome;
  }

  /** A charge has been incurred already, so nothing refuses it. */
  private admit(action: Admission, step: Step): Status {
    const { operation, balances, outcome } = step;
    const { readings } = balances;
    const mayRefuse = action.verb !== 'charge';
    if (mayRefuse && !weigh(readings, operation, action.maxWaitMs ?? 0, outcome.atMs)) {
      return 'refused';
    }
    if (action.verb === 'reserve') {
      const { open, unfinished } = this.holds.of(operation.tenant.id);
      if (open.size >= this.caps.maxHolds) return 'too_many_holds';
      if (unfinished.size >= this.caps.maxRecords) return 'too_many_records';
    }
    const amounts = apportion(readings, operation);
    if (mayRefuse && !balances.findRoom(amounts)) return 'too_many_balances';

    outcome.count = runLength(readings, amounts, outcome.count);
    if (action.verb === 'reserve') {
      this.reserve(action, amounts, step);
      return 'done';
    }
    amounts.forEach((amount, slot) => {
      readings[slot]!.charged = amount;
      balances.spend(slot, amount * outcome.count);
    });
    return 'done';
  }

  private tellFill({ operation, balances }: Step): void {
    if (operation.action.verb === 'reserve') {
      const { open, unfinished } = this.holds.of(operation.tenant.id);
      this.onFill?.('holds', open.size);
      this.onFill?.('records', unfinished.size);
    }
    balances.readings.forEach(({ term }, slot) => {
      if (term.per)
        this.onFill?.('balances', this.accounts.groupSize(balances.addresses[slot]!.accountId));
    });
  }

  private reserve(action: Reserving, amounts: number[], step: Step): void {
    const { operation, balances, outcome } = step;
    const shares: Share[] = [];
    amounts.forEach((amount, slot) => {
      balances.hold(slot, amount);
      if (!isSpared(balances.readings[slot]!))
        shares.push({ ...balances.addresses[slot]!, amount });
    });
    outcome.expiresAtMs = outcome.atMs + (decisiveReading(outcome)?.waitMs ?? 0) + action.ttlMs;
    const { id, settleByMs, madeAtMs } = action.hold;
    this.holds.add({
      id,
      tenantId: operation.tenant.id,
      keyId: operation.key?.id ?? null,
      cost: Object.fromEntries(operation.cost),
      state: 'open',
      madeAtMs,
      expiresAtMs: outcome.expiresAtMs,
      keepUntilMs: Math.max(settleByMs, outcome.expiresAtMs + SETTLE_WINDOW_MS),
      shares,
    });
  }

  private changeHold(action: HoldChange, step: Step): Status {
    const { operation, outcome } = step;
    const { verb } = action;
    const found = this.holds.find(action.hold.id);
    if (outcome.atMs >= (found?.keepUntilMs ?? action.hold.settleByMs))
      return 'reservation_expired';
    if (!found && this.finished.wasEvicted(operation.tenant.id, action.hold.madeAtMs)) {
      return verb === 'extend' ? 'reservation_closed' : 'repeated';
    }
    const hold = found ?? this.holds.addLost(operation.tenant.id, action.hold);

    if (hold.state === 'settled') {
      const isSame = verb === 'settle' && hold.fingerprint === action.fingerprint;
      return isSame ? 'repeated' : 'reservation_closed';
    }
    if (hold.state === 'released') return verb === 'release' ? 'repeated' : 'reservation_closed';

    if (verb === 'extend') {
      if (hold.state === 'expired') return 'reservation_expired';
      outcome.expiresAtMs = outcome.atMs + action.ttlMs;
      this.holds.expireAt(hold, outcome.expiresAtMs);
      hold.keepUntilMs = Math.max(hold.keepUntilMs, outcome.expiresAtMs + SETTLE_WINDOW_MS);
    } else if (verb === 'settle') {
      this.settle(hold, step);
      hold.fingerprint = action.fingerprint;
      this.holds.close(hold, 'settled', outcome.atMs);
    } else {
      this.holds.close(hold, 'released', outcome.atMs);
    }
    return 'done';
  }

  /** A bucket has refilled since the hold took from it, so it pays only the difference. */
  private settle(hold: Hold, { operation, balances }: Step): void {
    apportion(balances.readings, operation).forEach((amount, slot) => {
      const reading = balances.readings[slot]!;
      const { accountId, balanceId } = balances.addresses[slot]!;
      const isBucket = reading.term.kind === 'bucket';
      const share = isBucket
        ? hold.shares.find((held) => held.accountId === accountId && held.balanceId === balanceId)
        : undefined;
      if (isBucket && !share && reading.term.mode === 'shadow') return;
      reading.charged = amount;
      balances.spend(slot, amount - (share?.amount ?? 0));
      if (share) share.amount = 0;
    });
  }

  private undo(operation: Operation, outcome: Outcome, nowMs: number): Status {
    if (outcome.status !== 'done') return 'done';
    const { action } = operation;
    const idempotency = idempotencyOf(action);
    if (idempotency && !this.idempotency.rollBack(idempotency)) return 'refused';
    const hold = action.verb === 'reserve' && this.holds.find(action.hold.id);
    if (hold) this.holds.close(hold, 'released', nowMs);
    for (const adjustment of effectsOf({ operation, outcome, voided: true })) {
      this.accounts.adjust(adjustment);
    }
    return 'done';
  }
}
