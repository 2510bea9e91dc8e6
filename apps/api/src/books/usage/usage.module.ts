import { Module } from '@nestjs/common';
import { LedgerModule } from '../../sync/ledger.module';
import { ReportScope } from './report-scope.service';
import { Compaction } from './storage/compaction.service';
import { Retention } from './storage/retention.service';
import { UsageController } from './usage.controller';
import { UsageService } from './usage.service';

@Module({
  imports: [LedgerModule],
  controllers: [UsageController],
  providers: [Compaction, ReportScope, Retention, UsageService],
  exports: [Compaction, ReportScope, UsageService],
})
export class UsageModule {}
