import type { PortalStatement } from '@weir/contracts';
import type { ReactNode } from 'react';
import { request } from '../api/api.client';
import { useList } from '../api/api.hooks';
import { describeRoundedAmount } from '../format/amount.format';
import { describeMonth } from '../format/month.format';
import { formatNumber } from '../format/number.format';
import { Card, Loaded, ShowMore, Stacked, Table } from '../ui';
import { describeUse, titleOf } from './allowance.wording';
import { CsvButton } from './csv.button';
import { usePortal } from './portal.context';

function describeStanding({ final, plans = [] }: PortalStatement): string {
  const names = plans.map(({ name }) => name).join(', then ');
  return [names, final ? 'Final' : 'So far'].filter(Boolean).join(' · ');
}

function Used({ statement: { cost, budgets, late } }: { statement: PortalStatement }): ReactNode {
  const details = [
    ...(budgets ?? [])
      .filter(({ charged }) => charged !== 0)
      .map(
        ({ name, meter, charged }) => `${titleOf(name)}: ${describeRoundedAmount(charged, meter)}`,
      ),
    late && `Also ${describeUse(late.cost)} from earlier months`,
  ];
  return <Stacked below={details.filter(Boolean).join(' · ')}>{describeUse(cost)}</Stacked>;
}

export function StatementsCard(): ReactNode {
  const { tenantId, timeZone } = usePortal();
  const list = useList('listPortalStatements', { query: { tenantId, pageSize: 6 } });
  return (
    <Card
      title="Statements"
      description="What you used in each billing month."
      actions={
        <CsvButton
          title="statements"
          read={() => request('listPortalStatements', { query: { tenantId, format: 'csv' } })}
        />
      }
    >
      <Loaded query={list}>
        {(rows) => (
          <Table
            label="Statements"
            rows={rows}
            columns={[
              {
                header: 'Month',
                cell: (statement) => (
                  <Stacked below={describeStanding(statement)}>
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
