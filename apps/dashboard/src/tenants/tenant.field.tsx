import type { ReactNode } from 'react';
import { invalidInput } from '../api/api.error';
import { ResourceField } from '../filters/resource.picker';
import { useOperator } from '../session/operator.context';
import type { Binding } from '../ui';

/** A tenant's own operators have no choice to make. */
export function TenantField(
  props: Binding<string> & { noneLabel?: string; hint?: string },
): ReactNode {
  return useOperator().seesAllTenants && <ResourceField type="tenant" label="Tenant" {...props} />;
}

/** What a TenantField starts with. */
export function useInitialTenantId(suggested: string = ''): string {
  return useOperator().operator.tenantId ?? suggested;
}

export function requireTenant(tenantId: string): string {
  if (!tenantId) throw invalidInput([{ path: 'tenantId', message: 'Choose a tenant' }]);
  return tenantId;
}
