import {
  type CallHandler,
  type ExecutionContext,
  Injectable,
  type NestInterceptor,
} from '@nestjs/common';
import { noFieldsSchema, takesIdempotencyKey } from '@weir/contracts';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { defer, lastValueFrom, type Observable } from 'rxjs';
import { Committed } from '../catalog/changes/changes.service';
import { parseBody } from '../platform/http/json-body';
import { invalidField, parseInput } from '../platform/http/problem';
import { keyedRequestOf } from './keyed-request';
import { RequestTurns } from './request-turns';

type Request = FastifyRequest<{ Params: Record<string, string> }>;

/** In its turn, validates a request by its route's schemas, and answers 202 for a change not yet obeyed. */
@Injectable()
export class RouteInterceptor implements NestInterceptor {
  constructor(private readonly turns: RequestTurns) {}

  intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    const http = context.switchToHttp();
    const request = http.getRequest<Request>();
    const reply = http.getResponse<FastifyReply>();
    return defer(() => this.turns.run(request, reply, () => this.serve(request, reply, next)));
  }

  private async serve(request: Request, reply: FastifyReply, next: CallHandler): Promise<unknown> {
    const route = request.routeOptions.config.route!;
    const { query } = route;

    for (const [name, value] of Object.entries(request.params)) {
      if (value.includes('\0')) throw invalidField(name, 'Must not contain NUL');
    }
    if (query) request.query = parseInput(query, request.query);
    request.body = parseBody(route.body ?? noFieldsSchema, request.body);
    const keyedRequest = takesIdempotencyKey(route) ? keyedRequestOf(request) : undefined;
    request.caller &&= { ...request.caller, keyedRequest };
    request.visitor &&= { ...request.visitor, keyedRequest };
    reply.header('cache-control', 'no-store');

    const result: unknown = await lastValueFrom(next.handle());
    if (!(result instanceof Committed)) return result;
    if (!result.obeyed) reply.status(202);
    return result.value;
  }
}
