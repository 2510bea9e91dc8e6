import { Module } from '@nestjs/common';
import { AuditRetention } from './audit-retention.job';
import { AuditController } from './audit.controller';
import { Audit } from './audit.service';

@Module({
  controllers: [AuditController],
  providers: [Audit, AuditRetention],
})
export class AuditModule {}
