import { Module } from '@nestjs/common';
import { ChangesModule } from '../../catalog/changes/changes.module';
import { LedgerModule } from '../../sync/ledger.module';
import { PlansController } from './plans.controller';
import { Plans } from './plans.service';
import { TakeoverJob } from './takeover.job';

@Module({
  imports: [ChangesModule, LedgerModule],
  controllers: [PlansController],
  providers: [Plans, TakeoverJob],
})
export class PlansModule {}
