import { Injectable } from '@nestjs/common';
import {
  OTHER_METERS,
  type ResponseOf,
  type routes,
  type Usage,
  type UsageFilter,
  type UsageQuery,
} from '@weir/contracts';
import type pg from 'pg';
import type { Caller } from '../../access/caller';
import { Database } from '../../platform/postgres/database';
import { inSnapshot } from '../../platform/postgres/sql';
import { Settings } from '../../platform/settings';
import { Clock } from '../../platform/time/clock';
import { iso } from '../../platform/time/units';
import { Ledger } from '../../sync/ledger.service';
import { mapInPieces } from '../report-output';
import { calendarsOf, type Scope, scopeOf } from './report-scope';
import { askedSpan, type Coverage, envelopeOf, hasLostLabels, widened } from './reports/coverage';
import { groupingsOf } from './reports/groupings';
import { Groups } from './reports/groups.query';
import { findOverflowingTenants } from './reports/overflowing-tenants';
import { readRefusals } from './reports/refusals.query';
import { mayOverflow, readSeriesRows, seriesOf } from './reports/series.query';
import { slotsOf } from './reports/slots';
import { type Totals, totalsOf } from './reports/totals';
import { readHorizon } from './storage/horizon';

export interface UsageReport {
  /** What the answer says of itself. */
  heading: Omit<Usage, 'totals' | 'series' | 'groups'>;
  /** The meters with a cost, sorted. */
  meters: string[];
  totals: Totals;
  startsMs: number[];
  totalsOfSlot(slot: number): Totals;
  groups?: Groups;
}

/** The labels that a report is filtered or grouped by. */
function labelNamesOf({ labels }: Scope, query: Pick<UsageQuery, 'groupBy'> = {}): string[] {
  const grouping = groupingsOf(query).flatMap(({ label }) => label ?? []);
  return [...new Set([...Object.keys(labels ?? {}), ...grouping])];
}

@Injectable()
export class UsageService {
  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
    private readonly ledger: Ledger,
    private readonly settings: Settings,
  ) {}

  async report(caller: Caller, query: UsageQuery): Promise<UsageReport> {
    const scope = await scopeOf(this.database, caller, query);
    const labelNames = labelNamesOf(scope, query);
    const unreportedLabels = labelNames.filter(this.isUnreported);
    const timeZone = query.timeZone ?? scope.timeZone ?? 'UTC';
    const completeThrough = await this.ledger.catchUp();

    return inSnapshot(this.database, async (client) => {
      const coverage = await this.coverageOf(client, scope, query, labelNames.length > 0);
      const slots = await slotsOf(query, coverage.windows, timeZone);
      let rows = await readSeriesRows(client, coverage, slots);
      if (!scope.labels && mayOverflow(rows)) {
        coverage.namedMeters = await findOverflowingTenants(client, coverage);
        if (coverage.namedMeters) rows = await readSeriesRows(client, coverage, slots);
      }
      const { totals, bySlot, meters, hasOverflow } = seriesOf(rows, slots);
      const range = envelopeOf(coverage.windows);
      const ofOneLimit = query.limit !== undefined;
      return {
        heading: {
          from: iso(range.startMs),
          to: iso(range.endMs),
          completeThrough: completeThrough.toISOString(),
          interval: slots.interval,
          timeZone,
          incomplete: this.isIncomplete(
            scope,
            hasOverflow || (labelNames.length > 0 && hasLostLabels(coverage)),
          ),
          unreportedLabels: unreportedLabels.length > 0 ? unreportedLabels : undefined,
          otherMeters: meters.includes(OTHER_METERS) || undefined,
        },
        meters,
        totals: totalsOf(totals, ofOneLimit),
        startsMs: slots.startsMs,
        totalsOfSlot: (slot) => totalsOf(bySlot[slot]!, ofOneLimit),
        groups: query.groupBy ? await Groups.read(client, coverage, query, totals) : undefined,
      };
    });
  }

  async refusals(
    caller: Caller,
    filter: UsageFilter,
  ): Promise<ResponseOf<typeof routes.listRefusals>> {
    const scope = await scopeOf(this.database, caller, filter);
    await this.ledger.catchUp();
    return inSnapshot(this.database, async (client) => {
      const coverage = await this.coverageOf(client, scope, filter, !!scope.labels);
      const { items, hasOverflow } = await readRefusals(client, coverage);
      const mayMiss = hasOverflow || (!!scope.labels && hasLostLabels(coverage));
      return { items, incomplete: this.isIncomplete(scope, mayMiss) };
    });
  }

  private readonly isUnreported = (label: string): boolean =>
    this.settings.env.WEIR_UNREPORTED_LABELS.includes(label);

  private isIncomplete(scope: Scope, mayMiss: boolean): true | undefined {
    return mayMiss || labelNamesOf(scope).some(this.isUnreported) || undefined;
  }

  private async coverageOf(
    client: pg.ClientBase,
    scope: Scope,
    filter: UsageFilter,
    byLabel: boolean,
  ): Promise<Coverage> {
    const nowMs = this.clock.nowMs();
    const horizon = await readHorizon(client, nowMs);
    // Labels are not stored by the minute.
    if (byLabel) horizon.minutesFromMs = Infinity;
    const windows = await mapInPieces(await calendarsOf(client, scope), (calendar) => ({
      calendar,
      ...widened(askedSpan(filter, calendar, nowMs), calendar, horizon),
    }));
    return { ...scope, ...horizon, windows };
  }
}
