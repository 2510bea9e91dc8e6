'use client';

import type { BudgetOutlook } from '@weir/contracts';
import type { ReactNode } from 'react';
import { useRead } from '../api/api.hooks';
import { ViewFilters } from '../filters/view.filters';
import { useView } from '../filters/view.hook';
import { countOf } from '../format/number.format';
import { PageHeader, shareOf, WARNING_SHARE } from '../ui';
import { TrafficCard } from '../usage/traffic.card';
import { BudgetsCard } from './budgets.card';
import { FirstSteps } from './first-steps';
import { RefusedKeysCard } from './refused-keys.card';

const BUDGETS_READ = 100;

function troubleOf({
  used,
  quota,
  runsOutAt,
  chainRemaining = 0,
}: BudgetOutlook): string | undefined {
  // Calls go on for as long as another budget of its chain can pay.
  if (chainRemaining === null || chainRemaining > Math.max(0, quota - used)) return undefined;
  const share = shareOf(used, quota);
  if (share >= 1) return 'spent';
  if (share >= WARNING_SHARE) return 'past 80%';
  return runsOutAt ? 'on course to run out' : undefined;
}

/** "1 budget spent, 2 past 80%." */
function Trouble({ budgets }: { budgets: BudgetOutlook[] }): ReactNode {
  const troubles = budgets.map(troubleOf).filter((trouble) => trouble !== undefined);
  if (troubles.length === 0) return 'No budget is near its end.';
  const phrases = [...new Set(troubles)].map((trouble, index) => {
    const count = troubles.filter((other) => other === trouble).length;
    return `${index === 0 ? countOf(count, 'budget') : count} ${trouble}`;
  });
  return (
    <span className={`font-medium ${troubles.includes('spent') ? 'text-danger' : 'text-warn'}`}>
      {phrases.join(', ')}
      {budgets.length === BUDGETS_READ && `, among the ${BUDGETS_READ} nearest their end`}.
    </span>
  );
}

export function OverviewPage(): ReactNode {
  const view = useView({ usualRange: '15m', filters: ['tenant'] });
  const { tenantId } = view.subject;
  const budgets = useRead(
    'listBudgetOutlooks',
    { query: { tenantId, top: BUDGETS_READ } },
    { refreshMs: 10_000 },
  );
  return (
    <>
      <PageHeader
        title="Overview"
        description={budgets.data ? <Trouble budgets={budgets.data.items} /> : '\u00a0'}
      >
        <ViewFilters view={view} />
      </PageHeader>
      <FirstSteps />
      <TrafficCard view={view} />
      <div className="grid grid-cols-1 items-start gap-5 xl:grid-cols-2">
        <BudgetsCard budgets={budgets} timeZone={view.timeZone} />
        <RefusedKeysCard view={view} />
      </div>
    </>
  );
}
