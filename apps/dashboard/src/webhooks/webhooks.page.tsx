'use client';

import type { Webhook } from '@weir/contracts';
import { Plus, Webhook as WebhookIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { call } from '../api/api.client';
import { useList } from '../api/api.hooks';
import { ResourceFilter, TextFilter } from '../filters/list.filters';
import { useUrlState } from '../filters/url-state';
import { countOf } from '../format/number.format';
import { ResourceLink, TenantLink } from '../search/resource.link';
import { useOperator } from '../session/operator.context';
import { CREATED_COLUMN, ListCard } from '../shell/list.card';
import {
  type Bulk,
  Button,
  type Column,
  Empty,
  PageHeader,
  Stacked,
  Toolbar,
  useDialogs,
} from '../ui';
import { NewWebhookDialog } from './webhook.dialog';
import { WebhookStatus, WHILE_DISABLED } from './webhook.status';

const COLUMNS: Column<Webhook>[] = [
  {
    header: 'Endpoint',
    cell: ({ id, url, description }) => (
      <Stacked below={description}>
        <ResourceLink type="webhook" id={id}>
          {url}
        </ResourceLink>
      </Stacked>
    ),
  },
  {
    header: 'Status',
    cell: (webhook) => (
      <Stacked below={webhook.lastError}>
        <WebhookStatus webhook={webhook} />
      </Stacked>
    ),
  },
  { header: 'Listens to', secondary: true, cell: ({ events }) => countOf(events.length, 'event') },
  { header: 'Tenant', secondary: true, cell: (webhook) => <TenantLink of={webhook} /> },
  CREATED_COLUMN,
];

const BULK: Bulk<Webhook> = {
  noun: 'webhook',
  nameOf: ({ description, url }) => description || url,
  actions: [
    {
      verb: 'Enable',
      consequence: 'They get events again.',
      applies: ({ status }) => status === 'disabled',
      run: ({ id }) => call('updateWebhook', { id, body: { status: 'active' } }),
    },
    {
      verb: 'Disable',
      consequence: WHILE_DISABLED,
      destructive: true,
      applies: ({ status }) => status === 'active',
      run: ({ id }) => call('updateWebhook', { id, body: { status: 'disabled' } }),
    },
    {
      verb: 'Delete',
      consequence: 'They get no more events, and their delivery logs are deleted.',
      destructive: true,
      run: ({ id }) => call('deleteWebhook', { id }),
    },
  ],
};

export function WebhooksPage(): ReactNode {
  const [{ q, tenantId }] = useUrlState();
  const { isAdmin } = useOperator();
  const { open } = useDialogs();
  const list = useList('listWebhooks', { query: { q, tenantId } });
  return (
    <>
      <PageHeader
        title="Webhooks"
        description="Hear about budgets and keys before your customers do."
      >
        {isAdmin && (
          <Button
            variant="primary"
            icon={Plus}
            onClick={() => open(<NewWebhookDialog tenantId={tenantId} />)}
          >
            New webhook
          </Button>
        )}
      </PageHeader>
      <Toolbar>
        <TextFilter label="Filter by URL or description" />
        <ResourceFilter type="tenant" />
      </Toolbar>
      <ListCard label="Webhooks" list={list} columns={COLUMNS} bulk={isAdmin && BULK}>
        <Empty icon={WebhookIcon} title="No webhooks yet">
          Add one to be told when a budget reaches 80%, or a key is about to expire.
        </Empty>
      </ListCard>
    </>
  );
}
