import type { Usage, UsageGroup, UsageQuery, UsageTotals } from '@weir/sdk';
import { type Command, Option } from 'commander';
import { count, dollarsOption, JSON_OPTION, remote } from './arguments';
import { connect } from './connection';
import { fetchMarkingSums, printExactJson, withExactSums } from './exact-sums';
import { type Columns, note, printTable, shownAmount, utc } from './output';
import { filterOf, type FilterOptions, withFilterOptions } from './report-filter';

interface Options
  extends FilterOptions, Pick<UsageQuery, 'groupBy' | 'interval' | 'sort' | 'top' | 'timeZone'> {
  json?: boolean;
  csv?: boolean;
  dollars?: boolean;
}

/** It has a heading for each dimension. */
type Row = UsageTotals & { headings: string[] };

function headingsOf(group: UsageGroup): string[] {
  const { ids = [group.id], names = [group.name] } = group;
  return ids.map((id, index) => names[index] ?? id ?? (group.overflow ? '(overflow)' : '(none)'));
}

function rowsOf({ groups, series, timeZone }: Usage, { interval }: Options): Row[] {
  if (groups) return groups.map((group) => ({ ...group, headings: headingsOf(group) }));
  if (!interval) return [];
  // Swedish is written year first.
  const clock = new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'short' });
  return series.map((slot) => ({ ...slot, headings: [clock.format(new Date(slot.start))] }));
}

function printUsage(usage: Usage, options: Options): void {
  const { totals, from, to, completeThrough, timeZone } = usage;
  const titles = options.groupBy?.split(',') ?? [
    options.interval ? `start (${timeZone})` : 'calls',
  ];
  const columns: Columns<Row> = {
    ...Object.fromEntries(titles.map((title, at) => [title, (row: Row) => row.headings[at]])),
    allowed: (row) => row.allowed,
    refused: (row) => row.rejected,
  };
  if (totals.expired) columns.expired = (row) => row.expired ?? 0;
  for (const meter of Object.keys(totals.cost)) {
    const [name] = shownAmount(meter, 0, options.dollars);
    columns[name === meter ? `cost ${meter}` : name] = (row) =>
      shownAmount(meter, row.cost[meter] ?? 0, options.dollars)[1];
  }
  note(`From ${utc(from)} to ${utc(to)}, complete through ${utc(completeThrough)}`);
  printTable([...rowsOf(usage, options), { ...totals, headings: ['Total'] }], columns, '');
  if (usage.incomplete) note('Some calls with these labels may be missing.');
  if (usage.unreportedLabels) note(`Reports leave out: ${usage.unreportedLabels.join(', ')}`);
}

export function addUsageCommand(program: Command): void {
  const command = remote(
    program,
    'usage',
    'Report calls and cost, by default of the last 24 hours',
    [
      'usage --period previous --group-by tenant',
      'usage --tenant search-team --group-by key,label.model --sort cost.tokens --top 10',
      'usage --period previous --group-by tenant,label.user,label.model --dollars --csv',
      'usage --from 2027-01-01 --to 2027-02-01 --interval day --csv > january.csv',
    ],
  );
  withFilterOptions(command)
    .option(
      '--group-by <dimensions>',
      'up to three of tenant, key, plan, limit, code, label.<name>',
    )
    .option('--sort <order>', 'of groups: calls, rejected or cost.<meter>')
    .option('--top <count>', 'only the first groups', count)
    .addOption(
      new Option('--interval <size>', 'a row for each').choices(['minute', 'hour', 'day', 'month']),
    )
    .option('--time-zone <zone>', "of the intervals; by default the tenant's, else UTC")
    .addOption(dollarsOption())
    .option(...JSON_OPTION)
    .addOption(new Option('--csv', 'print CSV').conflicts('json'))
    .action(async (options: Options) => {
      const weir = connect(options, fetchMarkingSums);
      const { groupBy, interval, sort, top, timeZone, dollars } = options;
      const query = { ...(await filterOf(weir, options)), groupBy, interval, sort, top, timeZone };
      if (options.csv)
        return void process.stdout.write(await weir.usage.csv({ ...query, dollars }));
      const usage = withExactSums(await weir.usage.get(query));
      if (options.json) printExactJson(usage);
      else printUsage(usage, options);
    });
}
