import { Body, Controller, Headers, Param, Query } from '@nestjs/common';
import {
  type Balance,
  type Grant,
  type GrantedBalance,
  type GrantRequest,
  type Holds,
  labelsInQuery,
  type OwnBalance,
  type Page,
  type ResetRequest,
  routes,
  type Voided,
} from '@weir/contracts';
import { bearerOf } from '../access/authenticator.service';
import type { Caller } from '../access/caller';
import { CurrentCaller, Serve } from '../access/route.decorator';
import type { Committed } from '../catalog/changes/changes.service';
import { Balances } from './balances.service';
import { Corrections } from './corrections.service';
import { GrantList, type GrantQuery } from './grant-list.service';
import { HoldList } from './hold-list.service';

@Controller()
export class BalancesController {
  constructor(
    private readonly balances: Balances,
    private readonly corrections: Corrections,
    private readonly grants: GrantList,
    private readonly holds: HoldList,
  ) {}

  @Serve(routes.getOwnBalance)
  own(
    @Query() query: object,
    @Headers('authorization') authorization?: string,
  ): Promise<OwnBalance> {
    return this.balances.ofHolder(bearerOf(authorization), labelsInQuery(query));
  }

  @Serve(routes.getKeyBalance)
  ofKey(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Query() query: object,
  ): Promise<Balance> {
    return this.balances.of(caller, 'key', id, labelsInQuery(query));
  }

  @Serve(routes.listKeyHolds)
  holdsOfKey(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<Holds> {
    return this.holds.of(caller, 'key', id);
  }

  @Serve(routes.listKeyGrants)
  grantsOfKey(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Query() query: GrantQuery,
  ): Promise<Page<Grant>> {
    return this.grants.of(caller, 'key', id, query);
  }

  @Serve(routes.grantToKey)
  grantToKey(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() grant: GrantRequest,
  ): Promise<Committed<GrantedBalance>> {
    return this.corrections.grant(caller, 'key', id, grant);
  }

  @Serve(routes.voidKeyGrant)
  voidOfKey(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Param('grantId') grantId: string,
  ): Promise<Voided> {
    return this.corrections.void(caller, 'key', id, grantId);
  }

  @Serve(routes.resetKeyLimit)
  resetKey(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() reset: ResetRequest,
  ): Promise<Committed<Balance>> {
    return this.corrections.reset(caller, 'key', id, reset);
  }

  @Serve(routes.getTenantBalance)
  ofTenant(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Query() query: object,
  ): Promise<Balance> {
    return this.balances.of(caller, 'tenant', id, labelsInQuery(query));
  }

  @Serve(routes.listTenantHolds)
  holdsOfTenant(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<Holds> {
    return this.holds.of(caller, 'tenant', id);
  }

  @Serve(routes.listTenantGrants)
  grantsOfTenant(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Query() query: GrantQuery,
  ): Promise<Page<Grant>> {
    return this.grants.of(caller, 'tenant', id, query);
  }

  @Serve(routes.grantToTenant)
  grantToTenant(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() grant: GrantRequest,
  ): Promise<Committed<GrantedBalance>> {
    return this.corrections.grant(caller, 'tenant', id, grant);
  }

  @Serve(routes.voidTenantGrant)
  voidOfTenant(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Param('grantId') grantId: string,
  ): Promise<Voided> {
    return this.corrections.void(caller, 'tenant', id, grantId);
  }

  @Serve(routes.resetTenantLimit)
  resetTenant(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() reset: ResetRequest,
  ): Promise<Committed<Balance>> {
    return this.corrections.reset(caller, 'tenant', id, reset);
  }
}
