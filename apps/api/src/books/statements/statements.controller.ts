import { Controller, Query, Res } from '@nestjs/common';
import { routes, type StatementQuery } from '@weir/contracts';
import type { FastifyReply } from 'fastify';
import type { Readable } from 'node:stream';
import { type Caller, tenantScope } from '../../access/caller';
import { CurrentCaller, Serve } from '../../access/route.decorator';
import { answerStatements } from './statements.answer';
import { Statements } from './statements.service';

@Controller()
export class StatementsController {
  constructor(private readonly statements: Statements) {}

  @Serve(routes.listStatements)
  list(
    @CurrentCaller() caller: Caller,
    @Query() query: StatementQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Readable> {
    const tenantId = tenantScope(caller, query.tenantId);
    return answerStatements(this.statements, { ...query, tenantId }, reply);
  }
}
