import { DOLLAR_METER, type Usage, type UsageQuery } from '@weir/contracts';
import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { useAction } from '../api/action.hooks';
import { request } from '../api/api.client';
import { useRead } from '../api/api.hooks';
import { saveCsv } from '../api/download';
import { labelsIn } from '../filters/label.filter';
import type { TimeRange } from '../filters/time-range';
import { formatTime } from '../format/time.format';
import { useOperator } from '../session/operator.context';
import { Button, Card, ErrorNotice, Loaded } from '../ui';
import { intervalOf } from '../usage/traffic.hook';
import { BreakdownControls, useBreakdown } from './breakdown.controls';
import { BreakdownTable, SHOWN_GROUPS } from './breakdown.table';
import { groupByOf } from './dimensions';
import { isLabel } from './group.name';
import { LabelChart } from './label.chart';

function describeRange(
  { from, to, timeZone }: Usage,
  { period, tenantId }: Partial<UsageQuery>,
): string {
  if (period && !tenantId)
    return "Each tenant's own billing month, in its own time zone. Unknown keys of no tenant are in none.";
  return `From ${formatTime(from, 'full', timeZone)} until ${formatTime(to, 'full', timeZone)}.`;
}

export function BreakdownCard({
  filter,
  range,
  tenantName,
}: {
  filter: Partial<UsageQuery>;
  range: TimeRange;
  tenantName?: string;
}): ReactNode {
  const usual = useOperator().seesAllTenants && !filter.tenantId ? 'tenant' : 'key';
  const breakdown = useBreakdown(usual);
  const { dimensions, sort } = breakdown;
  const [first, second] = dimensions;
  const groupBy = groupByOf(dimensions);
  const byLabel = dimensions.some(isLabel) || Object.keys(labelsIn(filter)).length > 0;
  const interval = intervalOf(range, byLabel);
  const query = { ...filter, interval, groupBy, sort };
  const usage = useRead('getUsage', { query: { ...query, top: groupBy && SHOWN_GROUPS } }, range);
  const csv = useAction(({ dollars }: Pick<UsageQuery, 'dollars'>) => {
    const { from, timeZone } = usage.data!;
    const start = new Date(from).toLocaleDateString('en-CA', { timeZone });
    const parts = ['weir usage', tenantName ?? filter.tenantId, 'by', groupBy ?? 'time', start];
    return request('getUsage', { query: { ...query, format: 'csv', dollars } }).then((response) =>
      saveCsv(response, parts.join(' ')),
    );
  });

  return (
    <Card
      title="Usage"
      description={usage.data && describeRange(usage.data, filter)}
      actions={
        <>
          <BreakdownControls
            {...breakdown}
            tenantId={filter.tenantId}
            totals={usage.data?.totals}
          />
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
      <Loaded query={usage}>
        {(data) => (
          <>
            {first && isLabel(first) && !second && (
              <LabelChart
                usage={data}
                filter={{ ...filter, interval }}
                dimension={first}
                sort={sort}
              />
            )}
            <BreakdownTable usage={data} dimensions={dimensions} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
