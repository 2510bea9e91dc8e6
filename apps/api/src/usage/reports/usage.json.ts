import type { GroupBy, GroupRow } from './groups.query';
import { mapInPieces } from './in-pieces';
import { tallyOfGroup, type UsageReport } from './usage-report';

/** JSON of plain data, with all the digits of its bigints. */
function exactJson(value: unknown): string {
  if (typeof value === 'bigint') return String(value);
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(exactJson).join()}]`;
  const members = Object.entries(value).map(
    ([name, member]) => `${JSON.stringify(name)}:${exactJson(member)}`,
  );
  return `{${members.join()}}`;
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
