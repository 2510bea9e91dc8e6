import { Module } from '@nestjs/common';
import { DirectoryModule } from '../../catalog/directory/directory.module';
import { LedgerModule } from '../../sync/ledger.module';
import { Fallback } from '../outages/fallback.service';
import { Metering } from './metering.service';

@Module({
  imports: [DirectoryModule, LedgerModule],
  providers: [Fallback, Metering],
  exports: [Metering],
})
export class MeteringModule {}
