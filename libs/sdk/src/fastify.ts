import type { FastifyReply, FastifyRequest } from 'fastify';
import { admit, type Checker, type QuotaOptions } from './middleware/admission';
import type { Decision } from './types';

declare module 'fastify' {
  interface FastifyRequest {
    /** Set behind Weir's `quota` hook. */
    weir: Decision;
  }
}

/**
 * A Fastify hook that answers a refusal itself, and otherwise sets `request.weir`. Use it as
 * `onRequest`, or as `preHandler` if the cost depends on the body.
 */
export function quota(
  weir: Checker,
  options: QuotaOptions<FastifyRequest> = {},
): (request: FastifyRequest, reply: FastifyReply) => Promise<unknown> {
  return async (request, reply) => {
    const admission = await admit(weir, request, options);
    reply.headers(admission.headers);
    if (!admission.allowed) {
      return reply.status(admission.status).send(JSON.stringify(admission.problem));
    }
    request.weir = admission.decision;
    return undefined;
  };
}
