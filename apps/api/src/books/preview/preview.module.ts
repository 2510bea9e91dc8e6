import { Module } from '@nestjs/common';
import { LedgerModule } from '../../sync/ledger.module';
import { UsageModule } from '../usage/usage.module';
import { PreviewController } from './preview.controller';
import { PreviewService } from './preview.service';

@Module({
  imports: [LedgerModule, UsageModule],
  controllers: [PreviewController],
  providers: [PreviewService],
})
export class PreviewModule {}
