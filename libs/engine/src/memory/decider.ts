import type { EngineCaps, OnFill } from '../engine';
import { apportion, sharesOf, withdrawalsOf } from '../rules/apportion';
import { stateAfter } from '../rules/call-record';
import type { Adjustment } from '../rules/change';
import { isAfter } from '../rules/journal';
import {
  type Admission,
  countOf,
  type HoldChange,
  idempotencyOf,
  type Operation,
  type Outcome,
  type Reserving,
  type Status,
  type Undo,
  type Withdrawal,
} from '../rules/operation';
import { effectsOf } from '../rules/postings';
import { decisiveReading } from '../rules/verdict';
import { Accounts, readingOf } from './accounts';
import { BalancesInPlay } from './balances-in-play';
import { Holds } from './holds';
import { IdempotencyKeys } from './idempotency';
import { recallLeftOut } from './left-out';
import { FinishedRecords, type Hold } from './records';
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
  readonly finished = new FinishedRecords();
  readonly holds: Holds;
  /** The revision up to which changes have been taken in. */
  fence = 0;
  private readonly keys = new IdempotencyKeys(this.finished);

  /** `accounts` may have the buckets of an earlier epoch. */
  constructor(
    private readonly caps: Pick<EngineCaps, 'maxHolds' | 'maxBalances'>,
    private readonly epoch: number = 0,
    readonly accounts: Accounts = new Accounts(caps.maxBalances),
    private readonly onFill?: OnFill,
  ) {
    this.holds = new Holds(accounts, this.finished);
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
    if (adjustment.kind === 'key') this.keys.restore(adjustment, nowMs);
    else if (adjustment.kind === 'hold') this.holds.restore(adjustment, nowMs);
    else this.accounts.adjust(adjustment);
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
    this.holds.expireDue(tenant.id, nowMs);
    if (this.needsLookup(operation, nowMs)) return { ...outcome, status: 'needs_lookup' };
    const idempotency = idempotencyOf(action);
    const repeat = idempotency && this.keys.answer(idempotency, nowMs);
    if (repeat === 'conflict') return { ...outcome, status: 'idempotency_conflict' };
    if (repeat) return repeat;
    if (action.verb === 'undo') return { ...outcome, status: this.undo(action, nowMs) };

    if (!recallLeftOut(this.accounts, operation, this.fence)) {
      return { ...outcome, status: 'needs_totals' };
    }
    const balances = new BalancesInPlay(this.accounts, operation, nowMs);
    const step = { operation, balances, outcome };
    outcome.readings = balances.readings;
    if (action.verb === 'read') outcome.status = 'done';
    else if (action.verb === 'withdraw') outcome.status = this.withdraw(action, step);
    else if (action.verb === 'reserve' || !('hold' in action)) {
      outcome.status = this.admit(action, step);
      this.tellFill(step);
    } else outcome.status = this.changeHold(action, step);
    for (const reading of outcome.readings) reading.balance = readingOf(reading.balance);

    if (outcome.status === 'done' && idempotency)
      this.keys.remember(idempotency, operation, outcome);
    return outcome;
  }

  /** True if Postgres must be asked for a record. Its answer holds if nothing was dropped since. */
  private needsLookup({ action, tenant, lookup }: Operation, nowMs: number): boolean {
    const { finished, epoch } = this;
    const idempotency = idempotencyOf(action);
    const isUnknown = idempotency
      ? finished.mayLack(idempotency.keepMs, nowMs) && !finished.find(idempotency.id)
      : 'hold' in action &&
        action.verb !== 'reserve' &&
        !this.holds.find(tenant.id, action.hold.id);
    if (!isUnknown) return false;
    if (!lookup || isAfter({ epoch, seq: finished.droppedSeq }, lookup)) return true;
    if (lookup.record) this.adjust(lookup.record, nowMs);
    return false;
  }

  /** A charge has been incurred already, so nothing refuses it. */
  private admit(action: Admission, step: Step): Status {
    const { operation, balances, outcome } = step;
    const { readings } = balances;
    const mayRefuse = action.verb !== 'charge';
    if (mayRefuse && !weigh(readings, operation, action.maxWaitMs ?? 0, outcome.atMs)) {
      return 'refused';
    }
    const openHolds = this.holds.countOpen(operation.tenant.id);
    if (action.verb === 'reserve' && openHolds >= this.caps.maxHolds) return 'too_many_holds';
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

  private withdraw(action: Withdrawal, { balances }: Step): Status {
    withdrawalsOf(balances.readings, action).forEach((amount, slot) => {
      balances.readings[slot]!.charged = amount;
      balances.withdraw(slot, amount);
    });
    return 'done';
  }

  private tellFill({ operation, balances }: Step): void {
    if (operation.action.verb === 'reserve') {
      this.onFill?.('holds', this.holds.countOpen(operation.tenant.id));
    }
    balances.readings.forEach(({ term }, slot) => {
      if (term.per)
        this.onFill?.(
          'balances',
          this.accounts.room.groupSize(balances.addresses[slot]!.accountId),
        );
    });
  }

  private reserve(action: Reserving, amounts: number[], step: Step): void {
    const { operation, balances, outcome } = step;
    amounts.forEach((amount, slot) => balances.hold(slot, amount));
    outcome.expiresAtMs = outcome.atMs + (decisiveReading(outcome)?.waitMs ?? 0) + action.ttlMs;
    const shares = sharesOf(operation, balances.readings, amounts);
    const { onExpiry } = action;
    const hold = {
      tenantId: operation.tenant.id,
      keepUntilMs: action.hold.settleByMs,
      shares,
      onExpiry,
    };
    this.holds.holdUntil(action.hold.id, hold, outcome.expiresAtMs);
  }

  private changeHold(action: HoldChange, step: Step): Status {
    const { operation, outcome } = step;
    const { verb } = action;
    const { id, settleByMs: keepUntilMs } = action.hold;
    const tenantId = operation.tenant.id;
    const unknown: Hold = { tenantId, state: 'expired', expiresAtMs: 0, keepUntilMs, shares: [] };
    const hold = this.holds.find(tenantId, id) ?? unknown;
    const isDue = hold.state === 'open' && hold.expiresAtMs <= outcome.atMs;
    if (verb === 'settle' && action.expiredAtMs !== undefined) {
      if (!isDue || hold.expiresAtMs !== action.expiredAtMs) return 'reservation_closed';
    } else if (outcome.atMs >= hold.keepUntilMs) return 'reservation_expired';
    if (hold.state === 'settled') {
      const isSame = verb === 'settle' && hold.fingerprint === action.fingerprint;
      return isSame ? 'repeated' : 'reservation_closed';
    }
    if (hold.state === 'released') return verb === 'release' ? 'repeated' : 'reservation_closed';

    if (verb === 'extend') {
      if (hold.state !== 'open' || isDue) return 'reservation_expired';
      outcome.expiresAtMs = outcome.atMs + action.ttlMs;
      this.holds.holdUntil(id, { ...hold, extendedAtMs: outcome.atMs }, outcome.expiresAtMs);
      return 'done';
    }
    if (hold.state === 'charged' && !action.refund) return 'needs_lookup';
    if (action.refund) this.giveBack(action.refund);
    if (verb === 'settle') this.settle(hold, step);
    else if (action.keepBuckets) hold.shares = hold.shares.filter(({ isBucket }) => !isBucket);
    this.holds.close(
      id,
      hold,
      stateAfter(action),
      verb === 'settle' ? action.fingerprint : undefined,
    );
    return 'done';
  }

  /** A bucket has refilled since the hold took from it, so it pays only the difference. */
  private settle(hold: Hold, { operation, balances }: Step): void {
    apportion(balances.readings, operation, hold.extendedAtMs).forEach((amount, slot) => {
      const reading = balances.readings[slot]!;
      const { accountId, balanceId } = balances.addresses[slot]!;
      const isOnBucket = reading.term.kind === 'bucket' && hold.state === 'open';
      const share = isOnBucket
        ? hold.shares.find((held) => held.accountId === accountId && held.balanceId === balanceId)
        : undefined;
      if (isOnBucket && !share && reading.term.mode === 'shadow') return;
      reading.charged = amount;
      balances.spend(slot, amount - (share?.amount ?? 0));
      if (share) share.amount = 0;
    });
  }

  private giveBack({ id, operation, outcome }: Undo): void {
    for (const effect of effectsOf({ operation, outcome, undoId: id }))
      this.accounts.adjust(effect);
  }

  private undo(undo: Undo, nowMs: number): Status {
    const { id, operation, outcome } = undo;
    if (this.finished.find(id)) return 'repeated';
    const { action, tenant } = operation;
    if (outcome.status === 'done') {
      const idempotency = idempotencyOf(action);
      if (idempotency && !this.keys.rollBack(idempotency, outcome.atMs)) return 'refused';
      const hold = action.verb === 'reserve' && this.holds.find(tenant.id, action.hold.id);
      if (hold) this.holds.close(action.hold.id, hold, 'released');
    }
    this.giveBack(undo);
    this.keys.rememberUndo(id, nowMs);
    return 'done';
  }
}
