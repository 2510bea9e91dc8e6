import { Injectable } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance } from 'fastify';
import type { LinedRequest } from '../platform/http/json-body';
import { notFound } from '../platform/http/problem';
import { ProblemFilter } from '../platform/http/problem.filter';
import { AccessGuard } from './access.guard';
import { tenantOf } from './request-turns';

/** Ample for signing in, which is all that a stranger may send a body for. */
const MAX_PUBLIC_BODY_BYTES = 16 * 1024;

/**
 * Keeps strangers' bodies out of memory. Nest reads a body before it asks its guards, so the guard
 * is asked here first, and again once the body has come.
 */
@Injectable()
export class EarlyRefusal {
  // Not in onModuleInit: Nest has added its routes by then.
  constructor(host: HttpAdapterHost, guard: AccessGuard, problems: ProblemFilter) {
    const fastify = host.httpAdapter.getInstance<FastifyInstance>();
    fastify.addHook('onRoute', (options) => {
      const route = options.config?.route;
      if (route?.access === 'public') options.bodyLimit = MAX_PUBLIC_BODY_BYTES;
      else if (route?.maxBodyBytes) options.bodyLimit = route.maxBodyBytes;
    });
    fastify.addHook('onRequest', (request: LinedRequest, reply, done) => {
      if (request.method === 'GET' || request.method === 'HEAD') return done();
      if (request.is404) return problems.send(notFound('route'), request, reply);
      if (!request.routeOptions.config.guarded) return done();
      guard.admit(request).then(
        () => {
          const tenantId = tenantOf(request);
          // Apart from its line of decisions, which a slow edit must not hold up.
          if (tenantId) request.line = `managing ${tenantId}`;
          done();
        },
        (error: unknown) => problems.send(error, request, reply),
      );
    });
  }
}
