import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { MAX_CONFIG_BYTES, routes } from '@weir/contracts';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { Authenticator } from '../access/authenticator.service';
import { authorize } from '../access/caller';
import { parseInput } from '../platform/http/problem';
import { ProblemFilter } from '../platform/http/problem.filter';
import { Apply } from './apply.service';

const route = routes.apply;

/** A plain Fastify route: its body is larger than others', and is checked a piece at a time. */
@Injectable()
export class ApplyRoute implements OnModuleInit {
  constructor(
    private readonly adapterHost: HttpAdapterHost,
    private readonly authenticator: Authenticator,
    private readonly problems: ProblemFilter,
    private readonly apply: Apply,
  ) {}

  onModuleInit(): void {
    this.adapterHost.httpAdapter.getInstance<FastifyInstance>().route({
      method: route.method,
      url: route.path,
      config: { route },
      bodyLimit: MAX_CONFIG_BYTES,
      onRequest: async (request) => {
        request.caller ??= await this.authenticator.authenticate(request);
        authorize(request.caller, route.access);
      },
      handler: (request, reply) => this.serve(request, reply),
      errorHandler: (error, request, reply) => this.problems.send(error, request, reply),
    });
  }

  private async serve(request: FastifyRequest, reply: FastifyReply): Promise<FastifyReply> {
    const query = parseInput(route.query, request.query);
    const { value, obeyed } = await this.apply.apply(request.caller!, request.body ?? {}, query);
    return reply
      .status(obeyed ? 200 : 202)
      .header('cache-control', 'no-store')
      .send(value);
  }
}
