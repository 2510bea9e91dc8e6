import { Body, Controller, Param, Query } from '@nestjs/common';
import {
  type BodyOf,
  type Page,
  type PriceList,
  type PriceListSummary,
  type PriceListVersion,
  type QueryOf,
  type Routes,
  routes,
  type UnpricedCalls,
} from '@weir/contracts';
import type { Caller } from '../../access/caller';
import { CurrentCaller, Serve } from '../../access/route.decorator';
import type { Committed } from '../../catalog/changes/changes.service';
import { PriceLists } from './price-lists.service';

@Controller()
export class PriceListsController {
  constructor(private readonly lists: PriceLists) {}

  @Serve(routes.createPriceList)
  create(
    @CurrentCaller() caller: Caller,
    @Body() body: BodyOf<Routes['createPriceList']>,
  ): Promise<Committed<PriceList>> {
    return this.lists.create(caller, body);
  }

  @Serve(routes.listPriceLists)
  list(@Query() query: QueryOf<Routes['listPriceLists']>): Promise<Page<PriceListSummary>> {
    return this.lists.list(query);
  }

  @Serve(routes.getPriceList)
  get(@Param('id') id: string): Promise<PriceList> {
    return this.lists.get(id);
  }

  @Serve(routes.updatePriceList)
  update(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() body: BodyOf<Routes['updatePriceList']>,
  ): Promise<Committed<PriceList>> {
    return this.lists.update(caller, id, body);
  }

  @Serve(routes.deletePriceList)
  delete(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<Committed<void>> {
    return this.lists.delete(caller, id);
  }

  @Serve(routes.listPriceListVersions)
  versions(
    @Param('id') id: string,
    @Query() query: QueryOf<Routes['listPriceListVersions']>,
  ): Promise<Page<PriceListVersion>> {
    return this.lists.versions(id, query);
  }

  @Serve(routes.listUnpricedCalls)
  unpriced(@Param('id') id: string): Promise<{ items: UnpricedCalls[] }> {
    return this.lists.unpriced(id);
  }
}
