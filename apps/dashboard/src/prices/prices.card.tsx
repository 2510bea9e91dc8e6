import { type Price, type PriceList, ratedMeters } from '@weir/contracts';
import { CalendarClock, Pencil, Plus, Tags, Trash2 } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import { TextFilter, UnlessFiltered } from '../filters/list.filters';
import { useUrlState } from '../filters/url-state';
import { LabelChips } from '../format/label.chips';
import { countOf, formatNumber } from '../format/number.format';
import { formatTime } from '../format/time.format';
import { useOperator } from '../session/operator.context';
import { actionsColumn } from '../shell/list.card';
import { Button, Card, type Column, Empty, Menu, Muted, Table, useDialogs } from '../ui';
import { PriceDialog, RemovePriceDialog } from './price.dialogs';
import { patternsOf, rateUnitOf } from './price.format';

const PAGE_SIZE = 50;

interface Row {
  row: number;
  price: Price;
  /** What the filter looks in. */
  text: string;
}

function Rates({ rates }: Pick<Price, 'rates'>): ReactNode {
  return (
    <p className="flex flex-wrap gap-x-3">
      {Object.keys(rates).map((meter) => (
        <span key={meter} className="whitespace-nowrap">
          <Muted>{meter}</Muted> <span className="tabular-nums">{rates[meter]}</span>
        </span>
      ))}
    </p>
  );
}

function Calls({ price }: Row): ReactNode {
  return (
    <div className="min-w-32 space-y-1">
      {price.when ? <LabelChips labels={patternsOf(price)} /> : 'Every call'}
      {price.from && (
        <p className="text-xs text-muted">From {formatTime(price.from, 'dateTime')}</p>
      )}
    </div>
  );
}

function Tiers({ price: { rates, above } }: Row): ReactNode {
  return (
    <>
      <Rates rates={rates} />
      {above && (
        <div className="mt-1 text-xs">
          <p className="font-medium">
            Past {formatNumber(above.count)} {above.meters.join(' + ')}
          </p>
          <Rates rates={above.rates} />
        </div>
      )}
    </>
  );
}

function Actions({ list, row }: { list: PriceList; row: number }): ReactNode {
  const { open } = useDialogs();
  const tomorrow = (): string => new Date(new Date().setHours(24, 0, 0, 0)).toISOString();
  return (
    <Menu
      label={`Actions for price ${row + 1}`}
      items={[
        {
          label: 'Edit',
          icon: Pencil,
          onSelect: () => open(<PriceDialog list={list} row={row} />),
        },
        {
          label: 'Change from a date',
          icon: CalendarClock,
          onSelect: () =>
            open(<PriceDialog list={list} start={{ ...list.prices[row]!, from: tomorrow() }} />),
        },
        {
          label: 'Remove',
          icon: Trash2,
          destructive: true,
          onSelect: () => open(<RemovePriceDialog list={list} row={row} />),
        },
      ]}
    />
  );
}

/** The labels and meters of a list's first price, with nothing filled in. */
function blankLike([first]: Price[]): Price {
  const labels = Object.keys(first?.when ?? {});
  return {
    when: Object.fromEntries((labels.length > 0 ? labels : ['']).map((name) => [name, []])),
    rates: Object.fromEntries((first ? ratedMeters(first) : ['']).map((meter) => [meter, ''])),
  };
}

function PricesTable({ list, rows }: { list: PriceList; rows: Row[] }): ReactNode {
  const [count, setCount] = useState(PAGE_SIZE);
  const columns: (Column<Row> | false)[] = [
    { header: 'Place', kind: 'number', cell: ({ row }) => <Muted>{formatNumber(row + 1)}</Muted> },
    { header: 'Calls', cell: (row) => <Calls {...row} /> },
    { header: 'Rates', secondary: true, cell: (row) => <Tiers {...row} /> },
    useOperator().isPlatformAdmin &&
      actionsColumn<Row>(({ row }) => <Actions list={list} row={row} />),
  ];
  const empty = (
    <UnlessFiltered>
      <Empty icon={Tags} title="No prices yet">
        Add one, or take thousands from LiteLLM with <code>weir prices import</code>.
      </Empty>
    </UnlessFiltered>
  );
  return (
    <>
      <Table label="Prices" columns={columns} rows={rows.slice(0, count)} empty={empty} />
      {rows.length > count && (
        <div className="border-t p-2 text-center">
          <Button variant="quiet" onClick={() => setCount(count + PAGE_SIZE)}>
            Show more of {formatNumber(rows.length)}
          </Button>
        </div>
      )}
    </>
  );
}

export function PricesCard({ list }: { list: PriceList }): ReactNode {
  const { prices, meter } = list;
  const { open } = useDialogs();
  const [{ q = '' }] = useUrlState();
  const rows = useMemo(
    () =>
      prices.map((price, row): Row => {
        const words = [...Object.values(price.when ?? {}).flat(), ...ratedMeters(price)];
        return { row, price, text: words.join(' ').toLowerCase() };
      }),
    [prices],
  );
  const words = q.toLowerCase().split(' ');
  const matching = rows.filter(({ text }) => words.every((word) => text.includes(word)));
  return (
    <Card
      title="Prices"
      description={`${countOf(prices.length, 'price')}, in ${rateUnitOf(meter)}. The first that matches a call counts.`}
      actions={
        <>
          <TextFilter label="Filter by label or meter" />
          {useOperator().isPlatformAdmin && (
            <Button
              variant="primary"
              icon={Plus}
              onClick={() => open(<PriceDialog list={list} start={blankLike(prices)} />)}
            >
              Add a price
            </Button>
          )}
        </>
      }
    >
      <PricesTable key={q} list={list} rows={matching} />
    </Card>
  );
}
