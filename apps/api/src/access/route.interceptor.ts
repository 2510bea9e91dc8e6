import {
  type CallHandler,
  type ExecutionContext,
  Injectable,
  type NestInterceptor,
  type OnApplicationShutdown,
} from '@nestjs/common';
import { noFieldsSchema, type Route, takesIdempotencyKey } from '@weir/contracts';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { defer, lastValueFrom, type Observable } from 'rxjs';
import { Committed } from '../catalog/changes/changes.service';
import type { LinedRequest } from '../platform/http/json-body';
import { invalidField, invalidFields, parseInput } from '../platform/http/problem';
import { PassingThread } from '../platform/jobs/passing-thread';
import { Settings } from '../platform/settings';
import { keyedRequestOf } from './keyed-request';
import type { BodyChecker } from './large-body.worker';
import { RequestTurns } from './request-turns';

type Request = FastifyRequest<{ Params: Record<string, string> }> & Pick<LinedRequest, 'json'>;

/** A larger body can take long to check, if it is all address patterns, and so has a thread for that. */
const CHECKED_HERE_BYTES = 8 * 1024;

/** In its turn, validates a request by its route's schemas, and answers 202 for a change not yet obeyed. */
@Injectable()
export class RouteInterceptor implements NestInterceptor, OnApplicationShutdown {
  private readonly checker: PassingThread<BodyChecker>;

  constructor(
    private readonly turns: RequestTurns,
    settings: Settings,
  ) {
    this.checker = new PassingThread(settings.asset('large-body.worker.mjs'));
  }

  onApplicationShutdown(): Promise<void> {
    return this.checker.stop();
  }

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
    request.body = await this.bodyOf(request, route);
    const keyedRequest = takesIdempotencyKey(route) ? keyedRequestOf(request) : undefined;
    request.caller &&= { ...request.caller, keyedRequest };
    request.visitor &&= { ...request.visitor, keyedRequest };
    reply.header('cache-control', 'no-store');

    const result: unknown = await lastValueFrom(next.handle());
    if (!(result instanceof Committed)) return result;
    if (!result.obeyed) reply.status(202);
    return result.value;
  }

  private async bodyOf(
    { body, json }: Request,
    { method, path, body: schema }: Route,
  ): Promise<unknown> {
    if (!schema || !json || json.length <= CHECKED_HERE_BYTES) {
      return parseInput(schema ?? noFieldsSchema, body ?? {});
    }
    const { data, errors } = await this.checker.use((remote) =>
      remote.check({ method, path }, json),
    );
    if (errors) throw invalidFields(errors);
    return data;
  }
}
