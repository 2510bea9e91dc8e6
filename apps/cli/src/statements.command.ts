import type { BudgetCharge, Statement } from '@weir/sdk';
import { type Command, Option } from 'commander';
import { count, dollarsOption, JSON_OPTION, remote, TENANT_OPTION } from './arguments';
import { connect, type Connection, idOf } from './connection';
import { fetchMarkingSums, printExactJson, withExactSums } from './exact-sums';
import { collect, type Columns, pageSizeFor, printTable, shownAmount, utc } from './output';

interface Options extends Connection {
  tenant?: string;
  period?: string;
  max?: number;
  json?: boolean;
  csv?: boolean;
  dollars?: boolean;
}

function costs(cost: Record<string, number> = {}, dollars?: boolean): string {
  return Object.entries(cost)
    .map(([meter, amount]) => shownAmount(meter, amount, dollars).join('='))
    .join(' ');
}

function charges(budgets: BudgetCharge[], dollars?: boolean): string {
  return budgets
    .map(({ name, meter, charged }) => [name, shownAmount(meter, charged, dollars)[1]].join('='))
    .join(' ');
}

const columnsOf = ({ dollars }: Options): Columns<Statement> => ({
  tenant: (statement) => statement.name,
  'external id': (statement) => statement.externalId,
  from: (statement) => utc(statement.from),
  to: (statement) => utc(statement.to),
  state: (statement) => (statement.final ? 'final' : 'open'),
  plans: ({ plans }) => plans?.map(({ name }) => name).join(', then '),
  allowed: (statement) => statement.allowed,
  refused: (statement) => statement.rejected,
  cost: (statement) => costs(statement.cost, dollars),
  'paid by': ({ budgets }) => (budgets ? charges(budgets, dollars) : 'unknown'),
  'late cost': ({ late }) => costs(late?.cost, dollars),
  'late, paid by': ({ late }) => charges(late?.budgets ?? [], dollars),
});

export function addStatementsCommand(program: Command): void {
  remote(program, 'statements', "List tenants' billing months, and what each budget paid", [
    'statements --tenant search-team',
    'statements --period previous --csv > invoices.csv',
  ])
    .option(...TENANT_OPTION)
    .option('--period <month>', 'current, previous, or one such as 2027-01; by default all')
    .option('--max <count>', 'stop after this many', count)
    .addOption(dollarsOption())
    .option(...JSON_OPTION)
    .addOption(new Option('--csv', 'print CSV').conflicts(['json', 'max']))
    .action(async (options: Options) => {
      const weir = connect(options, fetchMarkingSums);
      const filter = {
        tenantId: await idOf(weir, 'tenant', options.tenant),
        period: options.period,
      };
      if (options.csv)
        return void process.stdout.write(
          await weir.statements.csv({ ...filter, dollars: options.dollars }),
        );
      const list = weir.statements.list({ ...filter, pageSize: pageSizeFor(options.max) });
      const items = (await collect(list, options.max)).map(withExactSums);
      if (options.json) printExactJson(items);
      else printTable(items, columnsOf(options), 'No statement matches.');
    });
}
