import { type Caller, tenantScope } from '../access/caller';
import type { Visitor } from '../access/portal-visitor';

/**
 * The visitor as other services know callers: confined to its tenant. A browser has one session,
 * so a page names the tenant that it shows, and is refused if another tab has opened another's.
 */
export function callerOf(
  { sessionId, tenant, keyedRequest }: Visitor,
  shownTenantId?: string,
): Caller {
  const caller: Caller = {
    type: 'portal',
    id: sessionId,
    name: 'Customer',
    role: 'viewer',
    tenantId: tenant.id,
    keyedRequest,
  };
  tenantScope(caller, shownTenantId);
  return caller;
}
