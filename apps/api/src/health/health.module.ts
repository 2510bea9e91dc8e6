import { Module } from '@nestjs/common';
import { LedgerModule } from '../sync/ledger.module';
import { HealthController } from './health.controller';
import { Readiness } from './readiness.service';
import { Vitals } from './vitals.service';

@Module({
  imports: [LedgerModule],
  controllers: [HealthController],
  providers: [Readiness, Vitals],
})
export class HealthModule {}
