import { Body, Controller, Param, Query } from '@nestjs/common';
import {
  type BodyOf,
  type Page,
  type Plan,
  type PlanVersion,
  type QueryOf,
  type Routes,
  routes,
} from '@weir/contracts';
import type { Caller } from '../../access/caller';
import { CurrentCaller, Serve } from '../../access/route.decorator';
import type { Committed } from '../../catalog/changes/changes.service';
import { Plans } from './plans.service';

@Controller()
export class PlansController {
  constructor(private readonly plans: Plans) {}

  @Serve(routes.createPlan)
  create(
    @CurrentCaller() caller: Caller,
    @Body() body: BodyOf<Routes['createPlan']>,
  ): Promise<Committed<Plan>> {
    return this.plans.create(caller, body);
  }

  @Serve(routes.listPlans)
  list(
    @CurrentCaller() caller: Caller,
    @Query() query: QueryOf<Routes['listPlans']>,
  ): Promise<Page<Plan>> {
    return this.plans.list(caller, query);
  }

  @Serve(routes.getPlan)
  get(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<Plan> {
    return this.plans.get(caller, id);
  }

  @Serve(routes.updatePlan)
  update(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() body: BodyOf<Routes['updatePlan']>,
  ): Promise<Committed<Plan>> {
    return this.plans.update(caller, id, body);
  }

  @Serve(routes.deletePlan)
  delete(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<Committed<void>> {
    return this.plans.delete(caller, id);
  }

  @Serve(routes.listPlanVersions)
  versions(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Query() query: QueryOf<Routes['listPlanVersions']>,
  ): Promise<Page<PlanVersion>> {
    return this.plans.versions(caller, id, query);
  }
}
