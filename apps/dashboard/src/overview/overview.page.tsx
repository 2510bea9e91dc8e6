'use client';

import type { BudgetOutlook } from '@weir/contracts';
import type { ReactNode } from 'react';
import { useRead } from '../api/api.hooks';
import { ResourceFilter } from '../filters/list.filters';
import { RangeFilter } from '../filters/range.filter';
import { useTimeRange } from '../filters/time-range';
import { useUrlState } from '../filters/url-state';
import { formatNumber } from '../format/number.format';
import { PageHeader, shareOf, WARNING_SHARE } from '../ui';
import { TrafficCard } from '../usage/traffic.card';
import { BudgetsCard } from './budgets.card';
import { FirstSteps } from './first-steps';
import { RefusedKeysCard } from './refused-keys.card';

const BUDGETS_READ = 100;

function Trouble({ budgets }: { budgets: BudgetOutlook[] }): ReactNode {
  const shares = budgets
    .map(({ used, quota }) => shareOf(used, quota))
    .filter((share) => share >= WARNING_SHARE);
  if (shares.length === 0) return 'No budget is near its end.';
  const spent = shares.filter((share) => share >= 1).length;
  const near = shares.length - spent;
  const orMore = shares.length === BUDGETS_READ ? ' or more' : '';
  const budgetsAre = (count: number): string =>
    `${formatNumber(count)}${orMore} ${count === 1 ? 'budget is' : 'budgets are'}`;
  return (
    <>
      {spent > 0 && <span className="font-medium text-danger">{budgetsAre(spent)} spent. </span>}
      {near > 0 && <span className="font-medium text-warn">{budgetsAre(near)} past 80%.</span>}
    </>
  );
}

export function OverviewPage(): ReactNode {
  const [{ tenantId }] = useUrlState();
  const range = useTimeRange('1h');
  const budgets = useRead(
    'listBudgetOutlooks',
    { query: { tenantId, top: BUDGETS_READ } },
    { refreshMs: 5000 },
  );
  return (
    <>
      <PageHeader
        title="Overview"
        description={budgets.data ? <Trouble budgets={budgets.data.items} /> : '\u00a0'}
      >
        <ResourceFilter type="tenant" />
        <RangeFilter range={range} />
      </PageHeader>
      <FirstSteps />
      <TrafficCard subject={{ tenantId }} range={range} />
      <div className="grid grid-cols-1 items-start gap-5 xl:grid-cols-2">
        <BudgetsCard budgets={budgets} />
        <RefusedKeysCard tenantId={tenantId} range={range} />
      </div>
    </>
  );
}
