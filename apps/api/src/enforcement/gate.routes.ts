import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { Route } from '@weir/contracts';
import type { FastifyInstance } from 'fastify';
import { METHODS } from 'node:http';
import { ProblemFilter } from '../platform/problem.filter';
import { GateGuard } from './gate.guard';

const GATE: Route = { method: 'GET', path: '/v1/gate', summary: 'Forward auth', access: 'decide' };

/** The gate, for any method and subpath, as some gateways pass on the client's. */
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
    for (const url of [GATE.path, `${GATE.path}/*`]) {
      fastify.all(url, {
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
}
