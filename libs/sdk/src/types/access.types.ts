import type { Cost } from './limit.types';
import type { TenantPageQuery } from './page.types';

export type Role = 'enforce' | 'viewer' | 'admin';

/** What `/v1/gate` asks for on each request made with this access token. */
export interface GateSettings {
  cost?: Cost;
  scope?: string;
  maxWaitMs?: number;
  refusalStatus?: 429 | 403;
  /** The request header that gives each label, such as `{ ip: 'X-Real-IP' }`. */
  labels?: Record<string, string>;
  /** Whose limits decide a request with no key. Not with `scope`. */
  keylessTenantId?: string;
}

export interface CreateAccessToken {
  name: string;
  role: Role;
  tenantId?: string | null;
  gate?: GateSettings | null;
}

export interface MadeByQuery extends TenantPageQuery {
  /** What this operator or access token made, itself or through any chain of tokens. */
  createdBy?: string;
}

export type AccessTokenQuery = MadeByQuery;

export interface Maker {
  type: 'operator' | 'access_token' | 'portal' | 'system';
  id: string;
  name: string;
  /** The operator has been removed. */
  removed?: true;
}

export interface AccessToken extends Required<CreateAccessToken> {
  id: string;
  tenantName: string | null;
  hint: string;
  createdBy?: Maker;
  createdAt: string;
}

export interface IssuedAccessToken extends AccessToken {
  /** Shown only now. */
  secret: string;
}

export interface InviteOperator {
  email: string;
  name: string;
  role: 'viewer' | 'admin';
  tenantId?: string | null;
}

export interface UpdateOperator extends Partial<Pick<InviteOperator, 'name' | 'role'>> {
  /** Access tokens to revoke, webhooks to disable and operators to remove in the same change. */
  withdraw?: string[];
  version?: number;
}

export interface Operator extends Required<InviteOperator> {
  id: string;
  tenantName: string | null;
  status: 'invited' | 'active';
  lastSignInAt: string | null;
  /** In lists: an invitation or password-reset link that still works, and who made it. */
  openLink?: { expiresAt: string; issuerId: string | null };
  version: number;
  createdAt: string;
}

export interface Invitation extends Operator {
  /** Works once. */
  link: string;
  linkExpiresAt: string;
}
