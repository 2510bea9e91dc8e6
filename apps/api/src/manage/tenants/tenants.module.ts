import { Module } from '@nestjs/common';
import { ChangesModule } from '../../catalog/changes/changes.module';
import { LedgerModule } from '../../sync/ledger.module';
import { Restarts } from './restarts.job';
import { TenantsController } from './tenants.controller';
import { Tenants } from './tenants.service';

@Module({
  imports: [ChangesModule, LedgerModule],
  controllers: [TenantsController],
  providers: [Restarts, Tenants],
  exports: [Restarts],
})
export class TenantsModule {}
