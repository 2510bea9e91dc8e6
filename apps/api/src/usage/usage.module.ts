import { Module } from '@nestjs/common';
import { Freshness } from './freshness.service';
import { BudgetOutlookService } from './budget-outlook.service';
import { Compaction } from './storage/compaction.service';
import { UsageController } from './usage.controller';
import { UsageService } from './usage.service';

@Module({
  controllers: [UsageController],
  providers: [BudgetOutlookService, Compaction, Freshness, UsageService],
  exports: [Compaction, Freshness],
})
export class UsageModule {}
