import { Controller, Query, Res } from '@nestjs/common';
import {
  type Page,
  type PortalKeyBalance,
  type PortalPageQuery,
  type QueryOf,
  type ResponseOf,
  type Routes,
  routes,
} from '@weir/contracts';
import type { FastifyReply } from 'fastify';
import type { Readable } from 'node:stream';
import type { Visitor } from '../access/portal-visitor';
import { CurrentVisitor, Serve } from '../access/route.decorator';
import { CallLog } from '../books/call-log/call-log.service';
import { streamInPieces } from '../books/report-output';
import { usageJson } from '../books/usage/reports/usage.json';
import { exactJson } from '../platform/http/exact-json';
import { Settings } from '../platform/settings';
import { PortalReports } from './portal-reports.service';
import { callerOf } from './visitor-caller';

@Controller()
export class PortalReportsController {
  constructor(
    private readonly reports: PortalReports,
    private readonly callLog: CallLog,
    private readonly settings: Settings,
  ) {}

  @Serve(routes.getPortalBalance)
  balance(
    @CurrentVisitor() visitor: Visitor,
    @Query() { tenantId }: QueryOf<Routes['getPortalBalance']>,
  ): Promise<ResponseOf<Routes['getPortalBalance']>> {
    return this.reports.balance(callerOf(visitor, tenantId), visitor.tenant.id);
  }

  @Serve(routes.listPortalKeyBalances)
  keyBalances(
    @CurrentVisitor() visitor: Visitor,
    @Query() query: PortalPageQuery,
  ): Promise<Page<PortalKeyBalance>> {
    return this.reports.keyBalances(callerOf(visitor), query);
  }

  @Serve(routes.getPortalUsage)
  async usage(
    @CurrentVisitor() visitor: Visitor,
    @Query() query: QueryOf<Routes['getPortalUsage']>,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Readable> {
    const report = await this.reports.usage(callerOf(visitor), query);
    reply.type('application/json; charset=utf-8');
    return streamInPieces(usageJson(report));
  }

  @Serve(routes.listPortalStatements)
  async statements(
    @CurrentVisitor() visitor: Visitor,
    @Query() query: PortalPageQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<string> {
    const page = await this.reports.statements(callerOf(visitor), query);
    reply.type('application/json; charset=utf-8');
    return exactJson(page);
  }

  @Serve(routes.listPortalCalls)
  calls(
    @CurrentVisitor() visitor: Visitor,
    @Query() query: QueryOf<Routes['listPortalCalls']>,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<ResponseOf<Routes['listPortalCalls']> | Readable> {
    const hidden = this.settings.env.WEIR_UNREPORTED_LABELS;
    return this.callLog.answer(callerOf(visitor), query, reply, hidden);
  }

  @Serve(routes.listPortalRefusals)
  refusals(
    @CurrentVisitor() visitor: Visitor,
    @Query() query: QueryOf<Routes['listPortalRefusals']>,
  ): Promise<ResponseOf<Routes['listPortalRefusals']>> {
    return this.reports.refusals(callerOf(visitor), query);
  }
}
