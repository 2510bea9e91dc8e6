import type { UseQueryResult } from '@tanstack/react-query';
import type { Page, PriceListSummary } from '@weir/contracts';
import type { ReactNode } from 'react';
import { useRead } from '../api/api.hooks';
import { ResourceLink } from '../search/resource.link';
import { useOperator } from '../session/operator.context';

/** Without their prices, which may be megabytes. Only the platform's operators read them. */
export function usePriceLists(q?: string): UseQueryResult<Page<PriceListSummary>> {
  const { seesAllTenants } = useOperator();
  return useRead('listPriceLists', seesAllTenants ? { query: { q, pageSize: 1000 } } : null);
}

export function PriceListLink({ id }: { id: string }): ReactNode {
  const [list] = usePriceLists(id).data?.items ?? [];
  if (!list) return 'Set by the platform';
  return (
    <ResourceLink type="price-list" id={id}>
      {list.name}
    </ResourceLink>
  );
}
