import { Controller, Module, Query } from '@nestjs/common';
import { type RefusalLog, type RefusalLogQuery, routes } from '@weir/contracts';
import type { Caller } from '../../access/caller';
import { CurrentCaller, Serve } from '../../access/route.decorator';
import { LedgerModule } from '../../sync/ledger.module';
import { RefusalLogService } from './refusal-log.service';
import { RefusalRetention } from './refusal-retention.job';

@Controller()
class RefusalsController {
  constructor(private readonly refusalLog: RefusalLogService) {}

  @Serve(routes.listRefusedCalls)
  list(@CurrentCaller() caller: Caller, @Query() query: RefusalLogQuery): Promise<RefusalLog> {
    return this.refusalLog.page(caller, query);
  }
}

@Module({
  imports: [LedgerModule],
  controllers: [RefusalsController],
  providers: [RefusalLogService, RefusalRetention],
  exports: [RefusalLogService],
})
export class RefusalsModule {}
