import type { UseQueryResult } from '@tanstack/react-query';
import type { BudgetOutlook } from '@weir/contracts';
import { Wallet } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { formatCompact, formatNumber } from '../format/number.format';
import { DAY_MS, formatTime } from '../format/time.format';
import { ResourceLink } from '../search/resource.link';
import { Button, Card, type Column, Empty, Loaded, QuotaBar, Stacked, Table, useNow } from '../ui';

const FIRST_ROWS = 6;

function Outlook({
  budget: { used, quota, runsOutAt, resetsAt },
}: {
  budget: BudgetOutlook;
}): ReactNode {
  const now = useNow();
  const when = (time: string): string => {
    const aheadMs = Date.parse(time) - now;
    if (formatTime(time, 'date') === formatTime(now, 'date'))
      return `at ${formatTime(time, 'time')}`;
    if (aheadMs < 2 * DAY_MS) return formatTime(time, 'dayTime');
    return formatTime(time, aheadMs < 300 * DAY_MS ? 'day' : 'date');
  };
  return (
    <Stacked below={resetsAt ? `Resets ${when(resetsAt)}` : 'Never resets'}>
      {used >= quota ? (
        <span className="text-danger">Spent</span>
      ) : runsOutAt ? (
        <span className="text-warn">Runs out {when(runsOutAt)}</span>
      ) : (
        <span className="font-normal">Will last</span>
      )}
    </Stacked>
  );
}

const COLUMNS: Column<BudgetOutlook>[] = [
  {
    header: 'Budget',
    cell: ({ owner, ownerId, ownerName, tenantName, limitName }) => (
      <Stacked below={`${owner === 'key' ? tenantName : 'Tenant'} · ${limitName}`}>
        <ResourceLink type={owner} id={ownerId}>
          {ownerName}
        </ResourceLink>
      </Stacked>
    ),
  },
  {
    header: 'Used',
    cell: ({ used, quota, meter }) => (
      <div
        title={`${formatNumber(used)} of ${formatNumber(quota)} ${meter}`}
        className="space-y-1.5 text-xs whitespace-nowrap tabular-nums sm:min-w-28"
      >
        <p>
          {formatCompact(used)} <span className="text-muted">of {formatCompact(quota)}</span>
        </p>
        <QuotaBar used={used} quota={quota} />
      </div>
    ),
  },
  { header: 'At this pace', cell: (budget) => <Outlook budget={budget} /> },
];

export function BudgetsCard({
  budgets,
}: {
  budgets: UseQueryResult<{ items: BudgetOutlook[] }>;
}): ReactNode {
  const [all, setAll] = useState(false);
  const hasMore = (budgets.data?.items.length ?? 0) > FIRST_ROWS;
  return (
    <Card
      title="Budgets nearest their end"
      actions={
        hasMore && (
          <Button variant="quiet" onClick={() => setAll(!all)}>
            {all ? 'Show fewer' : 'Show more'}
          </Button>
        )
      }
    >
      <Loaded query={budgets}>
        {({ items }) => (
          <Table
            label="Budgets"
            columns={COLUMNS}
            rows={all ? items : items.slice(0, FIRST_ROWS)}
            empty={
              <Empty icon={Wallet} title="No budget is in use">
                Add a budget to a plan, key or tenant. It appears here once calls draw on it.
              </Empty>
            }
          />
        )}
      </Loaded>
    </Card>
  );
}
