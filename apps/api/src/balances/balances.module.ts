import { Module } from '@nestjs/common';
import { ChangesModule } from '../catalog/changes/changes.module';
import { MeteringModule } from '../decisions/metering/metering.module';
import { ReservationIds } from '../decisions/reservation-ids.service';
import { TenantsModule } from '../manage/tenants/tenants.module';
import { LedgerModule } from '../sync/ledger.module';
import { BalancesController } from './balances.controller';
import { Balances } from './balances.service';
import { Corrections } from './corrections.service';
import { GrantExpiryJob } from './grant-expiry.job';
import { GrantList } from './grant-list.service';
import { HoldList } from './hold-list.service';
import { OwnBalanceCors } from './own-balance.cors';
import { Withdrawals } from './withdrawals.service';

@Module({
  imports: [ChangesModule, LedgerModule, MeteringModule, TenantsModule],
  controllers: [BalancesController],
  providers: [
    Balances,
    Corrections,
    GrantExpiryJob,
    GrantList,
    HoldList,
    OwnBalanceCors,
    ReservationIds,
    Withdrawals,
  ],
  exports: [Balances, GrantList],
})
export class BalancesModule {}
