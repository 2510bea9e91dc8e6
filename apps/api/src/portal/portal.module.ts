import { Module } from '@nestjs/common';
import { BalancesModule } from '../balances/balances.module';
import { CallLogModule } from '../books/call-log/call-log.module';
import { RefusalsModule } from '../books/refusals/refusals.module';
import { StatementsModule } from '../books/statements/statements.module';
import { UsageModule } from '../books/usage/usage.module';
import { ChangesModule } from '../catalog/changes/changes.module';
import { KeysModule } from '../manage/keys/keys.module';
import { LedgerModule } from '../sync/ledger.module';
import { PortalKeysController } from './portal-keys.controller';
import { PortalKeys } from './portal-keys.service';
import { PortalLinks } from './portal-links.service';
import { PortalReportsController } from './portal-reports.controller';
import { PortalReports } from './portal-reports.service';
import { PortalSessionsController } from './portal-sessions.controller';
import { PortalSessions } from './portal-sessions.service';
import { PortalUsage } from './portal-usage.service';

@Module({
  imports: [
    BalancesModule,
    CallLogModule,
    ChangesModule,
    KeysModule,
    LedgerModule,
    RefusalsModule,
    StatementsModule,
    UsageModule,
  ],
  controllers: [PortalKeysController, PortalReportsController, PortalSessionsController],
  providers: [PortalKeys, PortalLinks, PortalReports, PortalSessions, PortalUsage],
})
export class PortalModule {}
