import { Module } from '@nestjs/common';
import { ChangesModule } from '../../catalog/changes/changes.module';
import { TenantsController } from './tenants.controller';
import { Tenants } from './tenants.service';

@Module({
  imports: [ChangesModule],
  controllers: [TenantsController],
  providers: [Tenants],
})
export class TenantsModule {}
