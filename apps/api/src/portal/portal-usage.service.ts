import { Injectable } from '@nestjs/common';
import type { QueryOf, Routes } from '@weir/contracts';
import type { Caller } from '../access/caller';
import type { Group } from '../books/usage/reports/groups.query';
import { type UsageReport, UsageService } from '../books/usage/usage.service';
import { invalidField } from '../platform/http/problem';
import { Database } from '../platform/postgres/database';
import { Settings } from '../platform/settings';
import { showUsage } from './portal.view';
import { breakdownCsv } from './usage.csv';

const SHOWN_ROWS = 100;
const OFFERED_LABELS = 100;

type BreakdownQuery = QueryOf<Routes['getPortalBreakdown']>;

/** With bigints, for `exactJson`. */
function showGroup({ names, overflow, totals: { allowed, rejected, cost } }: Group): object {
  const name = names[0];
  return {
    name,
    overflow: overflow || undefined,
    allowed,
    rejected,
    cost: Object.fromEntries(cost),
  };
}

/** A customer's usage: over time, by key and by label. */
@Injectable()
export class PortalUsage {
  constructor(
    private readonly usage: UsageService,
    private readonly database: Database,
    private readonly settings: Settings,
  ) {}

  async overTime(caller: Caller, query: QueryOf<Routes['getPortalUsage']>): Promise<UsageReport> {
    return showUsage(await this.usage.report(caller, { ...query, sort: 'calls' }));
  }

  async breakdown(caller: Caller, query: BreakdownQuery): Promise<object> {
    const groups = [...(await this.grouped(caller, query, SHOWN_ROWS + 1)).groups!];
    const labels = await this.database.prisma.labelName.findMany({
      where: {
        tenantId: caller.tenantId!,
        name: { notIn: this.settings.env.WEIR_UNREPORTED_LABELS },
      },
      orderBy: { name: 'asc' },
      take: OFFERED_LABELS,
    });
    return {
      items: groups.slice(0, SHOWN_ROWS).map(showGroup),
      isCut: groups.length > SHOWN_ROWS,
      labels: labels.map(({ name }) => name),
    };
  }

  async breakdownCsv(caller: Caller, query: BreakdownQuery): Promise<Iterable<string>> {
    return breakdownCsv(await this.grouped(caller, query), query.label);
  }

  private grouped(
    caller: Caller,
    { label, ...filter }: BreakdownQuery,
    top?: number,
  ): Promise<UsageReport> {
    // Usage from before a label became unreported still has it.
    if (label && this.settings.env.WEIR_UNREPORTED_LABELS.includes(label)) {
      throw invalidField('label', 'Usage is not split by this label');
    }
    const groupBy = label ? (`label.${label}` as const) : 'key';
    return this.usage.report(caller, { ...filter, groupBy, top, sort: 'calls' });
  }
}
