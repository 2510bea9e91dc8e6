import { Module } from '@nestjs/common';
import { ChangesModule } from '../changes/changes.module';
import { PlansController } from './plans.controller';
import { Plans } from './plans.service';

@Module({
  imports: [ChangesModule],
  controllers: [PlansController],
  providers: [Plans],
})
export class PlansModule {}
