import { Controller, Module, type OnApplicationBootstrap, Query, Res } from '@nestjs/common';
import { type CallLogQuery, type LoggedCall, type Page, routes } from '@weir/contracts';
import type { FastifyReply } from 'fastify';
import type { Readable } from 'node:stream';
import type { Caller } from '../../access/caller';
import { CurrentCaller, Serve } from '../../access/route.decorator';
import { Jobs } from '../../platform/jobs/jobs';
import { Database } from '../../platform/postgres/database';
import { deleteRows, sql, time, vacuum } from '../../platform/postgres/sql';
import { SettledTime } from '../../platform/time/settled-time';
import { MINUTE_MS } from '../../platform/time/units';
import { LedgerModule } from '../../sync/ledger.module';
import { CallLog } from './call-log.service';

@Controller()
class CallLogController {
  constructor(private readonly callLog: CallLog) {}

  @Serve(routes.listLoggedCalls)
  list(
    @CurrentCaller() caller: Caller,
    @Query() query: CallLogQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Page<LoggedCall> | Readable> {
    return this.callLog.answer(caller, query, reply);
  }
}

@Module({
  imports: [LedgerModule],
  controllers: [CallLogController],
  providers: [CallLog],
  exports: [CallLog],
})
export class CallLogModule implements OnApplicationBootstrap {
  constructor(
    private readonly database: Database,
    private readonly jobs: Jobs,
    private readonly time: SettledTime,
  ) {}

  onApplicationBootstrap(): void {
    this.jobs.repeat('Trimming the call log', 5 * MINUTE_MS, () => this.trim());
  }

  async trim(): Promise<void> {
    await deleteRows(this.database, 'call_log', sql`keep_until < ${time(this.time.nowMs())}`);
    // The embedded database has no autovacuum.
    if (this.database.embedded) await vacuum(this.database, 'call_log');
  }
}
