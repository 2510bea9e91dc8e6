import type { Page, StatementQuery } from '@weir/contracts';
import type { FastifyReply } from 'fastify';
import type { Readable } from 'node:stream';
import { exactJson } from '../../platform/http/exact-json';
import { streamInPieces } from '../usage/reports/in-pieces';
import { showStatement, type StatementRecord } from './statement.view';
import { statementsCsv } from './statements.csv';
import type { Statements } from './statements.service';

function* pageJson({ items, nextCursor }: Page<StatementRecord>): Generator<string> {
  yield '{"items":[';
  for (const [place, record] of items.entries()) {
    yield (place > 0 ? ',' : '') + exactJson(showStatement(record));
  }
  yield `],"nextCursor":${JSON.stringify(nextCursor)}}`;
}

/** Answers in the format asked for. `query.tenantId` must already be the caller's scope. */
export async function answerStatements(
  statements: Statements,
  query: StatementQuery,
  reply: FastifyReply,
): Promise<Readable> {
  if (query.format === 'json') {
    const page = await statements.page(query);
    reply.type('application/json; charset=utf-8');
    return streamInPieces(pageJson(page));
  }
  const csv = await statementsCsv(await statements.all(query));
  const name = ['statements', query.tenantId, query.period].filter(Boolean).join('-');
  reply.type('text/csv; charset=utf-8');
  reply.header('content-disposition', `attachment; filename="${name}.csv"`);
  return streamInPieces(csv);
}
