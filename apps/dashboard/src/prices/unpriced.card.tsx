import {
  type PriceList,
  type Pricer,
  UNPRICED_KEPT_DAYS,
  type UnpricedCalls,
} from '@weir/contracts';
import { type ReactNode, useState } from 'react';
import { useRead } from '../api/api.hooks';
import { LabelChips } from '../format/label.chips';
import { formatNumber } from '../format/number.format';
import { useOperator } from '../session/operator.context';
import { actionsColumn } from '../shell/list.card';
import {
  Badge,
  Button,
  Card,
  type Column,
  ErrorNotice,
  Moment,
  Stacked,
  Table,
  useDialogs,
  useNow,
} from '../ui';
import { PriceDialog } from './price.dialogs';

const SHOWN_AT_FIRST = 5;

const COLUMNS: Column<UnpricedCalls>[] = [
  {
    header: 'Calls',
    cell: ({ labels, meters }) => (
      <Stacked below={`No rate for ${meters.join(', ')}`}>
        {Object.keys(labels).length > 0 ? (
          <LabelChips labels={labels} />
        ) : (
          'With no label that prices go by'
        )}
      </Stacked>
    ),
  },
  {
    header: 'Charged too little',
    kind: 'number',
    secondary: true,
    cell: ({ recorded }) => formatNumber(recorded),
  },
  {
    header: 'Refused',
    kind: 'number',
    secondary: true,
    cell: ({ refused }) => formatNumber(refused),
  },
  { header: 'Last', kind: 'number', secondary: true, cell: ({ lastAt }) => <Moment at={lastAt} /> },
];

interface Props {
  list: PriceList;
  pricer: Pricer;
}

/** Adds the missing rates to the price that matches, or else a price for exactly these labels. */
function Remedy({
  list,
  pricer,
  calls: { labels, meters },
}: Props & { calls: UnpricedCalls }): ReactNode {
  const { open } = useDialogs();
  const { isPlatformAdmin } = useOperator();
  const { row, unpriced } = pricer.quote(
    new Map(meters.map((meter) => [meter, 1])),
    labels,
    useNow(),
  );
  if (unpriced.length === 0) return <Badge tone="good">Priced now</Badge>;
  if (!isPlatformAdmin) return null;
  const when = Object.fromEntries(
    Object.entries(labels).map(([name, value]) => [name, [value.replaceAll('*', '[*]')]]),
  );
  const price = row === undefined ? { when, rates: {} } : list.prices[row]!;
  // Every call has a permit, which needs no rate beside others.
  const wanted = unpriced.length > 1 ? unpriced.filter((meter) => meter !== 'permits') : unpriced;
  const rates = { ...Object.fromEntries(wanted.map((meter) => [meter, ''])), ...price.rates };
  return (
    <Button onClick={() => open(<PriceDialog list={list} row={row} start={{ ...price, rates }} />)}>
      Price it
    </Button>
  );
}

export function UnpricedCard({ list, pricer }: Props): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  const { data, error } = useRead('listUnpricedCalls', { id: list.id });
  if (!data) return <ErrorNotice error={error} />;
  const { items } = data;
  const rows = showsAll ? items : items.slice(0, SHOWN_AT_FIRST);
  return (
    <Card
      title="Unpriced calls"
      description={`What this list had no rate for, across all who use it, in the last ${UNPRICED_KEPT_DAYS} days${items.length > 0 ? '.' : ': nothing.'}`}
      actions={
        rows.length < items.length && (
          <Button variant="quiet" onClick={() => setShowsAll(true)}>
            Show all {items.length}
          </Button>
        )
      }
    >
      {items.length > 0 && (
        <Table
          label="Unpriced calls"
          rows={rows}
          columns={[
            ...COLUMNS,
            actionsColumn<UnpricedCalls>((calls) => (
              <Remedy list={list} pricer={pricer} calls={calls} />
            )),
          ]}
        />
      )}
    </Card>
  );
}
