import { Controller, Query, Res } from '@nestjs/common';
import { type ResponseOf, routes, type UsageFilter, type UsageQuery } from '@weir/contracts';
import type { FastifyReply } from 'fastify';
import type { Readable } from 'node:stream';
import { type Caller, tenantScope } from '../../access/caller';
import { CurrentCaller, Serve } from '../../access/route.decorator';
import { refuseDollarsInJson, sendCsv, sendJson } from '../report-output';
import { usageCsv } from './reports/usage.csv';
import { usageJson } from './reports/usage.json';
import { UsageService } from './usage.service';

@Controller()
export class UsageController {
  constructor(private readonly usage: UsageService) {}

  @Serve(routes.getUsage)
  async report(
    @CurrentCaller() caller: Caller,
    @Query() query: UsageQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Readable> {
    refuseDollarsInJson(query);
    const report = await this.usage.report(caller, query);
    if (query.format === 'json') return sendJson(reply, usageJson(report));
    const { from, to } = report.heading;
    const name = ['usage', tenantScope(caller, query.tenantId), from.slice(0, 10), to.slice(0, 10)];
    return sendCsv(reply, name, usageCsv(report, query.dollars));
  }

  @Serve(routes.listRefusals)
  refusals(
    @CurrentCaller() caller: Caller,
    @Query() filter: UsageFilter,
  ): Promise<ResponseOf<typeof routes.listRefusals>> {
    return this.usage.refusals(caller, filter);
  }
}
