import type { LoggedCall } from '@weir/sdk';
import { type Command, Option } from 'commander';
import { count, JSON_OPTION, remote } from './arguments';
import { connect } from './connection';
import { collect, type Columns, pageSizeFor, pairs, printJson, printTable, utc } from './output';
import { filterOf, type FilterOptions, withCallOptions } from './report-filter';

interface Options extends FilterOptions {
  max: number;
  json?: boolean;
  csv?: boolean;
}

const COLUMNS: Columns<LoggedCall> = {
  time: (call) => utc(call.at),
  key: (call) => call.keyName,
  cost: (call) => pairs(call.cost),
  'paid by': ({ paidBy }) => paidBy.map(({ name, amount }) => `${name}=${amount}`).join(' '),
  labels: (call) => pairs(call.labels),
  'idempotency key': (call) => call.idempotencyKey,
};

export function addCallsCommand(program: Command): void {
  const command = remote(program, 'calls', 'List the calls behind a bill, from the call log', [
    'calls --tenant search-team --label user=u_81',
    'calls --tenant search-team --period previous --csv > calls.csv',
  ]);
  withCallOptions(command)
    .option('--max <count>', 'stop after this many', count, 50)
    .option(...JSON_OPTION)
    .addOption(new Option('--csv', 'print them all as CSV').conflicts(['json', 'max']))
    .action(async (options: Options) => {
      const weir = connect(options);
      const filter = await filterOf(weir, options);
      if (options.csv) return void process.stdout.write(await weir.callLog.csv(filter));
      const list = weir.callLog.list({ ...filter, pageSize: pageSizeFor(options.max) });
      const items = await collect(list, options.max);
      if (options.json) printJson(items);
      else printTable(items, COLUMNS, 'No call matches. Only tenants with callLogDays are logged.');
    });
}
