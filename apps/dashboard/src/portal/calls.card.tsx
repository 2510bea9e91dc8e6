import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { useAction } from '../api/action.hooks';
import { request } from '../api/api.client';
import { useList } from '../api/api.hooks';
import { saveCsv } from '../api/download';
import { formatTime } from '../format/time.format';
import { Button, Card, ErrorNotice, ShowMore, Stacked, Table } from '../ui';
import { describeLabels, titleOf } from './allowance.wording';
import { usePortal } from './portal.context';
import { describeUse } from './statements.card';

/** Shown only once there are calls, as most accounts keep no log. */
export function CallsCard(): ReactNode {
  const { tenantId, timeZone } = usePortal();
  const list = useList('listPortalCalls', { query: { tenantId, pageSize: 5 } });
  const csv = useAction(async () =>
    saveCsv(await request('listPortalCalls', { query: { tenantId, format: 'csv' } }), 'calls'),
  );
  if (!list.data?.length) return null;
  return (
    <Card
      title="Calls"
      description="Each accepted call, newest first."
      actions={
        <Button icon={Download} disabled={csv.isPending} onClick={() => csv.mutate()}>
          Download CSV
        </Button>
      }
    >
      <ErrorNotice error={csv.error} />
      <Table
        label="Calls"
        rows={list.data}
        columns={[
          {
            header: 'When',
            cell: ({ at, labels }) => (
              <Stacked below={describeLabels(labels)}>
                {formatTime(at, 'dayTime', timeZone)}
              </Stacked>
            ),
          },
          { header: 'Key', secondary: true, cell: ({ keyName }) => keyName ?? 'None' },
          {
            header: 'Used',
            cell: ({ cost, paidBy }) => (
              <Stacked below={paidBy.map(({ name }) => titleOf(name)).join(', ')}>
                {describeUse(cost)}
              </Stacked>
            ),
          },
        ]}
      />
      <ShowMore list={list} />
    </Card>
  );
}
