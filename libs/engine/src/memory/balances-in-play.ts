import type { OwnerKind } from '@weir/contracts';
import { type Address, addressOf } from '../rules/balance-id';
import { addPermits } from '../rules/bucket';
import { NEVER_MS } from '../rules/calendar';
import type { Operation, OwnerTerms, Reading } from '../rules/operation';
import { boundedSum, type Tally } from '../rules/tally';
import { isDetached } from '../rules/terms';
import { type Accounts, type Balance, bringUpToDate, isBucket, newBalance } from './accounts';

/** One operation's balances, brought up to now. A detached one is kept only once it is changed. */
export class BalancesInPlay {
  readonly readings: Reading[] = [];
  readonly addresses: Address[] = [];
  /** Set once there is known to be room for every new balance. */
  private hasRoom = false;
  private readonly source: string;

  constructor(
    private readonly accounts: Accounts,
    private readonly operation: Operation,
    private readonly nowMs: number,
  ) {
    this.source = (operation.key ?? operation.tenant).id;
    if (operation.key) this.read('key', operation.key);
    this.read('tenant', operation.tenant);
  }

  spend(slot: number, amount: number): void {
    if (amount === 0) return;
    const balance = this.changing(slot);
    if (isBucket(balance)) addPermits(balance, -amount);
    else balance.used = boundedSum(balance.used, amount);
  }

  hold(slot: number, amount: number): void {
    if (amount === 0) return;
    const balance = this.changing(slot);
    if (isBucket(balance)) addPermits(balance, -amount);
    else balance.held = boundedSum(balance.held, amount);
  }

  withdraw(slot: number, amount: number): void {
    if (amount === 0) return;
    const tally = this.changing(slot) as Tally;
    tally.granted = boundedSum(tally.granted, -amount);
  }

  /** False if an enforced limit needs a new balance past the cap. A shadow limit is then skipped. */
  findRoom(amounts: number[]): boolean {
    for (const [slot, reading] of this.readings.entries()) {
      const { accountId } = this.addresses[slot]!;
      const isNew = amounts[slot] !== 0 && this.accounts.unkept.has(accountId);
      if (!isNew || this.fits(slot)) continue;
      if (reading.term.mode === 'enforce') {
        Object.assign(reading, { exceeded: true, waitMs: NEVER_MS });
        return false;
      }
      Object.assign(reading, { skipped: true, exceeded: false, waitMs: 0 });
      amounts[slot] = 0;
    }
    this.hasRoom = true;
    return true;
  }

  private fits(slot: number): boolean {
    const { per, mode } = this.readings[slot]!.term;
    const { accountId } = this.addresses[slot]!;
    return !per || this.accounts.room.admits(accountId, this.source, mode === 'shadow');
  }

  /** A new balance that a charge has no room for is left out. */
  private changing(slot: number): Balance {
    const { term, balance } = this.readings[slot]!;
    const address = this.addresses[slot]!;
    if (term.isGrant) this.accounts.keepGrant(address, balance);
    else if (this.accounts.unkept.has(address.accountId)) {
      if (this.hasRoom || this.fits(slot)) this.accounts.keep(address, balance, this.source);
      else if (!isBucket(balance)) this.accounts.room.leaveOut(address.accountId, balance.endMs);
    }
    return balance;
  }

  private read(owner: OwnerKind, { id, terms, editedAtMs }: OwnerTerms): void {
    const { accounts, operation, nowMs } = this;
    accounts.dropSurplus(id, terms);
    for (const term of terms.limits) {
      const balanceId = operation.balanceIds[this.readings.length]!;
      const address = addressOf(operation.tenant.id, id, balanceId);
      let balance = accounts.find(address);
      if (!balance) {
        balance = newBalance(term, nowMs);
        if (isDetached(term)) accounts.unkept.set(address.accountId, balance);
        else accounts.keep(address, balance);
      }
      bringUpToDate(balance, term, editedAtMs, nowMs);
      this.addresses.push(address);
      this.readings.push({
        owner,
        term,
        balance,
        waitMs: 0,
        exceeded: false,
        skipped: false,
        charged: 0,
      });
    }
  }
}
