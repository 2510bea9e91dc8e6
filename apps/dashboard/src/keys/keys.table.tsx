import type { Key } from '@weir/contracts';
import type { ReactNode } from 'react';
import type { ListQuery } from '../api/api.hooks';
import { countOf } from '../format/number.format';
import { PlanLink, ResourceLink, TenantLink } from '../search/resource.link';
import { CREATED_COLUMN } from '../shell/list.card';
import { PagedTable, Stacked, StatusBadge, useNow } from '../ui';

export function KeyStatus({ apiKey: { status, expiresAt } }: { apiKey: Key }): ReactNode {
  const now = useNow();
  const expired = status === 'active' && expiresAt !== null && Date.parse(expiresAt) <= now;
  return <StatusBadge status={expired ? 'expired' : status} />;
}

interface KeysTableProps {
  list: ListQuery<Key>;
  showsTenant: boolean;
  empty: ReactNode;
}

export function KeysTable({ list, showsTenant, empty }: KeysTableProps): ReactNode {
  return (
    <PagedTable
      label="Keys"
      list={list}
      empty={empty}
      columns={[
        {
          header: 'Key',
          cell: ({ id, name, hint }) => (
            <Stacked below={<code>{hint}</code>}>
              <ResourceLink type="key" id={id}>
                {name}
              </ResourceLink>
            </Stacked>
          ),
        },
        { header: 'Status', cell: (key) => <KeyStatus apiKey={key} /> },
        showsTenant && { header: 'Tenant', cell: (key) => <TenantLink of={key} /> },
        {
          header: 'Plan',
          secondary: true,
          cell: (key) => (
            <Stacked
              below={key.limits.length > 0 && `${countOf(key.limits.length, 'limit')} of its own`}
            >
              <PlanLink of={key} />
            </Stacked>
          ),
        },
        CREATED_COLUMN,
      ]}
    />
  );
}
