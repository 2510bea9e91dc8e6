import { Module } from '@nestjs/common';
import { LedgerModule } from '../../sync/ledger.module';
import { BudgetOutlookService } from '../budgets/budget-outlook.service';
import { LabelCompaction } from '../labels/label-compaction.service';
import { RefusalLogTrim } from '../refusals/refusal-log-trim.job';
import { RefusalLogService } from '../refusals/refusal-log.service';
import { ReportScope } from './report-scope.service';
import { Compaction } from './storage/compaction.service';
import { Retention } from './storage/retention.service';
import { UsageController } from './usage.controller';
import { UsageService } from './usage.service';

@Module({
  imports: [LedgerModule],
  controllers: [UsageController],
  providers: [
    BudgetOutlookService,
    Compaction,
    LabelCompaction,
    RefusalLogService,
    RefusalLogTrim,
    ReportScope,
    Retention,
    UsageService,
  ],
  exports: [Compaction, RefusalLogService, UsageService],
})
export class UsageModule {}
