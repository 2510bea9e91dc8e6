import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { Route } from '@weir/contracts';
import type { FastifyInstance } from 'fastify';
import { METHODS } from 'node:http';
import { ProblemFilter } from '../../platform/http/problem.filter';
import { GateGuard } from './gate.guard';

const GATE: Route = { method: 'GET', path: '/v1/gate', summary: 'Forward auth', access: 'decide' };

const SUBPATHS = `${GATE.path}/`;

/** Some gateways append the client's path, which the router would refuse if it is badly encoded. */
export function withoutGateSubpath(url: string): string {
  return url.startsWith(SUBPATHS) ? GATE.path : url;
}

/** The gate, for any method, as some gateways keep the client's. */
@Injectable()
export class GateRoutes implements OnModuleInit {
  constructor(
    private readonly host: HttpAdapterHost,
    private readonly guard: GateGuard,
    private readonly problems: ProblemFilter,
  ) {}

  onModuleInit(): void {
    const fastify = this.host.httpAdapter.getInstance<FastifyInstance>();
    for (const method of METHODS) {
      if (!fastify.supportedMethods.includes(method)) fastify.addHttpMethod(method);
    }
    fastify.all(GATE.path, {
      config: { route: GATE },
      // Answers before the client's body, whatever its type or size, would be read.
      onRequest: (request, reply) => {
        this.guard.admits(request, reply).then(
          (admitted) => void (admitted && reply.send()),
          (error: unknown) => this.problems.send(error, request, reply),
        );
      },
      handler: (_request, reply) => reply.callNotFound(),
    });
  }
}
