import { Controller, Query, Res } from '@nestjs/common';
import { type Page, routes, type StatementQuery } from '@weir/contracts';
import type { FastifyReply } from 'fastify';
import type { Readable } from 'node:stream';
import { type Caller, tenantScope } from '../../access/caller';
import { CurrentCaller, Serve } from '../../access/route.decorator';
import { exactJson } from '../../platform/http/exact-json';
import { refuseDollarsInJson, sendCsv, sendJson } from '../report-output';
import { showStatement, type StatementRecord } from './statement.view';
import { statementsCsv } from './statements.csv';
import { Statements } from './statements.service';

function* pageJson({ items, nextCursor }: Page<StatementRecord>): Generator<string> {
  yield '{"items":[';
  for (const [place, record] of items.entries()) {
    yield (place > 0 ? ',' : '') + exactJson(showStatement(record));
  }
  yield `],"nextCursor":${JSON.stringify(nextCursor)}}`;
}

@Controller()
export class StatementsController {
  constructor(private readonly statements: Statements) {}

  @Serve(routes.listStatements)
  async list(
    @CurrentCaller() caller: Caller,
    @Query() query: StatementQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Readable> {
    refuseDollarsInJson(query);
    const tenantId = tenantScope(caller, query.tenantId);
    if (query.format === 'json') {
      return sendJson(reply, pageJson(await this.statements.page({ ...query, tenantId })));
    }
    const csv = await statementsCsv(
      await this.statements.all({ ...query, tenantId }),
      query.dollars,
    );
    return sendCsv(reply, ['statements', tenantId, query.period], csv);
  }
}
