import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { type BodyOf, type CallDecision, type Route, routes } from '@weir/contracts';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { parseInput } from '../platform/http/problem';
import { ProblemFilter } from '../platform/http/problem.filter';
import { chargeCall, CheckCall } from './calls';
import { sendDecision, sendDecisions } from './decision-replies';
import { bareRefusal, Decisions } from './decisions.service';
import type { Requester, Call } from './metering/call';
import { Requesters } from './requesters.service';
import { Reservations } from './reservations.service';

type Request = FastifyRequest<{ Params: { id: string } }> & { requester?: Requester };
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
    return parseInput(schema, body ?? {}) as BodyOf<R>;
  };
}

/** The routes that decide. They are Fastify's own: Nest's pipeline costs more than a decision. */
@Injectable()
export class DecisionRoutes implements OnModuleInit {
  constructor(
    private readonly host: HttpAdapterHost,
    private readonly requesters: Requesters,
    private readonly decisions: Decisions,
    private readonly reservations: Reservations,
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
      sendDecisions(reply, await this.decide(requester, calls, request));
    });

    const readCalls = bodyReader(routes.callBatch);
    this.serve(routes.callBatch, async (requester, request, reply) => {
      const calls = readCalls(request).calls.map((call) => reservations.batched(requester, call));
      const found = calls.filter((call) => call !== undefined);
      const decided = (await this.decide(requester, found, request)).values();
      const all = calls.map((call) => (call ? decided.next().value! : bareRefusal('not_found')));
      sendDecisions(reply, all);
    });
  }

  private async decide(
    requester: Requester | undefined,
    calls: Call[],
    request: Request,
  ): Promise<CallDecision[]> {
    const decisions = await this.decisions.decide(requester, calls);
    this.decisions.rollBackIfGone(request.socket, calls);
    return decisions;
  }

  private serveOne<R extends Route & { body: z.ZodType }>(
    route: R,
    callOf: (body: BodyOf<R>, id: string, requester: Requester | undefined) => Call,
  ): void {
    const read = bodyReader(route);
    this.serve(route, async (requester, request, reply) => {
      const call = callOf(read(request), request.params.id, requester);
      const [decision] = await this.decide(requester, [call], request);
      sendDecision(reply, decision!);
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
