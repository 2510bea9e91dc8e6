// A customer's files have fewer columns than an operator's, and times as the page shows them.
import { asText, type Column, inDollars, table } from '../books/report-output';
import type { Group } from '../books/usage/reports/groups.query';
import type { Totals } from '../books/usage/reports/totals';
import type { UsageReport } from '../books/usage/usage.service';

interface Row {
  fromMs: number;
  toMs: number;
  totals: Totals;
}

function timeColumns({ heading: { timeZone } }: UsageReport): Column<Row>[] {
  // Swedish writes "2027-01-31 17:30", which spreadsheets read as a time.
  const local = new Intl.DateTimeFormat('sv', { dateStyle: 'short', timeStyle: 'short', timeZone });
  return [
    ['from', ({ fromMs }) => local.format(fromMs)],
    ['to', ({ toMs }) => local.format(toMs)],
    ['timeZone', () => timeZone],
  ];
}

function figureColumns({ meters }: UsageReport): Column<Row>[] {
  return [
    ['allowed', ({ totals }) => String(totals.allowed)],
    ['rejected', ({ totals }) => String(totals.rejected)],
    ...meters.map((meter) =>
      inDollars<Row>([`cost.${meter}`, ({ totals }) => String(totals.cost.get(meter) ?? 0)]),
    ),
  ];
}

export function overTimeCsv(report: UsageReport): Iterable<string> {
  const { heading, startsMs } = report;
  const rows = startsMs.map((startMs, slot) => ({
    fromMs: Math.max(startMs, Date.parse(heading.from)),
    toMs: startsMs[slot + 1] ?? Date.parse(heading.to),
    totals: report.totalsOfSlot(slot),
  }));
  return table([...timeColumns(report), ...figureColumns(report)], rows);
}

/** By key, unless a label is given. */
export function breakdownCsv(report: UsageReport, label: string | undefined): Iterable<string> {
  const span = { fromMs: Date.parse(report.heading.from), toMs: Date.parse(report.heading.to) };
  function* rows(): Generator<Row & Group> {
    for (const group of report.groups!) yield { ...group, ...span };
  }
  const name: Column<Group> = [
    label ? `label.${label}` : 'keyName',
    ({ names, overflow }) => (overflow ? '(all others)' : asText(names[0])),
  ];
  return table<Row & Group>([...timeColumns(report), name, ...figureColumns(report)], rows());
}
