import type { Labels, Limit, OwnerKind } from '@weir/contracts';

/** A key or a tenant, as far as its balances are concerned. */
export interface Owner {
  id: string;
  name: string;
  planId: string | null;
  planName: string | null;
  limits: Limit[];
  dormantLimits?: string[];
  status: string;
  /** A key's. */
  labels?: Labels;
}

export const OWNER_ROUTES = {
  key: {
    balance: 'getKeyBalance',
    holds: 'listKeyHolds',
    grant: 'grantToKey',
    grants: 'listKeyGrants',
    voidGrant: 'voidKeyGrant',
    reset: 'resetKeyLimit',
  },
  tenant: {
    balance: 'getTenantBalance',
    holds: 'listTenantHolds',
    grant: 'grantToTenant',
    grants: 'listTenantGrants',
    voidGrant: 'voidTenantGrant',
    reset: 'resetTenantLimit',
  },
} as const satisfies Record<OwnerKind, object>;
