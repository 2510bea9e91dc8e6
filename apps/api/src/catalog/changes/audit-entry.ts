import type { Actor, AuditEntry } from './change-draft';

/** Weir acting by itself, or from its command line. */
export const SYSTEM: Actor = { type: 'system', id: 'weir', name: 'Weir' };

interface Shown {
  id: string;
  name: string;
  tenantId: string | null;
}

/** The audit entry of a resource that names itself and its tenant. */
export function auditEntry<Resource extends Shown>(
  action: string,
  states: { before: Resource; after?: Resource } | { before?: Resource; after: Resource },
): AuditEntry {
  const { id, name, tenantId } = (states.after ?? states.before)!;
  return { action, resourceId: id, resourceName: name, tenantId, ...states };
}
