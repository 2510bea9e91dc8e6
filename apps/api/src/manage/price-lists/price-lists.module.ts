import { Module } from '@nestjs/common';
import { ChangesModule } from '../../catalog/changes/changes.module';
import { LedgerModule } from '../../sync/ledger.module';
import { PriceListsController } from './price-lists.controller';
import { PriceLists } from './price-lists.service';

@Module({
  imports: [ChangesModule, LedgerModule],
  controllers: [PriceListsController],
  providers: [PriceLists],
})
export class PriceListsModule {}
