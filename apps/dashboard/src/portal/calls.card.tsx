import type { LoggedCall } from '@weir/contracts';
import type { ReactNode } from 'react';
import { request } from '../api/api.client';
import { useList } from '../api/api.hooks';
import { describeRoundedAmount } from '../format/amount.format';
import { formatTime } from '../format/time.format';
import { Card, ShowMore, Stacked, Table } from '../ui';
import { describeLabels, describeUse, titleOf } from './allowance.wording';
import { CsvButton } from './csv.button';
import { usePortal } from './portal.context';

function describePayments({ paidBy }: LoggedCall): string {
  return paidBy
    .map(({ name, meter, amount }) => `${titleOf(name)}: ${describeRoundedAmount(amount, meter)}`)
    .join(' · ');
}

/** Shown only once there are calls, as most accounts keep no log. */
export function CallsCard(): ReactNode {
  const { tenantId, timeZone } = usePortal();
  const list = useList('listPortalCalls', { query: { tenantId, pageSize: 5 } });
  if (!list.data?.length) return null;
  return (
    <Card
      title="Calls"
      description="Each accepted call, newest first."
      actions={
        <CsvButton
          title="calls"
          read={() => request('listPortalCalls', { query: { tenantId, format: 'csv' } })}
        />
      }
    >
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
            cell: (call) => (
              <Stacked below={describePayments(call)}>
                {Object.keys(call.cost).length > 0 ? describeUse(call.cost) : 'Not charged'}
              </Stacked>
            ),
          },
        ]}
      />
      <ShowMore list={list} />
    </Card>
  );
}
