import type { Access, Role } from '@weir/contracts';
import type { Actor } from '../catalog/changes/change-draft';
import { notFound, ProblemError } from '../platform/http/problem';

export interface Caller extends Actor {
  role: Role;
  /** Null for the whole platform. */
  tenantId: string | null;
}

type RestrictedAccess = Exclude<Access, 'public' | 'key' | 'portal'>;

export function isPlatformAdmin({ role, tenantId }: Caller): boolean {
  return role === 'admin' && tenantId === null;
}

const RULES: Record<RestrictedAccess, { needs: string; admits(caller: Caller): boolean }> = {
  decide: { needs: 'the enforce or admin role', admits: ({ role }) => role !== 'viewer' },
  read: { needs: 'the viewer or admin role', admits: ({ role }) => role !== 'enforce' },
  write: { needs: 'the admin role', admits: ({ role }) => role === 'admin' },
  platform: { needs: 'an admin of the whole platform', admits: isPlatformAdmin },
  monitor: {
    needs: 'a viewer or admin of the whole platform',
    admits: ({ role, tenantId }) => role !== 'enforce' && tenantId === null,
  },
  operator: { needs: 'a signed-in operator', admits: ({ type }) => type === 'operator' },
};

export function authorize(caller: Caller, access: RestrictedAccess): void {
  const rule = RULES[access];
  if (!rule.admits(caller)) throw new ProblemError('forbidden', `This needs ${rule.needs}.`);
}

/** The one tenant that a query must keep to, or undefined for all. Another's tenant is 404. */
export function tenantScope(caller: Caller, requested?: string | null): string | undefined {
  if (caller.tenantId === null) return requested ?? undefined;
  if (requested != null && requested !== caller.tenantId) throw notFound('tenant');
  return caller.tenantId;
}
