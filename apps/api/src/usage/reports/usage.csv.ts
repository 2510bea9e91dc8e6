import { stringify } from 'csv-stringify/sync';
import type { GroupBy, GroupRow } from './groups.query';
import { mapInPieces } from './in-pieces';
import type { Tally } from './tally';
import { tallyOfGroup, type UsageReport } from './usage-report';

/** Tells Excel that the file is UTF-8. */
const BOM = '\uFEFF';

type Label = 'id' | 'name' | 'tenantId' | 'tenantName' | 'externalId';

const TENANT_LABELS = {
  tenantId: 'tenantId',
  tenantName: 'tenantName',
  tenantExternalId: 'externalId',
} as const;

const LABELS: Record<GroupBy, Record<string, Label>> = {
  tenant: TENANT_LABELS,
  key: { keyId: 'id', keyName: 'name', ...TENANT_LABELS },
  plan: { planId: 'id', planName: 'name' },
  limit: { limit: 'id' },
  code: { code: 'id' },
};

/** A spreadsheet would run text that starts like a formula, so an apostrophe goes before it. */
function asText(text: string | null): string | null {
  return text?.replace(/^(?=[\t\r\n]|\s*[-=+@－＝＋＠])/, "'") ?? null;
}

function lines(records: unknown[][]): string {
  // Quoted, a semicolon or tab starts no new cell where that is the separator.
  return stringify(records, { record_delimiter: 'windows', quoted_match: /[;\t\r\n]/ });
}

/** A row for each group, or without groups for each slot. */
export async function usageCsv(report: UsageReport): Promise<string> {
  const { totals, series, grouped } = report;
  const codes = Object.keys(totals.rejectedBy).sort();
  const meters = [...new Set([totals, ...series].flatMap(({ cost }) => Object.keys(cost)))].sort();
  const labels = grouped ? LABELS[grouped.by] : {};
  const header = [
    ...['from', 'to', ...Object.keys(labels), 'allowed', 'rejected', 'shadowRejected', 'degraded'],
    ...codes.map((code) => `rejectedBy.${code}`),
    ...meters.map((meter) => `cost.${meter}`),
  ];
  const figures = (tally: Tally): bigint[] =>
    [
      ...[tally.allowed, tally.rejected, tally.shadowRejected, tally.degraded],
      ...codes.map((code) => tally.rejectedBy[code]),
      ...meters.map((meter) => tally.cost[meter]),
    ].map((figure) => figure ?? 0n);

  if (!grouped) {
    const records = series.map((slot, index) => [
      index === 0 ? report.from : slot.start,
      series[index + 1]?.start ?? report.to,
      ...figures(slot),
    ]);
    return BOM + lines([header, ...records]);
  }
  const recordOf = (row: GroupRow): unknown[] => [
    row.from?.toISOString() ?? report.from,
    row.to?.toISOString() ?? report.to,
    ...Object.values(labels).map((label) => asText(row[label])),
    ...figures(tallyOfGroup(row, grouped.by)),
  ];
  const body = await mapInPieces(grouped.rows, 200, (row) => lines([recordOf(row)]));
  return BOM + lines([header]) + body.join('');
}
