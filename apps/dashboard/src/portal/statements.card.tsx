import type { PortalStatement } from '@weir/contracts';
import type { ReactNode } from 'react';
import { useList } from '../api/api.hooks';
import { formatAmount } from '../format/amount.format';
import { describeMonth } from '../format/month.format';
import { formatNumber } from '../format/number.format';
import { Card, Loaded, ShowMore, Stacked, Table } from '../ui';
import { describeFigure, titleOf } from './allowance.wording';
import { usePortal } from './portal.context';

export function describeUse(cost: Record<string, number>): string {
  const amounts = Object.entries(cost).map(([meter, amount]) =>
    meter === 'permits'
      ? `${formatAmount(amount, meter)} ${amount === 1 ? 'unit' : 'units'}`
      : describeFigure(amount, meter),
  );
  return amounts.join(', ') || 'Nothing';
}

function Used({ statement: { cost, budgets, late } }: { statement: PortalStatement }): ReactNode {
  const details = [
    ...(budgets ?? [])
      .filter(({ charged }) => charged !== 0)
      .map(({ name, meter, charged }) => `${titleOf(name)}: ${describeFigure(charged, meter)}`),
    late && `Also ${describeUse(late.cost)} from earlier months`,
  ];
  return <Stacked below={details.filter(Boolean).join(' · ')}>{describeUse(cost)}</Stacked>;
}

export function StatementsCard(): ReactNode {
  const { tenantId, timeZone } = usePortal();
  const list = useList('listPortalStatements', { query: { tenantId, pageSize: 6 } });
  return (
    <Card title="Statements" description="What you used in each billing month.">
      <Loaded query={list}>
        {(rows) => (
          <Table
            label="Statements"
            rows={rows}
            columns={[
              {
                header: 'Month',
                cell: (statement) => (
                  <Stacked below={statement.final ? 'Final' : 'So far'}>
                    {describeMonth(statement, timeZone)}
                  </Stacked>
                ),
              },
              { header: 'Used', cell: (statement) => <Used statement={statement} /> },
              {
                header: 'Calls accepted',
                kind: 'number',
                secondary: true,
                cell: ({ allowed }) => formatNumber(allowed),
              },
              {
                header: 'Refused',
                kind: 'number',
                secondary: true,
                cell: ({ rejected }) => formatNumber(rejected),
              },
            ]}
          />
        )}
      </Loaded>
      <ShowMore list={list} />
    </Card>
  );
}
