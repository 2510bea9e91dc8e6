import type { Refusal } from '@weir/contracts';
import { CircleCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { useRead } from '../api/api.hooks';
import { labelsIn } from '../filters/label.filter';
import type { View } from '../filters/view.hook';
import { formatNumber } from '../format/number.format';
import { formatTime } from '../format/time.format';
import { RefusalLogLink } from '../refusals/refusals.link';
import { PlanLink } from '../search/resource.link';
import { Badge, Card, type Column, Empty, Loaded, Muted, Stacked, Table } from '../ui';
import { LabelNotes } from './label.notes';
import { CodeLabel } from './outcomes';

/** By label, a refusal's time is known only to its quarter-hour. */
function spanOf({ firstAt, lastAt }: Refusal, { subject, timeZone }: View): string {
  const sameDay = formatTime(firstAt, 'date', timeZone) === formatTime(lastAt, 'date', timeZone);
  const first = formatTime(firstAt, 'dayTime', timeZone);
  const last = formatTime(lastAt, sameDay ? 'time' : 'dayTime', timeZone);
  if (Object.keys(labelsIn(subject)).length > 0) return `Between ${first} and ${last}`;
  return first.endsWith(last) ? first : `${first} – ${last}`;
}

const columnsOf = (view: View): Column<Refusal>[] => [
  {
    header: 'Reason',
    cell: (refusal) => (
      <Stacked below={spanOf(refusal, view)}>
        <CodeLabel code={refusal.code} /> {refusal.shadow && <Badge>Shadow: allowed</Badge>}
      </Stacked>
    ),
  },
  {
    header: 'Limit',
    cell: ({ limitName, owner }) =>
      limitName ? <Stacked below={`On the ${owner}`}>{limitName}</Stacked> : <Muted>None</Muted>,
  },
  {
    header: 'Plan',
    secondary: true,
    cell: (refusal) => (
      <Stacked below={refusal.planVersion && `Version ${refusal.planVersion}`}>
        <PlanLink of={refusal} />
      </Stacked>
    ),
  },
  { header: 'Calls', kind: 'number', cell: ({ count }) => formatNumber(count) },
];

export function RefusalsCard({ view }: { view: View }): ReactNode {
  const refusals = useRead('listRefusals', { query: view.query }, view.range);
  return (
    <Card title="Why calls were refused" actions={<RefusalLogLink view={view} />}>
      <LabelNotes subject={view.subject} usage={{}} />
      <Loaded query={refusals}>
        {({ items, incomplete }) => (
          <Table
            label="Refusals"
            columns={columnsOf(view)}
            rows={items}
            empty={
              <Empty
                icon={CircleCheck}
                title={incomplete ? 'None counted by this label' : 'No refusals in this range'}
              >
                {incomplete
                  ? 'Open the refused calls, which have every label.'
                  : 'Choose a longer range to look further back.'}
              </Empty>
            }
          />
        )}
      </Loaded>
    </Card>
  );
}
