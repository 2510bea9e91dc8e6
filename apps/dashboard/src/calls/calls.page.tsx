'use client';

import type { LoggedCall } from '@weir/contracts';
import { Download, ListChecks } from 'lucide-react';
import type { ReactNode } from 'react';
import { useAction } from '../api/action.hooks';
import { request } from '../api/api.client';
import { useList } from '../api/api.hooks';
import { saveCsv } from '../api/download';
import { labelParameters } from '../filters/label.filter';
import { useUrlState } from '../filters/url-state';
import { ViewFilters } from '../filters/view.filters';
import { useView } from '../filters/view.hook';
import { describeAmount, describeCost } from '../format/amount.format';
import { LabelChips } from '../format/label.chips';
import { formatTime } from '../format/time.format';
import { ResourceLink } from '../search/resource.link';
import {
  Button,
  Card,
  type Column,
  Empty,
  ErrorNotice,
  Loaded,
  Muted,
  PageHeader,
  ShowMore,
  Stacked,
  Table,
  Toolbar,
} from '../ui';

function Caller({ call }: { call: LoggedCall }): ReactNode {
  const { keyId, keyName, tenantId, tenantName, labels } = call;
  const [, update] = useUrlState();
  return (
    <div className="space-y-1">
      <Stacked
        below={
          <ResourceLink type="tenant" id={tenantId}>
            {tenantName ?? tenantId}
          </ResourceLink>
        }
      >
        {keyId ? (
          <ResourceLink type="key" id={keyId}>
            {keyName ?? keyId}
          </ResourceLink>
        ) : (
          <Muted>No key</Muted>
        )}
      </Stacked>
      <LabelChips
        labels={labels}
        onChoose={(name, value) => update(labelParameters({ [name]: value }))}
      />
    </div>
  );
}

const columnsIn = (timeZone: string): Column<LoggedCall>[] => [
  {
    header: 'Time',
    cell: ({ at }) => (
      <Stacked below={formatTime(at, 'day', timeZone)}>
        {formatTime(at, 'second', timeZone)}
      </Stacked>
    ),
  },
  { header: 'Caller', cell: (call) => <Caller call={call} /> },
  {
    header: 'Cost',
    secondary: true,
    cell: ({ cost }) => describeCost(cost) || <Muted>Not charged</Muted>,
  },
  {
    header: 'Paid by',
    secondary: true,
    cell: ({ paidBy }) =>
      paidBy
        .map(({ name, meter, amount }) => `${name}: ${describeAmount(amount, meter)}`)
        .join(' · '),
  },
  { header: 'Idempotency key', secondary: true, cell: ({ idempotencyKey }) => idempotencyKey },
];

export function CallsPage(): ReactNode {
  const view = useView({ usualRange: 'current', filters: ['tenant', 'key'], isLog: true });
  const { query } = view;
  const list = useList('listLoggedCalls', { query });
  const csv = useAction(async () =>
    saveCsv(await request('listLoggedCalls', { query: { ...query, format: 'csv' } }), 'weir calls'),
  );

  return (
    <>
      <PageHeader
        title="Call log"
        description={`Each allowed call, and which budget paid. Times are in ${view.timeZone}.`}
      >
        <Button icon={Download} disabled={csv.isPending} onClick={() => csv.mutate()}>
          Download CSV
        </Button>
      </PageHeader>
      <Toolbar>
        <ViewFilters view={view} />
      </Toolbar>
      <ErrorNotice error={csv.error} />
      <Card>
        <div aria-busy={list.isPlaceholderData} className="aria-busy:opacity-50">
          <Loaded query={list}>
            {(rows) => (
              <Table
                label="Calls"
                columns={columnsIn(view.timeZone)}
                rows={rows}
                empty={
                  <Empty icon={ListChecks} title="No such call is in the log">
                    Choose a longer range, or fewer filters. Calls are logged from when you turn on
                    Call log in a tenant’s or plan’s menu.
                  </Empty>
                }
              />
            )}
          </Loaded>
          <ShowMore list={list} />
        </div>
      </Card>
    </>
  );
}
