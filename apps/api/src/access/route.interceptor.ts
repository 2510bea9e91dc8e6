import {
  type CallHandler,
  type ExecutionContext,
  Injectable,
  type NestInterceptor,
} from '@nestjs/common';
import { noFieldsSchema, takesIdempotencyKey } from '@weir/contracts';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { map, type Observable } from 'rxjs';
import { Committed } from '../catalog/changes/changes.service';
import { invalidField, parseInput } from '../platform/http/problem';
import { keyedRequestOf } from './keyed-request';

/** Validates a request by its route's schemas, and answers 202 for a change not yet obeyed. */
@Injectable()
export class RouteInterceptor implements NestInterceptor {
  intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    const http = context.switchToHttp();
    const request = http.getRequest<FastifyRequest<{ Params: Record<string, string> }>>();
    const reply = http.getResponse<FastifyReply>();
    const route = request.routeOptions.config.route!;
    const { body, query } = route;

    for (const [name, value] of Object.entries(request.params)) {
      if (value.includes('\0')) throw invalidField(name, 'Must not contain NUL');
    }
    if (query) request.query = parseInput(query, request.query);
    request.body = parseInput(body ?? noFieldsSchema, request.body ?? {});
    const keyedRequest = takesIdempotencyKey(route) ? keyedRequestOf(request) : undefined;
    request.caller &&= { ...request.caller, keyedRequest };
    request.visitor &&= { ...request.visitor, keyedRequest };
    reply.header('cache-control', 'no-store');

    return next.handle().pipe(
      map((result: unknown) => {
        if (!(result instanceof Committed)) return result;
        if (!result.obeyed) reply.status(202);
        return result.value;
      }),
    );
  }
}
