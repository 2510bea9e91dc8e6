import { Body, Controller, Param, Query } from '@nestjs/common';
import {
  type BodyOf,
  type IssuedKey,
  type Key,
  type Page,
  type QueryOf,
  type ResponseOf,
  type Routes,
  routes,
} from '@weir/contracts';
import type { Caller } from '../../access/caller';
import { CurrentCaller, Serve } from '../../access/route.decorator';
import type { Committed } from '../../catalog/changes/changes.service';
import { Keys } from './keys.service';
import { Search } from './search.service';

@Controller()
export class KeysController {
  constructor(
    private readonly keys: Keys,
    private readonly search: Search,
  ) {}

  @Serve(routes.createKey)
  create(
    @CurrentCaller() caller: Caller,
    @Body() body: BodyOf<Routes['createKey']>,
  ): Promise<Committed<IssuedKey>> {
    return this.keys.create(caller, body);
  }

  @Serve(routes.listKeys)
  list(
    @CurrentCaller() caller: Caller,
    @Query() query: QueryOf<Routes['listKeys']>,
  ): Promise<Page<Key>> {
    return this.keys.list(caller, query);
  }

  @Serve(routes.getKey)
  get(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<Key> {
    return this.keys.get(caller, id);
  }

  @Serve(routes.updateKey)
  update(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() body: BodyOf<Routes['updateKey']>,
  ): Promise<Committed<Key>> {
    return this.keys.update(caller, id, body);
  }

  @Serve(routes.deleteKey)
  delete(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<Committed<void>> {
    return this.keys.delete(caller, id);
  }

  @Serve(routes.revokeKey)
  revoke(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<Committed<Key>> {
    return this.keys.revoke(caller, id);
  }

  @Serve(routes.rotateKey)
  rotate(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() body: BodyOf<Routes['rotateKey']>,
  ): Promise<Committed<IssuedKey>> {
    return this.keys.rotate(caller, id, body.graceMs);
  }

  @Serve(routes.search)
  find(
    @CurrentCaller() caller: Caller,
    @Body() body: BodyOf<Routes['search']>,
  ): Promise<ResponseOf<Routes['search']>> {
    return this.search.find(caller, body.q);
  }
}
