'use client';

import type { AuditEvent } from '@weir/contracts';
import { ScrollText, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { useList } from '../api/api.hooks';
import { describePath } from '../api/problem.sentence';
import { ResourceFilter, TextFilter } from '../filters/list.filters';
import { RangeFilter } from '../filters/range.filter';
import { HISTORY_RANGES } from '../filters/time-range';
import { useUrlState } from '../filters/url-state';
import { useView } from '../filters/view.hook';
import { formatTime } from '../format/time.format';
import { ResourceLink, type ResourceType, TenantLink } from '../search/resource.link';
import { ListCard } from '../shell/list.card';
import { Button, type Column, Empty, Muted, PageHeader, Stacked, Toolbar, useDialogs } from '../ui';
import { AuditEventDialog, changedFields } from './audit-event.dialog';
import { describeAction } from './audit.sentence';

const ACTOR_TYPES = {
  operator: 'Operator',
  price_list: 'Price list',
  access_token: 'Access token',
  portal: 'Portal',
  system: 'System',
};
const TYPES_BY_PREFIX: Record<string, ResourceType> = { ten: 'tenant', key: 'key', plan: 'plan' };

function Resource({ event: { resourceId, resourceName } }: { event: AuditEvent }): ReactNode {
  const type = TYPES_BY_PREFIX[resourceId.split('_')[0]!];
  if (!type) return <span className="wrap-anywhere">{resourceName}</span>;
  return (
    <ResourceLink type={type} id={resourceId}>
      {resourceName}
    </ResourceLink>
  );
}

function Change({ event }: { event: AuditEvent }): ReactNode {
  const { open } = useDialogs();
  return (
    <Stacked
      below={event.before && event.after && changedFields(event).map(describePath).join(', ')}
    >
      <button
        type="button"
        className="link text-left"
        onClick={() => open(<AuditEventDialog event={event} />)}
      >
        {describeAction(event.action)}
      </button>
    </Stacked>
  );
}

const columnsIn = (timeZone: string): Column<AuditEvent>[] => [
  { header: 'Change', cell: (event) => <Change event={event} /> },
  { header: 'Of', cell: (event) => <Resource event={event} /> },
  {
    header: 'Tenant',
    secondary: true,
    cell: ({ tenantId, tenantName = null }) =>
      tenantId ? <TenantLink of={{ tenantId, tenantName }} /> : <Muted>Platform</Muted>,
  },
  {
    header: 'By',
    secondary: true,
    cell: ({ actor }) => (
      <div className="md:min-w-36">
        <Stacked below={ACTOR_TYPES[actor.type]}>{actor.name}</Stacked>
      </div>
    ),
  },
  {
    header: 'When',
    kind: 'number',
    secondary: true,
    cell: ({ createdAt }) => formatTime(createdAt, 'dateTime', timeZone),
  },
];

export function AuditPage(): ReactNode {
  const [{ q, tenantId, resourceId }, update] = useUrlState();
  const view = useView({ usualRange: 'all', ranges: HISTORY_RANGES, isLog: true });
  const { from, to } = view.range.filter;
  const list = useList('listAuditEvents', { query: { q, tenantId, resourceId, from, to } });
  return (
    <>
      <PageHeader
        title="Audit log"
        description={`Every change, with before and after. Times are in ${view.timeZone}.`}
      />
      <Toolbar>
        <TextFilter label="Filter by change, name or id" />
        <ResourceFilter type="tenant" />
        <RangeFilter view={view} />
        {resourceId && (
          <Button icon={X} onClick={() => update({ resourceId: '' })}>
            Only {list.data?.[0]?.resourceName ?? resourceId}
          </Button>
        )}
      </Toolbar>
      <ListCard label="Audit events" list={list} columns={columnsIn(view.timeZone)}>
        <Empty icon={ScrollText} title="No changes yet">
          Create a key or a plan, and it is recorded here.
        </Empty>
      </ListCard>
    </>
  );
}
