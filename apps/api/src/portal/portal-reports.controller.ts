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
import { sendCsv, sendJson } from '../books/report-output';
import { usageJson } from '../books/usage/reports/usage.json';
import { exactJson } from '../platform/http/exact-json';
import { Settings } from '../platform/settings';
import { PortalReports } from './portal-reports.service';
import { PortalUsage } from './portal-usage.service';
import { overTimeCsv } from './usage.csv';
import { callerOf } from './visitor-caller';

@Controller()
export class PortalReportsController {
  constructor(
    private readonly reports: PortalReports,
    private readonly usageReports: PortalUsage,
    private readonly callLog: CallLog,
    private readonly settings: Settings,
  ) {}

  @Serve(routes.getPortalBalance)
  balance(@CurrentVisitor() visitor: Visitor): Promise<ResponseOf<Routes['getPortalBalance']>> {
    return this.reports.balance(callerOf(visitor), visitor.tenant.id);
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
    const report = await this.usageReports.overTime(callerOf(visitor), query);
    return query.format === 'csv'
      ? sendCsv(reply, ['usage'], overTimeCsv(report))
      : sendJson(reply, usageJson(report));
  }

  @Serve(routes.getPortalBreakdown)
  async breakdown(
    @CurrentVisitor() visitor: Visitor,
    @Query() query: QueryOf<Routes['getPortalBreakdown']>,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Readable> {
    const caller = callerOf(visitor);
    return query.format === 'csv'
      ? sendCsv(reply, ['usage', query.label], await this.usageReports.breakdownCsv(caller, query))
      : sendJson(reply, [exactJson(await this.usageReports.breakdown(caller, query))]);
  }

  @Serve(routes.listPortalStatements)
  async statements(
    @CurrentVisitor() visitor: Visitor,
    @Query() query: QueryOf<Routes['listPortalStatements']>,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Readable> {
    return query.format === 'csv'
      ? sendCsv(reply, ['statements'], await this.reports.statementsCsv(visitor.tenant.id))
      : sendJson(reply, [exactJson(await this.reports.statements(callerOf(visitor), query))]);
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
