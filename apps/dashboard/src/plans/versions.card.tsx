import type { Plan, PlanVersion } from '@weir/contracts';
import { GitCompareArrows, History } from 'lucide-react';
import type { ReactNode } from 'react';
import { useList } from '../api/api.hooks';
import { LimitDiff, LimitList } from '../limits/limit.list';
import {
  Badge,
  Card,
  Dialog,
  FieldRow,
  Loaded,
  Menu,
  Moment,
  Muted,
  SelectField,
  ShowMore,
  useDialogs,
  useFields,
} from '../ui';
import { ReviewDialog } from './review.dialog';

function CompareDialog({ versions, index }: { versions: PlanVersion[]; index: number }): ReactNode {
  const [{ from, to }, bind] = useFields({ from: String(index), to: '0' }, { disposable: true });
  const options = versions.map(({ version }, at) => [String(at), `Version ${version}`] as const);
  return (
    <Dialog
      title="Compare versions"
      description="The limits that differ between two versions."
      transient
    >
      <FieldRow>
        <SelectField label="From" options={options} {...bind('from')} />
        <SelectField label="To" options={options} {...bind('to')} />
      </FieldRow>
      <LimitDiff before={versions[Number(from)]!.limits} after={versions[Number(to)]!.limits} />
    </Dialog>
  );
}

export function VersionsCard({ plan, mayEdit }: { plan: Plan; mayEdit: boolean }): ReactNode {
  const { open } = useDialogs();
  const list = useList('listPlanVersions', { id: plan.id, query: { pageSize: 8 } });

  function rollBack({ version, name, limits }: PlanVersion): void {
    open(
      <ReviewDialog
        title={`Roll ${plan.name} back to version ${version}`}
        base={plan}
        name={name}
        limits={limits}
        mayEdit
      />,
    );
  }

  function entryOf(entry: PlanVersion, index: number, versions: PlanVersion[]): ReactNode {
    const previous = versions[index + 1];
    const old = entry.version < Math.max(plan.version, versions[0]!.version);
    return (
      <li key={entry.version} className="space-y-1 px-4 pt-2 pb-3 text-[13px]">
        <div className="flex min-h-8 items-center gap-2">
          <span className="font-semibold">Version {entry.version}</span>
          {!old && <Badge tone="good">In force</Badge>}
          <span className="ml-auto text-muted">
            <Moment at={entry.createdAt} />
          </span>
          <Menu
            label={`Actions for version ${entry.version}`}
            items={[
              old && {
                label: 'Compare',
                icon: GitCompareArrows,
                onSelect: () => open(<CompareDialog versions={versions} index={index} />),
              },
              old &&
                mayEdit && {
                  label: 'Roll back to this',
                  icon: History,
                  onSelect: () => rollBack(entry),
                },
            ]}
          />
        </div>
        {previous && previous.name !== entry.name && (
          <p>
            <Muted>Renamed from “{previous.name}”.</Muted>
          </p>
        )}
        {previous ? (
          <LimitDiff before={previous.limits} after={entry.limits} />
        ) : (
          <LimitList limits={entry.limits} />
        )}
      </li>
    );
  }

  return (
    <Card title="Versions">
      <Loaded query={list}>
        {(versions) => <ol className="divide-y">{versions.map(entryOf)}</ol>}
      </Loaded>
      <ShowMore list={list} />
    </Card>
  );
}
