import { Injectable } from '@nestjs/common';
import type { RefusalLog, RefusalLogQuery } from '@weir/contracts';
import type { Caller } from '../../access/caller';
import { UTC_CALENDAR } from '../../catalog/calendars';
import { toPage } from '../../platform/http/paging';
import { Database, inTransaction } from '../../platform/postgres/database';
import { Clock } from '../../platform/time/clock';
import { floorTo } from '../../platform/time/units';
import { Ledger } from '../../sync/ledger.service';
import { mapInPieces } from '../report-output';
import { calendarsOf, ReportScope } from '../usage/report-scope.service';
import { askedSpan, envelopeOf } from '../usage/reports/coverage';
import { readLastGap, readLogRows, refusedCallOf } from './refusal-log.query';
import { REFUSALS_KEPT_MS } from './refusal-retention.job';

@Injectable()
export class RefusalLogService {
  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
    private readonly ledger: Ledger,
    private readonly scopes: ReportScope,
  ) {}

  async page(caller: Caller, query: RefusalLogQuery): Promise<RefusalLog> {
    const scope = await this.scopes.of(caller, query);
    await this.ledger.catchUp();
    const nowMs = this.clock.nowMs();

    return inTransaction(this.database.pools.reports, async (client) => {
      await client.query('SET LOCAL jit = off');
      const calendars = query.period ? await calendarsOf(client, scope) : [UTC_CALENDAR];
      const windows = await mapInPieces(calendars, (calendar) => {
        const { startMs, endMs } = askedSpan(query, calendar, nowMs, REFUSALS_KEPT_MS);
        const keptMs = Math.max(startMs, nowMs - REFUSALS_KEPT_MS);
        return { calendar, startMs: floorTo(1000, keptMs), endMs };
      });
      const rows = await readLogRows(client, scope, windows, query);
      const gap = await readLastGap(client, scope, envelopeOf(windows).startMs);
      return {
        ...toPage(rows, query, refusedCallOf, ({ cursor }) => cursor),
        droppedThrough: gap?.toISOString(),
      };
    });
  }
}
