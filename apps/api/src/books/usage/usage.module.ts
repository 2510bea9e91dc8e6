import { Module } from '@nestjs/common';
import { LedgerModule } from '../../sync/ledger.module';
import { Compaction } from './storage/compaction.service';
import { Retention } from './storage/retention.service';
import { UsageController } from './usage.controller';
import { UsageService } from './usage.service';

@Module({
  imports: [LedgerModule],
  controllers: [UsageController],
  providers: [Compaction, Retention, UsageService],
  exports: [Compaction, UsageService],
})
export class UsageModule {}
