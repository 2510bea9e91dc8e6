import { Controller, Query, Res } from '@nestjs/common';
import {
  type QueryOf,
  type RefusalLog,
  type RefusalLogQuery,
  type ResponseOf,
  routes,
  type UsageFilter,
  type UsageQuery,
} from '@weir/contracts';
import type { FastifyReply } from 'fastify';
import type { Readable } from 'node:stream';
import { type Caller, tenantScope } from '../../access/caller';
import { CurrentCaller, Serve } from '../../access/route.decorator';
import { BudgetOutlookService } from '../budgets/budget-outlook.service';
import { RefusalLogService } from '../refusals/refusal-log.service';
import { streamInPieces } from './reports/in-pieces';
import { usageCsv } from './reports/usage.csv';
import { usageJson } from './reports/usage.json';
import { UsageService } from './usage.service';

@Controller()
export class UsageController {
  constructor(
    private readonly usage: UsageService,
    private readonly refusalLog: RefusalLogService,
    private readonly budgets: BudgetOutlookService,
  ) {}

  @Serve(routes.getUsage)
  async report(
    @CurrentCaller() caller: Caller,
    @Query() query: UsageQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Readable> {
    const report = await this.usage.report(caller, query);
    if (query.format === 'json') {
      reply.type('application/json; charset=utf-8');
      return streamInPieces(usageJson(report));
    }
    const csv = usageCsv(report);
    const { from, to } = report.heading;
    const parts = [tenantScope(caller, query.tenantId), from.slice(0, 10), to.slice(0, 10)];
    const name = encodeURIComponent(`usage-${parts.filter(Boolean).join('-')}.csv`);
    reply.type('text/csv; charset=utf-8');
    reply.header('content-disposition', `attachment; filename="${name}"`);
    return streamInPieces(csv);
  }

  @Serve(routes.listRefusals)
  refusals(
    @CurrentCaller() caller: Caller,
    @Query() filter: UsageFilter,
  ): Promise<ResponseOf<typeof routes.listRefusals>> {
    return this.usage.refusals(caller, filter);
  }

  @Serve(routes.listRefusedCalls)
  refusedCalls(
    @CurrentCaller() caller: Caller,
    @Query() query: RefusalLogQuery,
  ): Promise<RefusalLog> {
    return this.refusalLog.page(caller, query);
  }

  @Serve(routes.listLabelNames)
  async labelNames(
    @CurrentCaller() caller: Caller,
    @Query() query: QueryOf<typeof routes.listLabelNames>,
  ): Promise<ResponseOf<typeof routes.listLabelNames>> {
    return { items: await this.usage.labelNames(caller, query) };
  }

  @Serve(routes.listBudgetOutlooks)
  async outlooks(
    @CurrentCaller() caller: Caller,
    @Query() { tenantId, top }: QueryOf<typeof routes.listBudgetOutlooks>,
  ): Promise<ResponseOf<typeof routes.listBudgetOutlooks>> {
    return { items: await this.budgets.nearestTheirEnd(tenantScope(caller, tenantId), top) };
  }
}
