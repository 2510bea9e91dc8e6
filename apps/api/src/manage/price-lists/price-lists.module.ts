import { Module } from '@nestjs/common';
import { ChangesModule } from '../../catalog/changes/changes.module';
import { PriceListsController } from './price-lists.controller';
import { PriceLists } from './price-lists.service';

@Module({ imports: [ChangesModule], controllers: [PriceListsController], providers: [PriceLists] })
export class PriceListsModule {}
