import Link from 'next/link';
import type { ReactNode } from 'react';
import { hrefOf, type UrlState } from '../filters/url-state';
import { useCarriedView } from '../filters/view.hook';

export type ResourceType = 'tenant' | 'key' | 'plan' | 'webhook' | 'price-list';

export function detailHref(type: ResourceType, id: string, state: UrlState = {}): string {
  return hrefOf(`/${type}s/detail/`, { id, ...state });
}

interface ResourceLinkProps {
  type: ResourceType;
  id: string;
  children: ReactNode;
}

/** Carries the view to a page with traffic, so that a moment or a user can be followed from page to page. */
export function ResourceLink({ type, id, children }: ResourceLinkProps): ReactNode {
  const { times, labels } = useCarriedView();
  const hasTraffic = type !== 'webhook' && type !== 'price-list';
  return (
    <Link
      href={detailHref(type, id, hasTraffic ? { ...times, ...labels } : {})}
      prefetch={false}
      className="link wrap-anywhere"
    >
      {children}
    </Link>
  );
}

export function PlanLink({
  of,
}: {
  of: { planId: string | null; planName: string | null };
}): ReactNode {
  if (!of.planId) return <span className="text-muted">No plan</span>;
  return (
    <ResourceLink type="plan" id={of.planId}>
      {of.planName ?? of.planId}
    </ResourceLink>
  );
}

export function TenantLink({
  of,
}: {
  of: { tenantId: string | null; tenantName: string | null };
}): ReactNode {
  if (!of.tenantId) return <span className="text-muted">All tenants</span>;
  return (
    <ResourceLink type="tenant" id={of.tenantId}>
      {of.tenantName ?? of.tenantId}
    </ResourceLink>
  );
}
