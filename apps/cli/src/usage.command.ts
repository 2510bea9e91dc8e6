import type { Usage, UsageGroup, UsageQuery, UsageTotals } from '@weir/sdk';
import { type Command, Option } from 'commander';
import { count, JSON_OPTION, remote } from './arguments';
import { connect } from './connection';
import { fetchMarkingSums, printExactJson, withExactSums } from './exact-sums';
import { type Columns, note, printTable, utc } from './output';
import { filterOf, type FilterOptions, withFilterOptions } from './report-filter';

interface Options
  extends FilterOptions, Pick<UsageQuery, 'groupBy' | 'interval' | 'sort' | 'top' | 'timeZone'> {
  json?: boolean;
  csv?: boolean;
}

type Row = UsageTotals & { heading: string };

function headingOf(group: UsageGroup): string {
  if (group.overflow) return '(overflow)';
  const { ids = [group.id], names = [group.name] } = group;
  return ids.map((id, index) => names[index] ?? id ?? '(none)').join(', ');
}

function rowsOf({ groups, series, timeZone }: Usage, { interval }: Options): Row[] {
  if (groups) return groups.map((group) => ({ ...group, heading: headingOf(group) }));
  if (!interval) return [];
  // Swedish is written year first.
  const clock = new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'short' });
  return series.map((slot) => ({ ...slot, heading: clock.format(new Date(slot.start)) }));
}

function printUsage(usage: Usage, options: Options): void {
  const { totals, from, to, completeThrough, timeZone } = usage;
  const columns: Columns<Row> = {
    [options.groupBy ?? (options.interval ? `start (${timeZone})` : 'calls')]: (row) => row.heading,
    allowed: (row) => row.allowed,
    refused: (row) => row.rejected,
  };
  if (totals.expired) columns.expired = (row) => row.expired ?? 0;
  for (const meter of Object.keys(totals.cost))
    columns[`cost ${meter}`] = (row) => row.cost[meter] ?? 0;
  note(`From ${utc(from)} to ${utc(to)}, complete through ${utc(completeThrough)}`);
  printTable([...rowsOf(usage, options), { ...totals, heading: 'Total' }], columns, '');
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
      'usage --from 2027-01-01 --to 2027-02-01 --interval day --csv > january.csv',
    ],
  );
  withFilterOptions(command)
    .option('--group-by <dimensions>', 'one or two of tenant, key, plan, limit, code, label.<name>')
    .option('--sort <order>', 'of groups: calls, rejected or cost.<meter>')
    .option('--top <count>', 'only the first groups', count)
    .addOption(
      new Option('--interval <size>', 'a row for each').choices(['minute', 'hour', 'day', 'month']),
    )
    .option('--time-zone <zone>', "of the intervals; by default the tenant's, else UTC")
    .option(...JSON_OPTION)
    .addOption(new Option('--csv', 'print CSV').conflicts('json'))
    .action(async (options: Options) => {
      const weir = connect(options, fetchMarkingSums);
      const { groupBy, interval, sort, top, timeZone } = options;
      const query = { ...(await filterOf(weir, options)), groupBy, interval, sort, top, timeZone };
      if (options.csv) return void process.stdout.write(await weir.usage.csv(query));
      const usage = withExactSums(await weir.usage.get(query));
      if (options.json) printExactJson(usage);
      else printUsage(usage, options);
    });
}
