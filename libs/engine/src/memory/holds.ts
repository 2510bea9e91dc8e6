import { addPermits } from '../rules/bucket';
import { HOLD_STATES, type HoldRecord, type HoldState, type Share } from '../rules/call-record';
import { SETTLE_WINDOW_MS } from '../rules/operation';
import { boundedSum, emptyTally, type Tally } from '../rules/tally';
import { type Accounts, isBucket } from './accounts';
import type { FinishedRecords, Hold } from './records';

interface TenantHolds {
  open: Map<string, Hold>;
  /** No open hold expires before this. */
  nextExpiryMs: number;
}

/** Open reservations. One that closes or expires joins the finished records. */
export class Holds {
  private readonly byTenant = new Map<string, TenantHolds>();

  constructor(
    private readonly accounts: Accounts,
    private readonly finished: FinishedRecords,
  ) {}

  find(tenantId: string, id: string): Hold | undefined {
    return this.byTenant.get(tenantId)?.open.get(id) ?? this.finished.find<Hold>(id);
  }

  countOpen(tenantId: string): number {
    return this.byTenant.get(tenantId)?.open.size ?? 0;
  }

  /** Opens a hold, or moves the expiry of one that is open. */
  holdUntil(id: string, hold: Omit<Hold, 'state' | 'expiresAtMs'>, expiresAtMs: number): void {
    const holds = this.byTenant.get(hold.tenantId) ?? { open: new Map(), nextExpiryMs: Infinity };
    const keepUntilMs = Math.max(hold.keepUntilMs, expiresAtMs + SETTLE_WINDOW_MS);
    holds.open.set(id, { ...hold, state: 'open', expiresAtMs, keepUntilMs });
    if (!hold.onExpiry) holds.nextExpiryMs = Math.min(holds.nextExpiryMs, expiresAtMs);
    this.byTenant.set(hold.tenantId, holds);
  }

  /** Gives back whatever the hold still has. */
  close(id: string, hold: Hold, state: HoldState, fingerprint?: string): void {
    for (const share of hold.shares) {
      const balance = this.accounts.find(share);
      if (balance && isBucket(balance)) addPermits(balance, share.amount);
      else if (balance) balance.held = Math.max(0, balance.held - share.amount);
    }
    this.byTenant.get(hold.tenantId)?.open.delete(id);
    this.finished.add(id, { ...hold, state, shares: [], fingerprint });
  }

  /** Takes in what Postgres has of a hold, where that is further on than what is here. */
  restore(stored: HoldRecord, nowMs: number): void {
    const { id, tenantId, expiresAtMs, keepUntilMs, extendedAtMs, onExpiry } = stored;
    const hold = this.find(tenantId, id);
    if (stored.state !== 'open' || (expiresAtMs <= nowMs && !onExpiry)) {
      const state = stored.state === 'open' ? 'expired' : stored.state;
      const unknown = { tenantId, state, expiresAtMs, keepUntilMs, extendedAtMs, shares: [] };
      const isFurther = hold && HOLD_STATES.indexOf(state) > HOLD_STATES.indexOf(hold.state);
      if (!hold || (isFurther && state !== 'expired')) {
        this.close(id, hold ?? unknown, state, stored.fingerprint);
      }
    } else if (!hold) {
      const shares = structuredClone(stored.shares);
      for (const share of shares) this.holdAgain(share);
      this.holdUntil(id, { tenantId, keepUntilMs, extendedAtMs, shares, onExpiry }, expiresAtMs);
    } else if (hold.state === 'open' && hold.expiresAtMs < expiresAtMs) {
      this.holdUntil(id, { ...hold, extendedAtMs }, expiresAtMs);
    }
  }

  expireDue(tenantId: string, nowMs: number): void {
    const holds = this.byTenant.get(tenantId);
    if (!holds || nowMs < holds.nextExpiryMs) return;
    holds.nextExpiryMs = Infinity;
    for (const [id, hold] of holds.open) {
      if (hold.onExpiry) continue;
      if (hold.expiresAtMs <= nowMs) this.close(id, hold, 'expired');
      else holds.nextExpiryMs = Math.min(holds.nextExpiryMs, hold.expiresAtMs);
    }
    if (holds.open.size === 0) this.byTenant.delete(tenantId);
  }

  sweep(nowMs: number): void {
    for (const tenantId of this.byTenant.keys()) this.expireDue(tenantId, nowMs);
  }

  /** Buckets outlive a recovery, so only a tally needs its share again. */
  private holdAgain(share: Share): void {
    if (share.isBucket || share.amount === 0) return;
    const tally = (this.accounts.find(share) as Tally | undefined) ?? emptyTally();
    tally.held = boundedSum(tally.held, share.amount);
    this.accounts.keep(share, tally);
  }
}
