import { Module } from '@nestjs/common';
import { LedgerModule } from '../ledger/ledger.module';
import { BudgetOutlookService } from './budget-outlook.service';
import { Compaction } from './storage/compaction.service';
import { UsageController } from './usage.controller';
import { UsageService } from './usage.service';

@Module({
  imports: [LedgerModule],
  controllers: [UsageController],
  providers: [BudgetOutlookService, Compaction, UsageService],
  exports: [Compaction],
})
export class UsageModule {}
