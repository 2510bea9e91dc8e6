import { DOLLAR_METER, type Usage, type UsageQuery } from '@weir/contracts';
import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { useAction } from '../api/action.hooks';
import { request } from '../api/api.client';
import { useRead } from '../api/api.hooks';
import { saveCsv } from '../api/download';
import type { View } from '../filters/view.hook';
import { formatTime } from '../format/time.format';
import { useOperator } from '../session/operator.context';
import { Button, Card, ErrorNotice, Loaded } from '../ui';
import { LabelNotes } from '../usage/label.notes';
import { usageQueryOf, useTraffic } from '../usage/traffic.hook';
import { type Breakdown, BreakdownControls } from './breakdown.controls';
import { BreakdownTable, SHOWN_GROUPS } from './breakdown.table';
import { groupByOf } from './dimensions';
import { isLabel } from './group.name';
import { LabelChart } from './label.chart';

function describeRange({ from, to, timeZone }: Usage, isEachTenants: boolean): string {
  if (isEachTenants)
    return "Each tenant's own billing month, in its own time zone. Unknown keys of no tenant are in none.";
  return `From ${formatTime(from, 'full', timeZone)} until ${formatTime(to, 'full', timeZone)}.`;
}

export function BreakdownCard({
  view,
  breakdown,
}: {
  view: View;
  breakdown: Breakdown;
}): ReactNode {
  const tenantId = useOperator().operator.tenantId ?? view.subject.tenantId;
  const tenantName = useRead('getTenant', tenantId ? { id: tenantId } : null).data?.name;
  const { dimensions, sort } = breakdown;
  const [first, second] = dimensions;
  const groupBy = groupByOf(dimensions);
  const isEachTenants = !!view.query.period && !tenantId && !view.subject.keyId;
  const query = { ...usageQueryOf(view), groupBy, sort };
  const usage = useTraffic(view, { groupBy, sort, top: groupBy && SHOWN_GROUPS });
  const csv = useAction(({ dollars }: Pick<UsageQuery, 'dollars'>) => {
    const { from, timeZone } = usage.data!;
    const start = new Date(from).toLocaleDateString('en-CA', { timeZone });
    const parts = ['weir usage', tenantName ?? tenantId, 'by', groupBy ?? 'time', start];
    return request('getUsage', { query: { ...query, format: 'csv', dollars } }).then((response) =>
      saveCsv(response, parts.join(' ')),
    );
  });

  return (
    <Card
      title="Usage"
      description={usage.data && describeRange(usage.data, isEachTenants)}
      actions={
        <>
          <BreakdownControls {...breakdown} tenantId={tenantId} totals={usage.data?.totals} />
          <Button
            icon={Download}
            disabled={!usage.data || csv.isPending}
            onClick={() => csv.mutate({})}
          >
            Download CSV
          </Button>
          {usage.data?.totals.cost[DOLLAR_METER] !== undefined && (
            <Button
              icon={Download}
              disabled={csv.isPending}
              onClick={() => csv.mutate({ dollars: true })}
            >
              CSV in dollars
            </Button>
          )}
        </>
      }
    >
      <ErrorNotice error={csv.error} />
      <LabelNotes subject={view.subject} usage={usage.data ?? {}} />
      <Loaded query={usage}>
        {(data) => (
          <>
            {first && isLabel(first) && !second && (
              <LabelChart usage={data} filter={usageQueryOf(view)} dimension={first} sort={sort} />
            )}
            <BreakdownTable usage={data} dimensions={dimensions} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
