import { Injectable } from '@nestjs/common';
import { Ledger } from '../sync/ledger.service';

/** In the units of the engine's work.ts. About a second of folding, if calls are of the costliest kind. */
export const MAX_UNFOLDED_WORK = 100_000;
/** So many bytes of labels and meters cost the fold as much as a balance. */
const BYTES_PER_UNIT = 32;

interface Account {
  unfolded: number;
  folding?: Promise<void>;
}

/**
 * Keeps calls made with a tenant's own token from outrunning the fold. All tenants share the
 * journal, so a backlog would make everyone's reports late, and at its cap refuse their calls.
 */
@Injectable()
export class FoldPace {
  private readonly accounts = new Map<string, Account>();

  constructor(private readonly ledger: Ledger) {}

  /** Resolves at once, unless too much of what the tenant sent before is yet to be folded. */
  async admit(tenantId: string, work: number, bytes: number): Promise<void> {
    const account = this.accounts.get(tenantId) ?? { unfolded: 0 };
    this.accounts.set(tenantId, account);
    while (account.unfolded >= MAX_UNFOLDED_WORK) await this.fold(tenantId, account);
    account.unfolded += work + bytes / BYTES_PER_UNIT;
    // Early, so that a tenant that the fold keeps up with never waits.
    if (account.unfolded >= MAX_UNFOLDED_WORK / 2) void this.fold(tenantId, account);
  }

  private fold(tenantId: string, account: Account): Promise<void> {
    const { unfolded } = account;
    return (account.folding ??= this.ledger.keepPace(tenantId).then(() => {
      account.unfolded -= unfolded;
      account.folding = undefined;
    }));
  }
}
