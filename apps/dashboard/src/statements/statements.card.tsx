import type { Statement, Tenant } from '@weir/contracts';
import { Download, ReceiptText } from 'lucide-react';
import type { ReactNode } from 'react';
import { request } from '../api/api.client';
import { useAction } from '../api/action.hooks';
import { useList } from '../api/api.hooks';
import { saveCsv } from '../api/download';
import { UnfilteredNote } from '../filters/view.filters';
import { describeAmount, describeCost } from '../format/amount.format';
import { describeMonth } from '../format/month.format';
import { countOf, formatNumber } from '../format/number.format';
import { formatTime } from '../format/time.format';
import {
  Badge,
  Button,
  Card,
  type Column,
  Empty,
  ErrorNotice,
  Loaded,
  ShowMore,
  Table,
} from '../ui';

const MONTHS_PER_PAGE = 6;

function Month({ statement, timeZone }: { statement: Statement; timeZone: string }): ReactNode {
  const { from, to, final, plans = [] } = statement;
  return (
    <div className="space-y-1">
      <p
        title={`From ${formatTime(from, 'full', timeZone)} until ${formatTime(to, 'full', timeZone)}`}
      >
        {describeMonth(statement, timeZone)}
      </p>
      {plans.map((plan) => (
        <p key={plan.from} className="text-xs text-muted">
          {plan.name}
          {plans.length > 1 && `, from ${formatTime(plan.from, 'dayTime', timeZone)}`}
        </p>
      ))}
      <Badge tone={final ? 'good' : 'neutral'}>{final ? 'Final' : 'Open'}</Badge>
    </div>
  );
}

function Cost({ cost, late, unpriced }: Statement): ReactNode {
  return (
    <>
      <p>{describeCost(cost) || 'Nothing'}</p>
      {unpriced && (
        <p className="text-xs text-danger">{countOf(unpriced, 'charge')} lacked a price</p>
      )}
      {late && (
        <p className="text-xs text-muted">Plus {describeCost(late.cost)} from earlier months</p>
      )}
    </>
  );
}

function Payments({ budgets, late }: Statement): ReactNode {
  const lateOnes = late?.budgets.map((budget) => ({ ...budget, name: `${budget.name}, late` }));
  const payments = [...(budgets ?? []), ...(lateOnes ?? [])];
  return (
    <>
      {!budgets?.length && (
        <p className="text-muted">
          {budgets ? 'No budget of its own' : 'Not known before the upgrade'}
        </p>
      )}
      <dl className="max-w-64 text-xs">
        {payments.map(({ name, meter, charged }) => (
          <div key={`${name} ${meter}`} className="flex justify-between gap-4">
            <dt className="text-muted">{name}</dt>
            <dd className="whitespace-nowrap tabular-nums">{describeAmount(charged, meter)}</dd>
          </div>
        ))}
      </dl>
    </>
  );
}

const columnsIn = (timeZone: string): Column<Statement>[] => [
  { header: 'Month', cell: (statement) => <Month statement={statement} timeZone={timeZone} /> },
  { header: 'Allowed', kind: 'number', secondary: true, cell: (s) => formatNumber(s.allowed) },
  { header: 'Refused', kind: 'number', secondary: true, cell: (s) => formatNumber(s.rejected) },
  { header: 'Cost', cell: (statement) => <Cost {...statement} /> },
  { header: 'Paid by', secondary: true, cell: (statement) => <Payments {...statement} /> },
];

export function StatementsCard({ tenant }: { tenant: Tenant }): ReactNode {
  const { id: tenantId, name, timeZone } = tenant;
  const list = useList('listStatements', { query: { tenantId, pageSize: MONTHS_PER_PAGE } });
  const csv = useAction(async () =>
    saveCsv(
      await request('listStatements', { query: { tenantId, format: 'csv' } }),
      `weir statements ${name}`,
    ),
  );
  return (
    <Card
      title="Statements"
      description={`Whole months in ${timeZone}. Each is final an hour after it ends, and then never changes.`}
      actions={
        <Button icon={Download} disabled={csv.isPending} onClick={() => csv.mutate()}>
          Download CSV
        </Button>
      }
    >
      <UnfilteredNote />
      <ErrorNotice error={csv.error} />
      <Loaded query={list}>
        {(rows) => (
          <Table
            label="Statements"
            rows={rows}
            columns={columnsIn(timeZone)}
            empty={
              <Empty icon={ReceiptText} title="No statements yet">
                There is one for each billing month.
              </Empty>
            }
          />
        )}
      </Loaded>
      <ShowMore list={list} />
    </Card>
  );
}
