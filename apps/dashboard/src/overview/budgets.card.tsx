import type { UseQueryResult } from '@tanstack/react-query';
import type { BudgetOutlook } from '@weir/contracts';
import { Wallet } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { OwnerLink } from '../balances/owner.link';
import { UnfilteredNote } from '../filters/view.filters';
import { describeAmount, formatAmount, formatCompactAmount } from '../format/amount.format';
import { LabelChips } from '../format/label.chips';
import { Button, Card, type Column, Empty, Loaded, QuotaBar, Stacked, Table } from '../ui';
import { Outlook } from './budget.outlook';

const FIRST_ROWS = 6;

function Use({ budget: { used, quota, meter } }: { budget: BudgetOutlook }): ReactNode {
  // Rounding must not make a budget with something left read as "1M of 1M".
  const alike =
    used !== quota && formatCompactAmount(used, meter) === formatCompactAmount(quota, meter);
  const format = alike ? formatAmount : formatCompactAmount;
  return (
    <div
      title={`${formatAmount(used, meter)} of ${describeAmount(quota, meter)}`}
      className="space-y-1.5 text-xs tabular-nums sm:min-w-28"
    >
      <p>
        {format(used, meter)}{' '}
        <span className="whitespace-nowrap text-muted">of {format(quota, meter)}</span>
      </p>
      <QuotaBar used={used} quota={quota} />
    </div>
  );
}

const columnsIn = (timeZone: string): Column<BudgetOutlook>[] => [
  {
    header: 'Budget',
    cell: ({ owner, ownerId, ownerName, tenantName, limitName, labels }) => (
      <Stacked below={`${owner === 'key' ? tenantName : 'Tenant'} · ${limitName}`}>
        <OwnerLink kind={owner} id={ownerId} labels={labels} budget={labels && limitName}>
          {ownerName}
        </OwnerLink>
        <LabelChips labels={labels} />
      </Stacked>
    ),
  },
  {
    header: 'Used',
    cell: (budget) => <Use budget={budget} />,
  },
  { header: 'At this pace', cell: (budget) => <Outlook budget={budget} timeZone={timeZone} /> },
];

export function BudgetsCard({
  budgets,
  timeZone,
}: {
  timeZone: string;
  budgets: UseQueryResult<{ items: BudgetOutlook[] }>;
}): ReactNode {
  const [all, setAll] = useState(false);
  const hasMore = (budgets.data?.items.length ?? 0) > FIRST_ROWS;
  return (
    <Card
      title="Budgets nearest their end"
      description="As they stand now, whatever the range."
      actions={
        hasMore && (
          <Button variant="quiet" onClick={() => setAll(!all)}>
            {all ? 'Show fewer' : 'Show more'}
          </Button>
        )
      }
    >
      <UnfilteredNote />
      <Loaded query={budgets}>
        {({ items }) => (
          <Table
            label="Budgets"
            columns={columnsIn(timeZone)}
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
