import { CircleCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { hrefOf } from '../filters/url-state';
import type { View } from '../filters/view.hook';
import { formatNumber, formatPercent } from '../format/number.format';
import { RefusalLogLink } from '../refusals/refusals.link';
import { type Group, GroupName } from '../reports/group.name';
import { ButtonLink, Card, type Column, Empty, Loaded, Table } from '../ui';
import { LabelNotes } from '../usage/label.notes';
import { CodeLabel, refusalRate } from '../usage/outcomes';
import { useTraffic } from '../usage/traffic.hook';

function mainReasonOf({ rejectedBy }: Group): string {
  return Object.entries(rejectedBy).sort(([, a], [, b]) => b - a)[0]![0];
}

const COLUMNS: Column<Group>[] = [
  { header: 'Key', cell: (group) => <GroupName dimension="key" group={group} /> },
  { header: 'Mostly', secondary: true, cell: (group) => <CodeLabel code={mainReasonOf(group)} /> },
  { header: 'Refused', kind: 'number', cell: ({ rejected }) => formatNumber(rejected) },
  { header: 'Share', kind: 'number', cell: (group) => formatPercent(refusalRate(group)) },
];

const ORDER = { groupBy: 'key', sort: 'rejected' } as const;

export function RefusedKeysCard({ view }: { view: View }): ReactNode {
  const usage = useTraffic(view, { ...ORDER, top: 6 });
  const report = hrefOf('/reports/', { ...view.link, ...ORDER });
  return (
    <Card
      title="Keys most refused"
      actions={
        <>
          <RefusalLogLink view={view} />
          <ButtonLink variant="quiet" href={report}>
            See all
          </ButtonLink>
        </>
      }
    >
      <LabelNotes subject={view.subject} usage={usage.data ?? {}} />
      <Loaded query={usage}>
        {({ groups = [] }) => (
          <Table
            label="Refused keys"
            columns={COLUMNS}
            rows={groups.filter(({ rejected }) => rejected > 0)}
            empty={
              <Empty
                icon={CircleCheck}
                title={usage.data?.incomplete ? 'None counted by this label' : 'Nobody was refused'}
              >
                Keys that run into a limit in this range appear here.
              </Empty>
            }
          />
        )}
      </Loaded>
    </Card>
  );
}
