import type { OwnerKind } from '@weir/contracts';
import type { ReactNode } from 'react';
import { LIVE_MS, useRead } from '../api/api.hooks';
import { UnfilteredNote } from '../filters/view.filters';
import { describeCost } from '../format/amount.format';
import { describeLabels } from '../format/label.format';
import { countOf } from '../format/number.format';
import { ResourceLink } from '../search/resource.link';
import { Card, Loaded, Moment, Table } from '../ui';
import { OWNER_ROUTES } from './owner';

const ROWS = 8;

export function HoldsCard({ kind, id }: { kind: OwnerKind; id: string }): ReactNode {
  const holds = useRead(OWNER_ROUTES[kind].holds, { id }, { refreshMs: LIVE_MS });
  const total = holds.data?.total ?? 0;
  const cut = total > ROWS ? `; the first ${ROWS} to expire` : '';
  return (
    <Card title="Open holds" description={total > 0 && countOf(total, 'reservation') + cut}>
      {total > 0 && <UnfilteredNote />}
      <Loaded query={holds} rows={1}>
        {({ items }) => (
          <Table
            label="Holds"
            rows={items.slice(0, ROWS)}
            columns={[
              { header: 'Held', cell: ({ cost }) => describeCost(cost) },
              kind === 'tenant' && {
                header: 'By',
                cell: ({ keyId }) =>
                  keyId ? (
                    <ResourceLink type="key" id={keyId}>
                      <span className="whitespace-nowrap">Key</span>
                    </ResourceLink>
                  ) : (
                    'Tenant'
                  ),
              },
              items.some(({ labels }) => labels) && {
                header: 'Labels',
                cell: ({ labels }) => describeLabels(labels),
              },
              {
                header: 'Expires',
                kind: 'number',
                cell: ({ expiresAt }) => <Moment at={expiresAt} />,
              },
            ]}
            empty={<p className="p-4 text-[13px] text-muted">No reservation is open.</p>}
          />
        )}
      </Loaded>
    </Card>
  );
}
