import { Injectable } from '@nestjs/common';
import type { Refusal, UsageFilter, UsageQuery } from '@weir/contracts';
import type pg from 'pg';
import { type Caller, tenantScope } from '../access/caller';
import { UsageWriter } from '../ledger/usage-writer.service';
import { Clock } from '../platform/clock';
import { Database } from '../platform/database';
import { notFound } from '../platform/problem';
import { readGroups } from './reports/groups.query';
import { mapInPieces } from './reports/in-pieces';
import { readRefusals } from './reports/refusals.query';
import { envelopeOf, windowOf } from './reports/report-range';
import { readSeries } from './reports/series.query';
import { intervalFor, slotStarts } from './reports/slots';
import type { Coverage } from './reports/tiling';
import type { UsageReport } from './reports/usage-report';
import { movedThroughMs } from './storage/compaction.service';
import { iso } from './storage/grains';
import { inSnapshot } from './storage/sql';
import { distinctCalendars, UTC_CALENDAR } from './storage/tenant-calendars';

interface OwnTenant {
  id: string;
  timeZone: string;
}

@Injectable()
export class UsageService {
  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
    private readonly writer: UsageWriter,
  ) {}

  async report(caller: Caller, query: UsageQuery): Promise<UsageReport> {
    const tenant = await this.tenantOf(caller, query);
    const completeThrough = await this.writer.catchUp();
    return inSnapshot(this.database, async (client) => {
      const coverage = await this.coverageOf(client, query, tenant);
      const range = envelopeOf(coverage.windows);
      const { groupBy, interval = intervalFor(range) } = query;
      const timeZone = query.timeZone ?? tenant?.timeZone ?? 'UTC';
      const startsMs = await slotStarts(range, interval, timeZone);
      return {
        from: iso(range.startMs),
        to: iso(range.endMs),
        completeThrough: completeThrough.toISOString(),
        interval,
        timeZone,
        ...(await readSeries(client, coverage, interval, startsMs)),
        grouped: groupBy && {
          by: groupBy,
          rows: await readGroups(client, coverage, groupBy, query),
        },
      };
    });
  }

  async refusals(caller: Caller, filter: UsageFilter): Promise<Refusal[]> {
    const tenant = await this.tenantOf(caller, filter);
    await this.writer.catchUp();
    return inSnapshot(this.database, async (client) =>
      readRefusals(client, await this.coverageOf(client, filter, tenant)),
    );
  }

  /** The one tenant that a report is about, if any. What was deleted can still be reported on. */
  private async tenantOf(caller: Caller, filter: UsageFilter): Promise<OwnTenant | undefined> {
    const { prisma } = this.database;
    let tenantId = tenantScope(caller, filter.tenantId);
    if (filter.planId !== undefined) {
      const plan = await prisma.plan.findUnique({ where: { id: filter.planId } });
      if (!plan) throw notFound('plan');
      if (caller.tenantId !== null && (plan.tenantId ?? tenantId) !== tenantId) {
        throw notFound('plan');
      }
    }
    if (filter.keyId !== undefined) {
      const key = await prisma.key.findUnique({ where: { id: filter.keyId, tenantId } });
      if (!key) throw notFound('key');
      tenantId = key.tenantId;
    }
    if (tenantId === undefined) return undefined;
    const tenant = await prisma.tenant.findUnique({ where: { id: tenantId } });
    if (!tenant) throw notFound('tenant');
    return tenant;
  }

  private async coverageOf(
    client: pg.ClientBase,
    filter: UsageFilter,
    tenant: OwnTenant | undefined,
  ): Promise<Coverage> {
    const nowMs = this.clock.nowMs();
    const selection = { tenantId: tenant?.id, withNobody: !tenant && !filter.period };
    const calendars = await distinctCalendars(client, selection);
    if (calendars.length === 0) calendars.push(UTC_CALENDAR);
    return {
      ...selection,
      keyId: filter.keyId,
      planId: filter.planId,
      windows: await mapInPieces(calendars, 8, (calendar) => windowOf(filter, calendar, nowMs)),
      nowMs,
      movedThroughMs: await movedThroughMs(client),
    };
  }
}
