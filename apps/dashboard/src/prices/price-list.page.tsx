'use client';

import { useQueryClient } from '@tanstack/react-query';
import { type Page, type PriceList, Pricer } from '@weir/contracts';
import { Pencil, Trash2 } from 'lucide-react';
import { type ReactNode, useEffect, useMemo } from 'react';
import { useRead } from '../api/api.hooks';
import { RecentChangesCard } from '../audit/recent-changes.card';
import { ResourceLink } from '../search/resource.link';
import { useOperator } from '../session/operator.context';
import { DetailFrame } from '../shell/detail.frame';
import { ManagedNotice } from '../shell/managed.notice';
import {
  Badge,
  Button,
  Card,
  Columns,
  CopyableId,
  Facts,
  Menu,
  Muted,
  PageHeader,
  useDialogs,
} from '../ui';
import { DeletePriceListDialog, EditPriceListDialog } from './price-list.dialogs';
import { usePriceLists } from './price-list.link';
import { PricesCard } from './prices.card';
import { SampleCallCard } from './sample-call.card';
import { UnpricedCard } from './unpriced.card';

const MAX_NAMED = 10;

/** Reads the prices again only once they have changed. */
function useLatestVersion({ id, version }: PriceList): void {
  const queryClient = useQueryClient();
  const { data, dataUpdatedAt } = usePriceLists(id);
  const isStale = data !== undefined && (data.items[0]?.version ?? Infinity) > version;
  useEffect(() => {
    if (isStale)
      void queryClient.invalidateQueries(
        { queryKey: ['getPriceList', { id }] },
        { cancelRefetch: false },
      );
  }, [isStale, dataUpdatedAt, id, queryClient]);
}

function Names({
  type,
  page,
}: {
  type: 'plan' | 'tenant';
  page?: Page<{ id: string; name: string }>;
}): ReactNode {
  if (!page?.items.length) return <Muted>{page ? 'None' : '…'}</Muted>;
  return (
    <>
      {page.items.map(({ id, name }) => (
        <p key={id}>
          <ResourceLink type={type} id={id}>
            {name}
          </ResourceLink>
        </p>
      ))}
      {page.nextCursor && <Muted>and more</Muted>}
    </>
  );
}

function DetailsCard({ list }: { list: PriceList }): ReactNode {
  const query = { priceListId: list.id, pageSize: MAX_NAMED };
  return (
    <Card title="Details" description="Give it to a plan or tenant in that one's menu.">
      <Facts
        facts={{
          Id: <CopyableId id={list.id} />,
          'External id': list.externalId,
          Meter: list.meter,
          Plans: <Names type="plan" page={useRead('listPlans', { query }).data} />,
          Tenants: <Names type="tenant" page={useRead('listTenants', { query }).data} />,
        }}
      />
    </Card>
  );
}

function PriceListDetail({ list }: { list: PriceList }): ReactNode {
  const { open } = useDialogs();
  const pricer = useMemo(() => new Pricer(list), [list]);
  useLatestVersion(list);
  return (
    <>
      <PageHeader
        title={list.name}
        parent={{ label: 'Prices', href: '/price-lists/' }}
        badge={<Badge>Version {list.version}</Badge>}
      >
        {useOperator().isPlatformAdmin && (
          <>
            <Button icon={Pencil} onClick={() => open(<EditPriceListDialog list={list} />)}>
              Edit
            </Button>
            <Menu
              label="More actions"
              variant="plain"
              items={[
                {
                  label: 'Delete',
                  icon: Trash2,
                  destructive: true,
                  onSelect: () => open(<DeletePriceListDialog list={list} />),
                },
              ]}
            />
          </>
        )}
      </PageHeader>
      <ManagedNotice by={list.managedBy} />
      <Columns
        aside={
          <>
            {list.priceCount > 0 && <SampleCallCard pricer={pricer} />}
            <DetailsCard list={list} />
            <RecentChangesCard resourceId={list.id} />
          </>
        }
      >
        <UnpricedCard list={list} pricer={pricer} />
        <PricesCard list={list} />
      </Columns>
    </>
  );
}

export function PriceListPage(): ReactNode {
  return (
    <DetailFrame type="price-list" refreshMs={false}>
      {(list) => <PriceListDetail list={list} />}
    </DetailFrame>
  );
}
