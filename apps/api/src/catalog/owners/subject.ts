import type { Owner, Prices } from '@weir/engine';
import type { KeyRow, TenantRow } from './lookup-query';
import type { OwnerPlans } from './past-limits';

/** Something cached, which is marked when the cache stops vouching for it. */
export interface Evictable {
  evicted?: boolean;
}

/** A key in its tenant, or a tenant alone, with the limits in force. */
export interface Subject {
  key: KeyRow | undefined;
  keyOwner: Owner | undefined;
  tenant: TenantRow;
  tenantOwner: Owner;
  tenantPlans: OwnerPlans;
  /** The tenant's price list, under its plan and under its next. */
  prices: Prices | undefined;
  nextPrices: Prices | undefined;
  /** What it was made from. */
  parts: Evictable[];
}

export function isFresh(parts: Evictable[]): boolean {
  for (const part of parts) if (part.evicted) return false;
  return true;
}
