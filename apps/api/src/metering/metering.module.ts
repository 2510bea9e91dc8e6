import { Module } from '@nestjs/common';
import { DirectoryModule } from '../directory/directory.module';
import { LedgerModule } from '../ledger/ledger.module';
import { Fallback } from './fallback.service';
import { Metering } from './metering.service';

@Module({
  imports: [DirectoryModule, LedgerModule],
  providers: [Fallback, Metering],
  exports: [Metering],
})
export class MeteringModule {}
