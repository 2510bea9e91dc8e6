import type { CreateKey } from './key.types';

/** What the keys that a customer makes are like. */
export interface PortalKeyTerms extends Pick<CreateKey, 'planId' | 'scopes' | 'labels'> {
  /** How many such keys, by default 10. A revoked one counts while it has used a budget of this period. */
  max?: number;
}

export interface CreatePortalLink {
  /** Lets the customer make such keys, and revoke any of the tenant's. Without it, they only read. */
  keys?: PortalKeyTerms | null;
  /** Where the portal leads back to. */
  returnUrl?: string | null;
}

export interface PortalLink {
  id: string;
  url: string;
  expiresAt: string;
}

/** A link that still works, or the session that it opened. */
export interface LivePortalLink {
  id: string;
  opened: boolean;
  makesKeys: boolean;
  /** The operator or access token that asked for it. */
  issuerId: string;
  expiresAt: string;
}
