import { Body, Controller, Param, Query } from '@nestjs/common';
import {
  type AccessToken,
  type BodyOf,
  type Page,
  type QueryOf,
  type ResponseOf,
  type Routes,
  routes,
} from '@weir/contracts';
import type { Caller } from '../../access/caller';
import { CurrentCaller, Serve } from '../../access/route.decorator';
import type { Committed } from '../../catalog/changes/changes.service';
import { AccessTokens } from './access-tokens.service';

@Controller()
export class AccessTokensController {
  constructor(private readonly tokens: AccessTokens) {}

  @Serve(routes.createAccessToken)
  create(
    @CurrentCaller() caller: Caller,
    @Body() body: BodyOf<Routes['createAccessToken']>,
  ): Promise<Committed<ResponseOf<Routes['createAccessToken']>>> {
    return this.tokens.create(caller, body);
  }

  @Serve(routes.listAccessTokens)
  list(
    @CurrentCaller() caller: Caller,
    @Query() query: QueryOf<Routes['listAccessTokens']>,
  ): Promise<Page<AccessToken>> {
    return this.tokens.list(caller, query);
  }

  @Serve(routes.getAccessToken)
  get(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<AccessToken> {
    return this.tokens.get(caller, id);
  }

  @Serve(routes.deleteAccessToken)
  delete(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<Committed<void>> {
    return this.tokens.delete(caller, id);
  }
}
