import { Module } from '@nestjs/common';
import { ChangesModule } from '../../catalog/changes/changes.module';
import { LedgerModule } from '../../sync/ledger.module';
import { TenantsController } from './tenants.controller';
import { Tenants } from './tenants.service';

@Module({
  imports: [ChangesModule, LedgerModule],
  controllers: [TenantsController],
  providers: [Tenants],
})
export class TenantsModule {}
