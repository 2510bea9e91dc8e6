import type { OwnerKind } from '@weir/contracts';
import type { EngineCaps } from '../engine';
import { addPermits } from '../rules/bucket';
import type { Adjustment } from '../rules/change';
import {
  type HoldReference,
  type Operation,
  type Outcome,
  type Owner,
  type Reading,
  SETTLE_WINDOW_MS,
  type Status,
} from '../rules/operation';
import { boundedSum } from '../rules/tally';
import { decisiveReading } from '../rules/verdict';
import { Accounts, isBucket } from './accounts';
import { type Hold, Holds, type Share } from './holds';
import { heldAmountOf, weigh } from './weigh';

interface Remembered {
  tenantId: string;
  fingerprint: string;
  keepUntilMs: number;
  outcome: Outcome;
}

function ownerIdOf(reading: Reading, { key, tenant }: Operation): string {
  return reading.owner === 'key' ? key!.id : tenant.id;
}

function spend({ term, balance }: Reading, amount: number): void {
  if (isBucket(balance)) addPermits(balance, -amount);
  else if (term.kind === 'budget') balance.used = boundedSum(balance.used, amount);
}

/** The rules of a decision, over balances in memory. The Lua follows this file. */
export class Decider {
  readonly accounts = new Accounts();
  readonly holds = new Holds(this.accounts);
  private readonly remembered = new Map<string, Remembered>();

  constructor(private readonly caps: Pick<EngineCaps, 'maxHolds' | 'maxRecords'>) {}

  decide(operation: Operation, nowMs: number): Outcome {
    const outcome: Outcome = { status: 'refused', atMs: nowMs, readings: [], expiresAtMs: 0 };
    if (operation.verb === 'refuse') return outcome;
    const { tenant, key, details } = operation;
    const once = details?.once;

    const first = once && this.remembered.get(once.id);
    if (first && first.keepUntilMs > nowMs) {
      if (first.fingerprint === once.fingerprint) return { ...first.outcome, status: 'repeated' };
      return { ...outcome, status: 'idempotency_conflict' };
    }

    this.holds.expireDue(tenant.id, nowMs);
    outcome.readings = [...this.read('key', key, nowMs), ...this.read('tenant', tenant, nowMs)];
    outcome.status = this.carryOut(operation, outcome);
    for (const reading of outcome.readings) reading.balance = { ...reading.balance };

    if (once && outcome.status === 'done') {
      if (!first) this.accounts.of(tenant.id).recordCount += 1;
      this.remembered.set(once.id, {
        tenantId: tenant.id,
        fingerprint: once.fingerprint,
        keepUntilMs: nowMs + once.keepMs,
        outcome: { ...outcome, ticket: details.ticket },
      });
    }
    return outcome;
  }

  adjust(adjustment: Adjustment): void {
    if (adjustment.kind !== 'close') return this.accounts.adjust(adjustment);
    const hold =
      this.holds.find(adjustment.hold.id) ?? this.addLostHold(adjustment.tenantId, adjustment.hold);
    hold.fingerprint = adjustment.fingerprint;
    this.holds.close(hold, adjustment.state);
  }

  sweep(nowMs: number): void {
    this.holds.sweep(nowMs);
    for (const [id, { tenantId, keepUntilMs }] of this.remembered) {
      if (keepUntilMs > nowMs) continue;
      this.remembered.delete(id);
      this.accounts.of(tenantId).recordCount -= 1;
    }
    this.accounts.dropResting(nowMs);
  }

  private read(kind: OwnerKind, owner: Owner | undefined, nowMs: number): Reading[] {
    if (!owner) return [];
    const { limits } = owner.limits.termsAt(nowMs);
    this.accounts.dropSurplus(owner.id, limits);
    return limits.map((term) => ({
      owner: kind,
      term,
      balance: this.accounts.balanceOf(owner, term, nowMs),
      waitMs: 0,
      exceeded: false,
    }));
  }

  private carryOut(operation: Operation, outcome: Outcome): Status {
    const { verb, cost } = operation;
    if (verb === 'read') return 'done';
    if (verb === 'settle' || verb === 'release' || verb === 'extend') {
      return this.changeHold(operation, outcome);
    }

    if (verb !== 'charge' && !weigh(outcome.readings, operation, outcome.atMs)) return 'refused';
    const { holdCount, recordCount } = this.accounts.of(operation.tenant.id);
    if (verb === 'reserve' && holdCount >= this.caps.maxHolds) return 'too_many_holds';
    const remembers = verb === 'reserve' || operation.details?.once;
    if (remembers && recordCount >= this.caps.maxRecords) return 'too_many_records';

    // A shadow bucket that would have refused is spared; a shadow budget counts on.
    const charged = outcome.readings.filter(
      ({ exceeded, term }) => !exceeded || term.kind !== 'bucket',
    );
    if (verb === 'reserve') this.reserve(operation, charged, outcome);
    else for (const reading of charged) spend(reading, cost.get(reading.term.meter) ?? 0);
    return 'done';
  }

  private reserve(operation: Operation, readings: Reading[], outcome: Outcome): void {
    const shares = readings.map((reading): Share => {
      const { balance, term } = reading;
      const amount = heldAmountOf(reading, operation);
      if (isBucket(balance)) addPermits(balance, -amount);
      else balance.held = boundedSum(balance.held, amount);
      return { ownerId: ownerIdOf(reading, operation), balanceId: term.balanceId, amount };
    });
    const startMs = outcome.atMs + (decisiveReading(outcome)?.waitMs ?? 0);
    outcome.expiresAtMs = startMs + operation.details!.ttlMs!;
    const { id, settleByMs } = operation.details!.hold!;
    this.holds.add(id, {
      tenantId: operation.tenant.id,
      keyId: operation.key?.id ?? null,
      cost: Object.fromEntries(operation.cost),
      state: 'open',
      expiresAtMs: outcome.expiresAtMs,
      keepUntilMs: Math.max(settleByMs, outcome.expiresAtMs + SETTLE_WINDOW_MS),
      shares,
    });
  }

  /** Stands in for a hold that this engine does not have, as one that has expired. */
  private addLostHold(tenantId: string, { id, settleByMs }: HoldReference): Hold {
    const hold: Hold = {
      tenantId,
      keyId: null,
      cost: {},
      state: 'expired',
      expiresAtMs: 0,
      keepUntilMs: settleByMs,
      shares: [],
    };
    this.holds.add(id, hold);
    return hold;
  }

  private changeHold(operation: Operation, outcome: Outcome): Status {
    const { verb, details } = operation;
    const { id, settleByMs } = details!.hold!;
    const found = this.holds.find(id);
    if (outcome.atMs >= (found?.keepUntilMs ?? settleByMs)) return 'reservation_expired';
    const hold = found ?? this.addLostHold(operation.tenant.id, details!.hold!);

    if (hold.state === 'settled' || hold.state === 'released') {
      const same =
        hold.state === 'settled'
          ? verb === 'settle' && hold.fingerprint === details!.fingerprint
          : verb === 'release';
      return same ? 'repeated' : 'reservation_closed';
    }

    if (verb === 'extend') {
      if (hold.state === 'expired') return 'reservation_expired';
      outcome.expiresAtMs = outcome.atMs + details!.ttlMs!;
      this.holds.expireAt(hold, outcome.expiresAtMs);
      hold.keepUntilMs = Math.max(hold.keepUntilMs, outcome.expiresAtMs + SETTLE_WINDOW_MS);
    } else if (verb === 'settle') {
      for (const reading of outcome.readings) this.settleLimit(reading, operation, hold);
      hold.fingerprint = details!.fingerprint;
      this.holds.close(hold, 'settled');
    } else {
      this.holds.close(hold, 'released');
    }
    return 'done';
  }

  /** A bucket has refilled since the hold took from it, so it pays only the difference. */
  private settleLimit(reading: Reading, operation: Operation, hold: Hold): void {
    const { term } = reading;
    const amount = operation.cost.get(term.meter) ?? 0;
    if (term.kind !== 'bucket') return spend(reading, amount);
    const ownerId = ownerIdOf(reading, operation);
    const share = hold.shares.find((s) => s.ownerId === ownerId && s.balanceId === term.balanceId);
    if (share || term.mode === 'enforce') spend(reading, amount - (share?.amount ?? 0));
    if (share) share.amount = 0;
  }
}
