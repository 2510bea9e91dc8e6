import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { type BodyOf, type Route, routes } from '@weir/contracts';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { bytesOf, type LinedRequest, parseBody } from '../platform/http/json-body';
import { ProblemFilter } from '../platform/http/problem.filter';
import { Batches } from './batches.service';
import { chargeCall, CheckCall } from './calls';
import { sendDecision } from './decision-replies';
import { Decisions } from './decisions.service';
import { FoldPace } from './fold-pace.service';
import type { Requester, Call } from './metering/call';
import { Requesters } from './requesters.service';
import { Reservations } from './reservations.service';

type Request = FastifyRequest<{ Params: { id: string } }> &
  Pick<LinedRequest, 'line'> & { requester?: Requester };
type Handler = (
  requester: Requester | undefined,
  request: Request,
  reply: FastifyReply,
) => Promise<void>;

/** Reads a route's body with its schema compiled, which is several times faster than zod's parser. */
function bodyReader<R extends { body: z.ZodType }>(route: R): (request: Request) => BodyOf<R> {
  const schema = z.compile(route.body);
  return (request) => {
    const { body } = request;
    // So that it is not kept in memory while Redis works.
    request.body = undefined;
    return parseBody(schema, body) as BodyOf<R>;
  };
}

/** The routes that decide. They are Fastify's own: Nest's pipeline costs more than a decision. */
@Injectable()
export class DecisionRoutes implements OnModuleInit {
  constructor(
    private readonly host: HttpAdapterHost,
    private readonly requesters: Requesters,
    private readonly decisions: Decisions,
    private readonly batches: Batches,
    private readonly reservations: Reservations,
    private readonly pace: FoldPace,
    private readonly problems: ProblemFilter,
  ) {}

  onModuleInit(): void {
    const { reservations } = this;
    this.serveOne(routes.check, (body) => new CheckCall(body));
    this.serveOne(routes.charge, chargeCall);
    this.serveOne(routes.reserve, (body) => reservations.reserve(body));
    this.serveOne(routes.settle, (body, id, by) => reservations.settle(by, id, body));
    this.serveOne(routes.extend, (body, id, by) => reservations.extend(by, id, body));
    this.serveOne(routes.release, (body, id, by) => reservations.release(by, id, body));

    const readChecks = bodyReader(routes.checkBatch);
    this.serve(routes.checkBatch, async (requester, request, reply) => {
      const { checks, counts } = readChecks(request);
      const calls = checks.map((check, index) => new CheckCall(check, counts?.[index]));
      await this.batches.answer(requester, calls, reply);
    });

    const readCalls = bodyReader(routes.callBatch);
    this.serve(routes.callBatch, async (requester, request, reply) => {
      const calls = readCalls(request).calls.map((call) => reservations.batched(requester, call));
      await this.batches.answer(requester, calls, reply);
    });
  }

  private serveOne<R extends Route & { body: z.ZodType }>(
    route: R,
    callOf: (body: BodyOf<R>, id: string, requester: Requester | undefined) => Call,
  ): void {
    const read = bodyReader(route);
    this.serve(route, async (requester, request, reply) => {
      const call = callOf(read(request), request.params.id, requester);
      if (requester?.tenantId) await this.pace.admit(requester.tenantId, 1, bytesOf(request));
      const decision = await this.decisions.decideOne(requester, call);
      this.decisions.rollBackIfGone(reply, [call]);
      sendDecision(reply, decision);
    });
  }

  private serve(route: Route, handle: Handler): void {
    this.host.httpAdapter.getInstance<FastifyInstance>().route<{ Params: { id: string } }>({
      method: route.method,
      url: route.path,
      config: { route },
      errorHandler: (error, request, reply) => this.problems.send(error, request, reply),
      // Before the body is read, so that only a known caller can make the process hold one.
      onRequest: (request: Request, _reply, done) => {
        const requester = this.requesters.of(request);
        const admit = (found: Requester | undefined): void => {
          request.requester = found;
          request.line = found?.tenantId ?? found?.sha256 ?? 'platform';
          done();
        };
        if (requester instanceof Promise) requester.then(admit, done);
        else admit(requester);
      },
      handler: (request: Request, reply) => {
        handle(request.requester, request, reply).catch((error: unknown) =>
          this.problems.send(error, request, reply),
        );
      },
    });
  }
}
