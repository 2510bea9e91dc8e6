import type { GroupBy, GroupRow } from './groups.query';
import { mapInPieces } from './in-pieces';
import { tallyOfGroup, type UsageReport } from './usage-report';

/** Writes bigints with all their digits. They pass as strings led by NUL, which no text has. */
function exactJson(value: object): string {
  return JSON.stringify(value, (_, member: unknown) =>
    typeof member === 'bigint' ? `\0${member}` : member,
  ).replace(/"\\u0000(-?\d+)"/g, '$1');
}

function groupJson(row: GroupRow, by: GroupBy): string {
  const { id, name, tenantId, tenantName } = row;
  const tenant = by === 'key' && tenantId !== null ? { tenantId, tenantName } : {};
  return exactJson({ id, name, ...tenant, ...tallyOfGroup(row, by) });
}

export async function usageJson({ grouped, ...report }: UsageReport): Promise<string> {
  const json = exactJson(report);
  if (!grouped) return json;
  const groups = await mapInPieces(grouped.rows, 500, (row) => groupJson(row, grouped.by));
  return `${json.slice(0, -1)},"groups":[${groups.join()}]}`;
}
