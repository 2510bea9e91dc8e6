import { iso } from '../../../platform/time/units';
import { asText, type Column, inDollars, MAX_CELLS, table, tooLarge } from '../../report-output';
import type { UsageReport } from '../usage.service';
import { type Grouping, isGroupedBy } from './groupings';
import type { Group, Groups } from './groups.query';
import type { Totals } from './totals';

const TENANT_COLUMNS: Column<Group>[] = [
  ['tenantId', ({ tenant }) => tenant?.id],
  ['tenantName', ({ tenant }) => asText(tenant?.name)],
  ['tenantExternalId', ({ tenant }) => asText(tenant?.externalId)],
];

function columnsOf({ title, table }: Grouping, place: number, all: Grouping[]): Column<Group>[] {
  if (title === 'tenant') return TENANT_COLUMNS;
  if (!table) return [[title, ({ ids }) => asText(ids[place])]];
  return [
    [`${title}Id`, ({ ids }) => ids[place]],
    [`${title}Name`, ({ names }) => asText(names[place])],
    ...(title === 'key' && !isGroupedBy(all, 'tenant') ? TENANT_COLUMNS : []),
  ];
}

function groupColumns({ heading }: UsageReport, { groupings }: Groups): Column<Group>[] {
  const overflow: Column<Group> = ['overflow', (group) => (group.overflow ? 'true' : '')];
  return [
    ['from', ({ window }) => (window ? iso(window.startMs) : heading.from)],
    ['to', ({ window }) => (window ? iso(window.endMs) : heading.to)],
    ...groupings.flatMap(columnsOf),
    ...(groupings.some(({ label }) => label) ? [overflow] : []),
  ];
}

/** These come last, and only if there are any, so that no other column moves. */
function externalIdColumns({ groupings, hasExternalIds }: Groups): Column<Group>[] {
  return groupings.flatMap(({ title }, place): Column<Group>[] =>
    title !== 'tenant' && hasExternalIds[place]
      ? [[`${title}ExternalId`, ({ externalIds }) => asText(externalIds[place])]]
      : [],
  );
}

function slotColumns({ heading, startsMs }: UsageReport): Column<{ slot: number }>[] {
  return [
    ['from', ({ slot }) => (slot === 0 ? heading.from : iso(startsMs[slot]!))],
    ['to', ({ slot }) => (slot + 1 < startsMs.length ? iso(startsMs[slot + 1]!) : heading.to)],
  ];
}

/** The date, or date and time, on which a slot starts where it was cut. In UTC, `from` has that. */
function localColumns({ heading, startsMs }: UsageReport): Column<{ slot: number }>[] {
  const { timeZone, interval } = heading;
  if (timeZone === 'UTC') return [];
  const timeStyle = interval === 'minute' || interval === 'hour' ? 'short' : undefined;
  // Swedish writes 2027-01-31 14:00, which spreadsheets read.
  const local = new Intl.DateTimeFormat('sv-SE', { timeZone, dateStyle: 'short', timeStyle });
  const fromMs = Date.parse(heading.from);
  return [['localFrom', ({ slot }) => local.format(Math.max(fromMs, startsMs[slot]!))]];
}

function figureColumns({ heading, totals, meters }: UsageReport): Column<{ totals: Totals }>[] {
  const figure = (
    title: string,
    of: (totals: Totals) => bigint | undefined,
  ): Column<{ totals: Totals }> => [title, ({ totals }) => String(of(totals) ?? 0)];
  const counts = ['allowed', 'rejected', 'shadowRejected', 'degraded'] as const;
  const codes = [...totals.rejectedBy.keys()].sort();
  const incomplete: Column<unknown> = ['incomplete', () => 'true'];
  return [
    ...counts.map((name) => figure(name, (totals) => totals[name])),
    ...codes.map((code) => figure(`rejectedBy.${code}`, (totals) => totals.rejectedBy.get(code))),
    ...meters.map((meter) => figure(`cost.${meter}`, (totals) => totals.cost.get(meter))),
    ...(heading.incomplete ? [incomplete] : []),
  ];
}

function* slotRows(report: UsageReport): Generator<{ slot: number; totals: Totals }> {
  for (const slot of report.startsMs.keys()) yield { slot, totals: report.totalsOfSlot(slot) };
}

/** A row for each group, or without groups for each slot. Too large a file is refused at once. */
export function usageCsv(report: UsageReport, dollars?: boolean): Generator<string> {
  const { groups, startsMs } = report;
  const figures = figureColumns(report).map((column) => (dollars ? inDollars(column) : column));
  if ((groups?.count ?? startsMs.length) * figures.length > MAX_CELLS) {
    throw tooLarge(MAX_CELLS, 'cells', 'Narrow it by tenant or time, set top, or ask for JSON');
  }
  const rare = (['expired', 'unpriced'] as const)
    .filter((name) => report.totals[name])
    .map((name): Column<{ totals: Totals }> => [name, ({ totals }) => String(totals[name])]);
  return groups
    ? table<Group>(
        [...groupColumns(report, groups), ...figures, ...externalIdColumns(groups), ...rare],
        groups,
      )
    : table<{ slot: number; totals: Totals }>(
        [...slotColumns(report), ...figures, ...rare, ...localColumns(report)],
        slotRows(report),
      );
}
