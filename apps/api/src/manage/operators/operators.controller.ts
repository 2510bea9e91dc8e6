import { Body, Controller, Param, Query } from '@nestjs/common';
import {
  type BodyOf,
  type Operator,
  type Page,
  type QueryOf,
  type Routes,
  routes,
} from '@weir/contracts';
import type { Caller } from '../../access/caller';
import { CurrentCaller, Serve } from '../../access/route.decorator';
import type { Committed } from '../../catalog/changes/changes.service';
import { type Invitation, Operators } from './operators.service';
import { RequestOrigin } from './request-origin.decorator';

@Controller()
export class OperatorsController {
  constructor(private readonly operators: Operators) {}

  @Serve(routes.inviteOperator)
  invite(
    @CurrentCaller() caller: Caller,
    @Body() body: BodyOf<Routes['inviteOperator']>,
    @RequestOrigin() origin: string,
  ): Promise<Committed<Invitation>> {
    return this.operators.invite(caller, body, origin);
  }

  @Serve(routes.listOperators)
  list(
    @CurrentCaller() caller: Caller,
    @Query() query: QueryOf<Routes['listOperators']>,
  ): Promise<Page<Operator>> {
    return this.operators.list(caller, query);
  }

  @Serve(routes.getOperator)
  get(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<Operator> {
    return this.operators.get(caller, id);
  }

  @Serve(routes.updateOperator)
  update(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() body: BodyOf<Routes['updateOperator']>,
  ): Promise<Committed<Operator>> {
    return this.operators.update(caller, id, body);
  }

  @Serve(routes.renewOperatorLink)
  renewLink(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @RequestOrigin() origin: string,
  ): Promise<Committed<Invitation>> {
    return this.operators.renewLink(caller, id, origin);
  }

  @Serve(routes.removeOperator)
  remove(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() body: BodyOf<Routes['removeOperator']>,
  ): Promise<Committed<void>> {
    return this.operators.delete(caller, id, body.withdraw);
  }

  @Serve(routes.deleteOperator)
  delete(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<Committed<void>> {
    return this.operators.delete(caller, id);
  }
}
