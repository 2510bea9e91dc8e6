'use client';

import type { Tenant } from '@weir/contracts';
import { Building2, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { call } from '../api/api.client';
import { useList } from '../api/api.hooks';
import { ResourceFilter, StatusFilter, TextFilter } from '../filters/list.filters';
import { useUrlState } from '../filters/url-state';
import { PlanLink, ResourceLink } from '../search/resource.link';
import { useOperator } from '../session/operator.context';
import { CREATED_COLUMN, ListCard } from '../shell/list.card';
import {
  type Bulk,
  Button,
  type Column,
  Empty,
  PageHeader,
  Stacked,
  StatusBadge,
  Toolbar,
  useDialogs,
} from '../ui';
import { TenantDialog } from './tenant.dialog';

const COLUMNS: Column<Tenant>[] = [
  {
    header: 'Tenant',
    cell: ({ id, name, externalId }) => (
      <Stacked below={externalId ?? <code>{id}</code>}>
        <ResourceLink type="tenant" id={id}>
          {name}
        </ResourceLink>
      </Stacked>
    ),
  },
  {
    header: 'Status',
    cell: ({ status, deletedAt }) => <StatusBadge status={deletedAt ? 'deleted' : status} />,
  },
  { header: 'Plan', secondary: true, cell: (tenant) => <PlanLink of={tenant} /> },
  { header: 'Time zone', secondary: true, cell: ({ timeZone }) => timeZone },
  { header: 'Billing day', kind: 'number', secondary: true, cell: ({ billingDay }) => billingDay },
  CREATED_COLUMN,
];

const BULK: Bulk<Tenant> = {
  noun: 'tenant',
  nameOf: ({ name }) => name,
  actions: [
    {
      verb: 'Resume',
      consequence: 'Their keys work again at once.',
      applies: ({ status }) => status === 'suspended',
      run: ({ id }) => call('updateTenant', { id, body: { status: 'active' } }),
    },
    {
      verb: 'Suspend',
      consequence: 'Calls with any of their keys are refused until you resume them.',
      destructive: true,
      applies: ({ status }) => status === 'active',
      run: ({ id }) => call('updateTenant', { id, body: { status: 'suspended' } }),
    },
    {
      verb: 'Delete',
      consequence:
        'Their private plans, access tokens, operators and webhooks go with them, for good. Their keys must be revoked first.',
      destructive: true,
      run: ({ id }) => call('deleteTenant', { id }),
    },
  ],
};

export function TenantsPage(): ReactNode {
  const [{ q, planId, status }] = useUrlState();
  const { isPlatformAdmin } = useOperator();
  const { open } = useDialogs();
  const deleted = status === 'deleted';
  const state = deleted ? { deleted } : { status: status as Tenant['status'] };
  const list = useList('listTenants', { query: { q, planId, ...state } });
  return (
    <>
      <PageHeader
        title="Tenants"
        description="Customers or teams. A tenant's limits are shared by all its keys."
      >
        {isPlatformAdmin && (
          <Button variant="primary" icon={Plus} onClick={() => open(<TenantDialog />)}>
            New tenant
          </Button>
        )}
      </PageHeader>
      <Toolbar>
        <TextFilter label="Filter by name or id" />
        <ResourceFilter type="plan" />
        <StatusFilter statuses={{ active: 'Active', suspended: 'Suspended', deleted: 'Deleted' }} />
      </Toolbar>
      <ListCard
        label="Tenants"
        list={list}
        columns={COLUMNS}
        bulk={isPlatformAdmin && !deleted && BULK}
      >
        <Empty icon={Building2} title="No tenants yet">
          Every key belongs to a tenant. Create one for each customer or team, then issue its keys.
        </Empty>
      </ListCard>
    </>
  );
}
