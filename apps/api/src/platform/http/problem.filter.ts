import { type ArgumentsHost, Catch, type ExceptionFilter, HttpException } from '@nestjs/common';
import { type Problem, PROBLEM_STATUS } from '@weir/contracts';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { STATUS_CODES } from 'node:http';
import { Log } from '../log';
import { reasonOf } from '../reason';
import { Database } from '../postgres/database';
import { isPostgresAway, writeRefusalOf } from '../postgres/postgres-away';
import { invalidField, notFound, ProblemError, problemOf } from './problem';

export const PROBLEM_TYPE = 'application/problem+json; charset=utf-8';

export function problemBody(
  status: number,
  code: string,
  detail: string,
  requestId: string,
): Problem {
  return { type: 'about:blank', title: STATUS_CODES[status]!, status, code, detail, requestId };
}

function httpStatusOf(error: unknown): number {
  if (error instanceof HttpException) return error.getStatus();
  return (error as { statusCode?: number } | undefined)?.statusCode ?? 500;
}

/** The framework's own refusals. Its messages can quote the request, so they are replaced. */
function frameworkProblem(error: unknown, request: FastifyRequest): ProblemError | undefined {
  const status = httpStatusOf(error);
  if (status === 404) return notFound('route');
  if (status === 413) {
    const { bodyLimit } = request.routeOptions;
    return new ProblemError('body_too_large', `The body must not exceed ${bodyLimit} bytes.`);
  }
  if (status === 415) {
    return new ProblemError('unsupported_media_type', 'Send Content-Type: application/json.');
  }
  return status < 500 ? invalidField('', 'The URL or the body is malformed') : undefined;
}

/** Turns every error into application/problem+json. */
@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(
    private readonly database: Database,
    private readonly log: Log,
  ) {}

  catch(error: unknown, host: ArgumentsHost): void {
    const http = host.switchToHttp();
    this.send(error, http.getRequest(), http.getResponse());
  }

  send(error: unknown, request: FastifyRequest, reply: FastifyReply): void {
    const { code, message, errors } = this.classify(error, request);
    const status = PROBLEM_STATUS[code];
    if (code === 'unauthorized') reply.header('www-authenticate', 'Bearer');
    reply
      .status(status)
      .type(PROBLEM_TYPE)
      .send(JSON.stringify({ ...problemBody(status, code, message, request.id), errors }));
  }

  private classify(error: unknown, request: FastifyRequest): ProblemError {
    const known = problemOf(error) ?? frameworkProblem(error, request);
    if (known) return known;
    if (isPostgresAway(error)) {
      if (this.database.embedded?.isOutOfSpace) {
        return new ProblemError('unavailable', 'The disk of WEIR_DATA_DIR is full.');
      }
      this.log.failed('Postgres', error);
      const trouble = writeRefusalOf(error) ?? 'not answering';
      return new ProblemError('unavailable', `Postgres is ${trouble}. Try again shortly.`);
    }
    this.log.error('A request failed', {
      requestId: request.id,
      route: `${request.method} ${request.routeOptions.url}`,
      reason: error instanceof Error ? error.stack : reasonOf(error),
    });
    return new ProblemError('internal_error', 'Weir failed. Its log has this request id.');
  }
}
