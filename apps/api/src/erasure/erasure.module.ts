import { Module } from '@nestjs/common';
import { ChangesModule } from '../catalog/changes/changes.module';
import { LedgerModule } from '../sync/ledger.module';
import { ErasureController } from './erasure.controller';
import { Erasures } from './erasures.service';

@Module({
  imports: [ChangesModule, LedgerModule],
  controllers: [ErasureController],
  providers: [Erasures],
})
export class ErasureModule {}
