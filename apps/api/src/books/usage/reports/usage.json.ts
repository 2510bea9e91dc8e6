import { iso } from '../../../platform/time/units';
import type { UsageReport } from '../usage.service';
import { type Grouping, isGroupedBy } from './groupings';
import type { Group } from './groups.query';
import type { Totals } from './totals';

/** Codes and meters are identifiers, so none needs escaping. */
function countsJson(counts: Map<string, bigint>): string {
  let members = '';
  for (const [name, count] of counts) members += `${members && ','}"${name}":${count}`;
  return `{${members}}`;
}

/** The members of an object, with all their digits. */
function totalsMembers(totals: Totals): string {
  const { allowed, rejected, rejectedBy, cost, shadowRejected, degraded, expired, unpriced } =
    totals;
  return (
    `"allowed":${allowed},"rejected":${rejected}` +
    `,"rejectedBy":${countsJson(rejectedBy)},"cost":${countsJson(cost)}` +
    (shadowRejected ? `,"shadowRejected":${shadowRejected}` : '') +
    (degraded ? `,"degraded":${degraded}` : '') +
    (expired ? `,"expired":${expired}` : '') +
    (unpriced ? `,"unpriced":${unpriced}` : '')
  );
}

const unclosed = (object: object): string => JSON.stringify(object).slice(0, -1);

function describe(group: Group, groupings: Grouping[]): object {
  const { ids, names, externalIds, overflow, tenant } = group;
  const ofKey = isGroupedBy(groupings, 'key') ? tenant : undefined;
  return {
    id: ids[0],
    name: names[0],
    ids: ids.length > 1 ? ids : undefined,
    names: ids.length > 1 ? names : undefined,
    overflow: overflow || undefined,
    externalId: externalIds[0] ?? undefined,
    tenantId: ofKey?.id,
    tenantName: ofKey?.name,
    tenantExternalId: ofKey?.externalId ?? undefined,
  };
}

export function* usageJson(report: UsageReport): Generator<string> {
  const { heading, totals, startsMs, groups } = report;
  yield `${unclosed(heading)},"totals":{${totalsMembers(totals)}},"series":[`;
  for (const [slot, startMs] of startsMs.entries()) {
    yield `${slot > 0 ? ',' : ''}{"start":"${iso(startMs)}",${totalsMembers(report.totalsOfSlot(slot))}}`;
  }
  if (groups) {
    yield '],"groups":[';
    let comma = '';
    for (const group of groups) {
      yield `${comma}${unclosed(describe(group, groups.groupings))},${totalsMembers(group.totals)}}`;
      comma = ',';
    }
  }
  yield ']}';
}
