import type { OpenHold } from '../engine';
import { addPermits } from '../rules/bucket';
import { type Accounts, isBucket } from './accounts';

/** What a hold took from one balance. */
export interface Share {
  ownerId: string;
  balanceId: string;
  amount: number;
}

export interface Hold extends OpenHold {
  tenantId: string;
  state: 'open' | 'expired' | 'settled' | 'released';
  keepUntilMs: number;
  shares: Share[];
  /** Of the cost that it was settled at. */
  fingerprint?: string;
}

/** Reservations, open and remembered. */
export class Holds {
  private readonly byId = new Map<string, Hold>();
  private readonly openByTenant = new Map<string, Set<Hold>>();
  /** No open hold of the tenant expires before this. */
  private readonly nextExpiryMs = new Map<string, number>();

  constructor(private readonly accounts: Accounts) {}

  find(id: string): Hold | undefined {
    return this.byId.get(id);
  }

  openOf(tenantId: string): Hold[] {
    return [...(this.openByTenant.get(tenantId) ?? [])];
  }

  add(id: string, hold: Hold): void {
    const account = this.accounts.of(hold.tenantId);
    this.byId.set(id, hold);
    account.recordCount += 1;
    if (hold.state !== 'open') return;
    account.holdCount += 1;
    const open = this.openByTenant.get(hold.tenantId) ?? new Set();
    this.openByTenant.set(hold.tenantId, open.add(hold));
    this.expireAt(hold, hold.expiresAtMs);
  }

  expireAt(hold: Hold, expiresAtMs: number): void {
    hold.expiresAtMs = expiresAtMs;
    const nextMs = this.nextExpiryMs.get(hold.tenantId) ?? Infinity;
    this.nextExpiryMs.set(hold.tenantId, Math.min(nextMs, expiresAtMs));
  }

  /** Gives back whatever the hold still has. */
  close(hold: Hold, state: Hold['state']): void {
    for (const share of hold.shares) {
      const balance = this.accounts.of(share.ownerId).balances.get(share.balanceId);
      if (balance && isBucket(balance)) addPermits(balance, share.amount);
      else if (balance) balance.held = Math.max(0, balance.held - share.amount);
      share.amount = 0;
    }
    if (hold.state === 'open') {
      this.accounts.of(hold.tenantId).holdCount -= 1;
      this.openByTenant.get(hold.tenantId)!.delete(hold);
    }
    hold.state = state;
  }

  expireDue(tenantId: string, nowMs: number): void {
    if (nowMs < (this.nextExpiryMs.get(tenantId) ?? Infinity)) return;
    this.nextExpiryMs.delete(tenantId);
    for (const hold of this.openOf(tenantId)) {
      if (hold.expiresAtMs <= nowMs) this.close(hold, 'expired');
      else this.expireAt(hold, hold.expiresAtMs);
    }
  }

  freeAll(): void {
    for (const tenantId of this.openByTenant.keys()) this.expireDue(tenantId, Infinity);
  }

  sweep(nowMs: number): void {
    for (const tenantId of this.openByTenant.keys()) this.expireDue(tenantId, nowMs);
    for (const [id, hold] of this.byId) {
      if (hold.keepUntilMs > nowMs) continue;
      this.byId.delete(id);
      this.accounts.of(hold.tenantId).recordCount -= 1;
    }
  }
}
