import { Body, Controller, Param, Query } from '@nestjs/common';
import {
  type BodyOf,
  type Page,
  type QueryOf,
  type Routes,
  routes,
  type Tenant,
} from '@weir/contracts';
import type { Caller } from '../../access/caller';
import { CurrentCaller, Serve } from '../../access/route.decorator';
import type { Committed } from '../../catalog/changes/changes.service';
import { Tenants } from './tenants.service';

@Controller()
export class TenantsController {
  constructor(private readonly tenants: Tenants) {}

  @Serve(routes.createTenant)
  create(
    @CurrentCaller() caller: Caller,
    @Body() body: BodyOf<Routes['createTenant']>,
  ): Promise<Committed<Tenant>> {
    return this.tenants.create(caller, body);
  }

  @Serve(routes.listTenants)
  list(
    @CurrentCaller() caller: Caller,
    @Query() query: QueryOf<Routes['listTenants']>,
  ): Promise<Page<Tenant>> {
    return this.tenants.list(caller, query);
  }

  @Serve(routes.getTenant)
  get(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<Tenant> {
    return this.tenants.get(caller, id);
  }

  @Serve(routes.updateTenant)
  update(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() body: BodyOf<Routes['updateTenant']>,
  ): Promise<Committed<Tenant>> {
    return this.tenants.update(caller, id, body);
  }

  @Serve(routes.deleteTenant)
  delete(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Query() query: QueryOf<Routes['deleteTenant']>,
  ): Promise<Committed<void>> {
    return this.tenants.delete(caller, id, query.revokeKeys);
  }
}
