import { Module } from '@nestjs/common';
import { ChangesModule } from '../catalog/changes/changes.module';
import { ReservationIds } from '../decisions/reservation-ids.service';
import { LedgerModule } from '../sync/ledger.module';
import { ErasureController } from './erasure.controller';
import { Erasures } from './erasures.service';

@Module({
  imports: [ChangesModule, LedgerModule],
  controllers: [ErasureController],
  providers: [Erasures, ReservationIds],
})
export class ErasureModule {}
