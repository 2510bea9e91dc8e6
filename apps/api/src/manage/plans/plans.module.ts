import { Module } from '@nestjs/common';
import { ChangesModule } from '../../catalog/changes/changes.module';
import { PlansController } from './plans.controller';
import { Plans } from './plans.service';
import { TakeoverJob } from './takeover.job';

@Module({
  imports: [ChangesModule],
  controllers: [PlansController],
  providers: [Plans, TakeoverJob],
})
export class PlansModule {}
