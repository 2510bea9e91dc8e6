import { Controller, Query, Res } from '@nestjs/common';
import {
  type QueryOf,
  type ResponseOf,
  routes,
  type UsageFilter,
  type UsageQuery,
} from '@weir/contracts';
import type { FastifyReply } from 'fastify';
import { type Caller, tenantScope } from '../access/caller';
import { CurrentCaller, Serve } from '../access/route.decorator';
import { BudgetOutlookService } from './budget-outlook.service';
import { usageCsv } from './reports/usage.csv';
import { usageJson } from './reports/usage.json';
import { UsageService } from './usage.service';

@Controller()
export class UsageController {
  constructor(
    private readonly usage: UsageService,
    private readonly budgets: BudgetOutlookService,
  ) {}

  @Serve(routes.getUsage)
  async report(
    @CurrentCaller() caller: Caller,
    @Query() query: UsageQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<string> {
    const report = await this.usage.report(caller, query);
    if (query.format === 'json') {
      reply.type('application/json; charset=utf-8');
      return usageJson(report);
    }
    const name = `usage-${report.from.slice(0, 10)}-${report.to.slice(0, 10)}.csv`;
    reply.type('text/csv; charset=utf-8');
    reply.header('content-disposition', `attachment; filename="${name}"`);
    return usageCsv(report);
  }

  @Serve(routes.listRefusals)
  async refusals(
    @CurrentCaller() caller: Caller,
    @Query() filter: UsageFilter,
  ): Promise<ResponseOf<typeof routes.listRefusals>> {
    return { items: await this.usage.refusals(caller, filter) };
  }

  @Serve(routes.listBudgetOutlooks)
  async outlooks(
    @CurrentCaller() caller: Caller,
    @Query() { tenantId, top }: QueryOf<typeof routes.listBudgetOutlooks>,
  ): Promise<ResponseOf<typeof routes.listBudgetOutlooks>> {
    return { items: await this.budgets.nearestTheirEnd(tenantScope(caller, tenantId), top) };
  }
}
