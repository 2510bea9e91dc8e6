import { useQuery } from '@tanstack/react-query';
import type { Limit, Preview } from '@weir/contracts';
import type { ReactNode } from 'react';
import { call } from '../api/api.client';
import { allOf } from '../format/label.format';
import { formatNumber, formatPercent } from '../format/number.format';
import { Badge, Card, type Column, Loaded, Stacked, Table } from '../ui';
import { Figure } from '../usage/headline.figures';
import { refusalRate } from '../usage/outcomes';

const COLUMNS: Column<Preview['keys'][number]>[] = [
  {
    header: 'Most affected',
    cell: ({ name, tenantName }) => <Stacked below={tenantName}>{name}</Stacked>,
  },
  {
    header: 'Calls',
    kind: 'number',
    secondary: true,
    cell: ({ current }) => formatNumber(current.allowed + current.rejected),
  },
  { header: 'Refused now', kind: 'number', cell: ({ current }) => formatNumber(current.rejected) },
  {
    header: 'After',
    kind: 'number',
    cell: ({ current, proposed }) => (
      <span
        className={`font-medium ${proposed.rejected > current.rejected ? 'text-danger' : 'text-accent'}`}
      >
        {formatNumber(proposed.rejected)}
      </span>
    ),
  },
];

function Replay({ preview, canTry }: { preview: Preview; canTry: boolean }): ReactNode {
  const { current, proposed, notReplayed = [], keys, caveats } = preview;
  if (!current || !proposed) {
    return (
      <p className="p-4 text-[13px] text-muted">
        There is no estimate for a change to {allOf(notReplayed)}: a replay knows neither the labels
        of past calls nor how long they ran.
        {canTry && ' Save as shadow to count on real calls what it would refuse.'}
      </p>
    );
  }
  const calls = current.allowed + current.rejected;
  if (calls === 0) {
    return (
      <p className="p-4 text-[13px] text-muted">
        There were no calls on this plan in the last 24 hours, so there is nothing to replay.
      </p>
    );
  }
  return (
    <div className="divide-y">
      <div className="grid grid-cols-2 gap-px bg-line">
        <Figure label="Refused now" value={formatNumber(current.rejected)}>
          {formatPercent(refusalRate(current))} of {formatNumber(calls)} calls
        </Figure>
        <Figure label="Refused after" value={formatNumber(proposed.rejected)}>
          {formatPercent(refusalRate(proposed))} of {formatNumber(calls)} calls
        </Figure>
      </div>
      {keys.length > 0 && (
        <div className="max-h-56 overflow-y-auto">
          <Table label="Keys most affected" columns={COLUMNS} rows={keys} />
        </div>
      )}
      <ul
        aria-label="What the estimate leaves out"
        className="list-disc space-y-0.5 bg-page py-3 pr-4 pl-8 text-xs text-muted"
      >
        {caveats.map((caveat) => (
          <li key={caveat}>{caveat}</li>
        ))}
      </ul>
    </div>
  );
}

interface PreviewPanelProps {
  planId: string;
  limits: Limit[];
  /** Whether the change can be saved as shadow. */
  canTry: boolean;
}

export function PreviewPanel({ planId, limits, canTry }: PreviewPanelProps): ReactNode {
  // A replay is costly, so it runs once for each time that it is shown.
  const preview = useQuery({
    queryKey: ['previewPlan', planId, limits],
    queryFn: ({ signal }) => call('previewPlan', { id: planId, body: { limits } }, signal),
    staleTime: 'static',
    gcTime: 0,
  });
  return (
    <Card
      title="The last 24 hours, replayed"
      actions={preview.data?.proposed && <Badge tone="warn">Estimate</Badge>}
    >
      <Loaded query={preview}>{(data) => <Replay preview={data} canTry={canTry} />}</Loaded>
    </Card>
  );
}
