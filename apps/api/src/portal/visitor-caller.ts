import type { Caller } from '../access/caller';
import type { Visitor } from '../access/portal-visitor';

/** The visitor as other services know callers: confined to its tenant. */
export function callerOf({ sessionId, tenant, keyedRequest }: Visitor): Caller {
  return {
    type: 'portal',
    id: sessionId,
    name: 'Customer',
    role: 'viewer',
    tenantId: tenant.id,
    keyedRequest,
  };
}
