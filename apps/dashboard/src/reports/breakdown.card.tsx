import type { Usage, UsageQuery } from '@weir/contracts';
import { ChartColumn, Download } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { request } from '../api/api.client';
import { useAction, useRead } from '../api/api.hooks';
import { useUrlState } from '../filters/url-state';
import { formatNumber } from '../format/number.format';
import { formatTime } from '../format/time.format';
import { useOperator } from '../session/operator.context';
import { Button, Card, type Column, Empty, ErrorNotice, Loaded, Select, Table } from '../ui';
import { describeSlot } from '../usage/slots';
import { type Group, type GroupBy, GroupName } from './group.name';

const SHOWN_GROUPS = 200;
const BREAKDOWNS = {
  tenant: 'Tenant',
  key: 'Key',
  plan: 'Plan',
  limit: 'Limit',
  code: 'Outcome',
  time: 'Time',
};
type Breakdown = keyof typeof BREAKDOWNS;

function BreakdownTable({
  usage,
  groupBy,
}: {
  usage: Usage;
  groupBy: GroupBy | undefined;
}): ReactNode {
  const total: Group = { ...usage.totals, id: null, name: null };
  const slots = usage.series
    .filter(({ allowed, rejected, cost }) => allowed + rejected + Object.keys(cost).length > 0)
    .map((slot) => ({ ...slot, id: slot.start, name: describeSlot(slot.start, usage) }));
  const rows: Group[] = groupBy ? (usage.groups ?? []) : slots;
  const nameOf = (row: Group): ReactNode =>
    groupBy ? (
      <GroupName groupBy={groupBy} group={row} />
    ) : (
      <span className="whitespace-nowrap">{row.name}</span>
    );
  const columns: Column<Group>[] = [
    {
      header: BREAKDOWNS[groupBy ?? 'time'],
      cell: (row) => (row === total ? 'Total' : nameOf(row)),
    },
    { header: 'Allowed', kind: 'number', cell: ({ allowed }) => formatNumber(allowed) },
    { header: 'Refused', kind: 'number', cell: ({ rejected }) => formatNumber(rejected) },
    ...Object.keys(total.cost)
      .sort()
      .map((meter): Column<Group> => ({
        header: `Cost in ${meter}`,
        kind: 'number',
        cell: ({ cost }) => formatNumber(cost[meter] ?? 0),
      })),
  ];
  return (
    <>
      <Table
        label="Usage"
        columns={columns}
        rows={rows}
        total={total}
        empty={
          <Empty icon={ChartColumn} title="No usage in this range">
            Choose another range, or fewer filters.
          </Empty>
        }
      />
      {groupBy && rows.length === SHOWN_GROUPS && (
        <p className="border-t px-4 py-2.5 text-xs text-muted">
          These are the {SHOWN_GROUPS} largest. The total and the CSV cover all.
        </p>
      )}
    </>
  );
}

async function download(query: Partial<UsageQuery>, fileName: string): Promise<void> {
  const response = await request('getUsage', { query: { ...query, format: 'csv' } });
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement('a'), { href, download: fileName }).click();
  URL.revokeObjectURL(href);
}

function describeRange(
  { from, to, timeZone }: Usage,
  { period, tenantId }: Partial<UsageQuery>,
): string {
  if (period && !tenantId) return "Each tenant's own billing month, in its own time zone.";
  return `From ${formatTime(from, 'full', timeZone)} until ${formatTime(to, 'full', timeZone)}.`;
}

export function BreakdownCard({
  filter,
  refreshMs,
}: {
  filter: Partial<UsageQuery>;
  refreshMs?: number;
}): ReactNode {
  const [state, update] = useUrlState();
  const usual = useOperator().seesAllTenants && !filter.tenantId ? 'tenant' : 'key';
  const breakdown = Object.hasOwn(BREAKDOWNS, state.groupBy ?? '')
    ? (state.groupBy as Breakdown)
    : usual;
  const groupBy = breakdown === 'time' ? undefined : breakdown;
  const query = { ...filter, groupBy };
  const usage = useRead(
    'getUsage',
    { query: { ...query, top: groupBy && SHOWN_GROUPS } },
    { refreshMs },
  );
  const csv = useAction(({ from, timeZone }: Usage) => {
    const start = new Date(from).toLocaleDateString('en-CA', { timeZone });
    return download(query, `weir-usage-by-${breakdown}-${start}.csv`);
  });

  // Rows of the last breakdown would be linked as if they were of this one.
  const [loadedAs, setLoadedAs] = useState(groupBy);
  if (usage.data && !usage.isPlaceholderData && loadedAs !== groupBy) setLoadedAs(groupBy);

  return (
    <Card
      title="Usage"
      description={usage.data && describeRange(usage.data, filter)}
      actions={
        <>
          <Select
            aria-label="Break down by"
            value={breakdown}
            options={Object.entries(BREAKDOWNS).map(([value, label]) => [
              value as Breakdown,
              `By ${label.toLowerCase()}`,
            ])}
            onChange={(value) => update({ groupBy: value })}
          />
          <Button
            icon={Download}
            disabled={!usage.data || csv.isPending}
            onClick={() => csv.mutate(usage.data!)}
          >
            Download CSV
          </Button>
        </>
      }
    >
      <ErrorNotice error={csv.error} />
      <Loaded query={usage}>{(data) => <BreakdownTable usage={data} groupBy={loadedAs} />}</Loaded>
    </Card>
  );
}
