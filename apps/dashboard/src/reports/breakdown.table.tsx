import type { Dimension, Usage } from '@weir/contracts';
import { ChartColumn } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatAmount, unitOf } from '../format/amount.format';
import { formatNumber } from '../format/number.format';
import { type Column, Empty, Table } from '../ui';
import { describeSlot } from '../usage/slots';
import { dimensionColumns, type GroupRow } from './dimensions';
import type { Group } from './group.name';

export const SHOWN_GROUPS = 200;

const TIME_COLUMN: Column<GroupRow> = {
  header: 'Time',
  cell: ({ group, isTotal }) => (
    <span className="whitespace-nowrap">{isTotal ? 'Total' : group.name}</span>
  ),
};

function countColumn(
  header: string,
  field: 'allowed' | 'rejected' | 'shadowRejected' | 'expired',
): Column<GroupRow> {
  return {
    header,
    kind: 'number',
    secondary: true,
    cell: ({ group }) => formatNumber(group[field] ?? 0),
  };
}

function slotGroups(usage: Usage): Group[] {
  return usage.series
    .filter(
      ({ allowed, rejected, expired = 0, cost }) =>
        allowed + rejected + expired + Object.keys(cost).length > 0,
    )
    .map((slot) => ({ ...slot, id: slot.start, name: describeSlot(slot.start, usage) }));
}

/** With no dimensions, a row for each slot of time. */
export function BreakdownTable({
  usage,
  dimensions,
}: {
  usage: Usage;
  dimensions: Dimension[];
}): ReactNode {
  const { totals } = usage;
  const isGrouped = dimensions.length > 0;
  const groups = isGrouped ? (usage.groups ?? []) : slotGroups(usage);
  const columns = [
    ...(isGrouped ? dimensionColumns(dimensions) : [TIME_COLUMN]),
    countColumn('Allowed', 'allowed'),
    countColumn('Refused', 'rejected'),
    !!totals.shadowRejected && countColumn('Over a shadow', 'shadowRejected'),
    !!totals.expired && countColumn('Expired', 'expired'),
    ...Object.keys(totals.cost)
      .sort()
      .map((meter, _, { length }): Column<GroupRow> => ({
        header: `Cost in ${unitOf(meter)}`,
        kind: 'number',
        secondary: length > 1 && (meter === 'permits' || dimensions.length > 1),
        cell: ({ group }) => formatAmount(group.cost[meter] ?? 0, meter),
      })),
  ];
  return (
    <>
      <Table
        label="Usage"
        columns={columns}
        rows={groups.map((group) => ({ group }))}
        total={{ group: { ...totals, id: null, name: null }, isTotal: true }}
        empty={
          <Empty icon={ChartColumn} title="No usage in this range">
            Choose another range, or fewer filters.
          </Empty>
        }
      />
      {isGrouped && groups.length === SHOWN_GROUPS && (
        <p className="border-t px-4 py-2.5 text-xs text-muted">
          These are the first {SHOWN_GROUPS}. The total and the CSV cover all.
        </p>
      )}
    </>
  );
}
