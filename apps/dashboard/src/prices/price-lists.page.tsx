'use client';

import type { PriceListSummary } from '@weir/contracts';
import { Plus, Tags } from 'lucide-react';
import type { ReactNode } from 'react';
import { useList } from '../api/api.hooks';
import { TextFilter } from '../filters/list.filters';
import { useUrlState } from '../filters/url-state';
import { formatNumber } from '../format/number.format';
import { ResourceLink } from '../search/resource.link';
import { useOperator } from '../session/operator.context';
import { ListCard } from '../shell/list.card';
import {
  Button,
  type Column,
  Empty,
  Moment,
  PageHeader,
  Stacked,
  Toolbar,
  useDialogs,
} from '../ui';
import { NewPriceListDialog } from './price-list.dialogs';

const COLUMNS: Column<PriceListSummary>[] = [
  {
    header: 'Name',
    cell: ({ id, name, externalId }) => (
      <Stacked below={externalId}>
        <ResourceLink type="price-list" id={id}>
          {name}
        </ResourceLink>
      </Stacked>
    ),
  },
  { header: 'Meter', cell: ({ meter }) => meter },
  { header: 'Prices', kind: 'number', cell: ({ priceCount }) => formatNumber(priceCount) },
  {
    header: 'Changed',
    kind: 'number',
    secondary: true,
    cell: ({ updatedAt }) => <Moment at={updatedAt} />,
  },
];

export function PriceListsPage(): ReactNode {
  const [{ q }] = useUrlState();
  const { open } = useDialogs();
  const list = useList('listPriceLists', { query: { q } });
  return (
    <>
      <PageHeader title="Prices" description="Turn what a call uses into what it costs.">
        {useOperator().isPlatformAdmin && (
          <Button variant="primary" icon={Plus} onClick={() => open(<NewPriceListDialog />)}>
            New price list
          </Button>
        )}
      </PageHeader>
      <Toolbar>
        <TextFilter label="Filter by name" />
      </Toolbar>
      <ListCard label="Price lists" list={list} columns={COLUMNS}>
        <Empty icon={Tags} title="No price lists yet">
          Make one to keep budgets in dollars, or to have some routes cost more than others.
        </Empty>
      </ListCard>
    </>
  );
}
