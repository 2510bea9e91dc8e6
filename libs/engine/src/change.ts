interface BalanceReference {
  tenantId: string;
  ownerId: string;
  balanceId: string;
}

/** A correction to a balance that no call makes: a grant, a reset, a restored total. */
export type Adjustment =
  | (BalanceReference & { kind: 'budget'; periodEndMs: number; used: number; granted: number })
  /** Adds permits, up to the capacity, or takes them. */
  | (BalanceReference & { kind: 'bucket'; permits: number })
  /** Drops every balance of a deleted key or tenant. */
  | { kind: 'forget'; tenantId: string; ownerId: string };

/** A committed change, as the engine's fence takes it in. */
export interface Change {
  revision: number;
  /** The ids of whatever caches must drop. */
  touched: string[];
  adjustments: Adjustment[];
}
