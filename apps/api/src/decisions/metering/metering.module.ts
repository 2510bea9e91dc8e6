import { Module } from '@nestjs/common';
import { DirectoryModule } from '../../catalog/directory/directory.module';
import { TenantsModule } from '../../manage/tenants/tenants.module';
import { LedgerModule } from '../../sync/ledger.module';
import { Rollbacks } from '../../sync/rollbacks.service';
import { Fallback } from '../outages/fallback.service';
import { CallLookups } from './call-lookups.service';
import { Metering } from './metering.service';

@Module({
  imports: [DirectoryModule, LedgerModule, TenantsModule],
  providers: [CallLookups, Fallback, Metering, Rollbacks],
  exports: [Metering, Rollbacks],
})
export class MeteringModule {}
