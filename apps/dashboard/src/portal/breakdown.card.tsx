import type { PortalBreakdown } from '@weir/contracts';
import { ChartNoAxesColumn } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { request } from '../api/api.client';
import { useRead } from '../api/api.hooks';
import { formatNumber } from '../format/number.format';
import { Button, Card, type Column, Empty, Loaded, Muted, Select, Table } from '../ui';
import { describeUse, titleOf } from './allowance.wording';
import { CsvButton } from './csv.button';
import { REFRESH, usePortal } from './portal.context';
import { type Range, RANGES } from './ranges';

const FIRST_ROWS = 8;

function columnsOf(label: string): Column<PortalBreakdown['items'][number]>[] {
  return [
    {
      header: titleOf(label || 'key'),
      cell: ({ name, overflow }) =>
        name === null ? (
          <Muted>{overflow ? 'All others' : `No ${label || 'key'}`}</Muted>
        ) : (
          <span className="font-medium wrap-anywhere">{name}</span>
        ),
    },
    { header: 'Used', cell: ({ cost }) => describeUse(cost) },
    {
      header: 'Calls accepted',
      kind: 'number',
      secondary: true,
      cell: ({ allowed }) => formatNumber(allowed),
    },
    {
      header: 'Refused',
      kind: 'number',
      secondary: true,
      cell: ({ rejected }) => formatNumber(rejected),
    },
  ];
}

export function BreakdownCard({ range }: { range: Range }): ReactNode {
  const { tenantId } = usePortal();
  const [label, setLabel] = useState('');
  const [all, setAll] = useState(false);
  const byKey = { tenantId, period: RANGES[range].period };
  const query = label ? { ...byKey, label } : byKey;
  // The choices stay while another split loads.
  const labels = useRead('getPortalBreakdown', { query: byKey }, REFRESH).data?.labels ?? [];
  const breakdown = useRead('getPortalBreakdown', { query }, REFRESH);

  const actions = (
    <>
      {(labels.length > 0 || label) && (
        <Select
          aria-label="Split by"
          value={label}
          options={[
            ['', 'By key'],
            ...labels.map((name): [string, string] => [name, `By ${name}`]),
          ]}
          onChange={setLabel}
        />
      )}
      <CsvButton
        title={`usage by ${label || 'key'}`}
        read={() => request('getPortalBreakdown', { query: { ...query, format: 'csv' } })}
      />
    </>
  );
  return (
    <Card title="Where it went" description={`${range}, most calls first.`} actions={actions}>
      <Loaded query={breakdown}>
        {({ items, isCut }) => (
          <>
            <Table
              label="Usage by key or label"
              rows={all ? items : items.slice(0, FIRST_ROWS)}
              columns={columnsOf(label)}
              empty={
                <Empty icon={ChartNoAxesColumn} title="No calls in this time">
                  Choose another range under Usage.
                </Empty>
              }
            />
            {items.length > FIRST_ROWS && (
              <div className="flex flex-wrap items-center gap-2 border-t p-2 text-xs text-muted">
                <Button variant="quiet" onClick={() => setAll(!all)}>
                  {all ? 'Show fewer' : 'Show more'}
                </Button>
                {all && isCut && `These are the first ${items.length}. The CSV has them all.`}
              </div>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}
