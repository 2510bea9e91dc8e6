import type { SetUp } from './deployment';
import type { ChaosReport } from './run';

type Figures = Record<string, (report: ChaosReport) => number>;

const HEADINGS: Record<SetUp, string> = {
  standalone: 'One Redis',
  cluster: 'Cluster',
  embedded: 'Embedded',
};

const LOAD: Figures = {
  Faults: ({ rounds }) => rounds.flatMap(({ faults }) => faults).length,
  'Faults that ended a process': ({ rounds }) => rounds.filter((round) => round.dropsCalls).length,
  Calls: ({ calls }) => calls,
  'Calls sent again': ({ resent }) => resent,
  'Answers that were `unavailable`': ({ unavailable }) => unavailable,
  'Answers that were `degraded`': ({ degraded }) => degraded,
};

/** Any of these above 0 is a broken promise. */
const MUST_BE_ZERO: Figures = {
  'Permits lost': ({ lost }) => lost,
  'Permits doubled': ({ doubled }) => doubled,
  'Permits over-admitted': ({ overAdmitted }) => overAdmitted,
  'Reports with a wrong count of calls': ({ miscounted }) => miscounted,
  'Balances unlike their reports': ({ inconsistent }) => inconsistent,
  'Calls answered wrongly or never': ({ failed }) => failed,
};

const APART: Figures = {
  'Rounds in which Postgres, Redis and a process all failed': ({ rounds }) =>
    rounds.filter((round) => round.strikesPostgres && round.losesState && round.dropsCalls).length,
  'Slow commits that counted as Postgres being away': ({ slowSpells }) => slowSpells,
  'Apart: permits lost to three faults at once': ({ lostToThreeFaults }) => lostToThreeFaults,
  'Apart: over-admitted as Redis went back without Postgres': (report) =>
    report.overAdmittedWithoutPostgres,
  'Apart: over-admitted under `onOutage: local`': (report) => report.overAdmittedLocally,
};

const totalOf = (reports: ChaosReport[], figureOf: Figures[string]) =>
  reports.reduce((sum, report) => sum + figureOf(report), 0);

export function brokenPromises(reports: ChaosReport[]): string[] {
  return Object.entries(MUST_BE_ZERO)
    .filter(([, figureOf]) => totalOf(reports, figureOf) > 0)
    .map(([name, figureOf]) => `${name}: ${totalOf(reports, figureOf)}`);
}

/** A Markdown table, with a row for each figure and a column for each set-up. */
export function summaryOf(reports: Map<SetUp, ChaosReport[]>): string {
  const columns = [...reports.values(), [...reports.values()].flat()];
  const slowest = (some: ChaosReport[]) => Math.max(0, ...some.map((one) => one.slowestResumeMs));
  const rows = [
    ['', ...[...reports.keys()].map((setUp) => HEADINGS[setUp]), 'All'],
    ['---', ...columns.map(() => '--:')],
    ...Object.entries({ ...LOAD, ...MUST_BE_ZERO, ...APART }).map(([name, figureOf]) => [
      name,
      ...columns.map((some) => totalOf(some, figureOf).toLocaleString('en')),
    ]),
    [
      'Slowest return to service',
      ...columns.map((some) => `${(slowest(some) / 1000).toFixed(1)} s`),
    ],
  ];
  const width = Math.max(...rows.map(([name]) => name.length));
  return rows
    .map(([name, ...cells]) => [name.padEnd(width), ...cells.map((cell) => cell.padStart(9))])
    .map((cells) => `| ${cells.join(' | ')} |`)
    .join('\n');
}
