import type { MiddlewareHandler } from 'hono';
import { admit, type Checker, type QuotaOptions } from './middleware/admission';
import type { Decision } from './types';

declare module 'hono' {
  interface ContextVariableMap {
    /** Set behind Weir's `quota` middleware. */
    weir: Decision;
  }
}

/** Hono middleware that answers a refusal itself, and otherwise sets `context.var.weir`. */
export function quota(weir: Checker, options: QuotaOptions<Request> = {}): MiddlewareHandler {
  return async (context, next) => {
    const admission = await admit(weir, context.req.raw, options);
    if (!admission.allowed) {
      const { problem, status, headers } = admission;
      return new Response(JSON.stringify(problem), { status, headers });
    }
    context.set('weir', admission.decision);
    await next();
    for (const [name, value] of Object.entries(admission.headers)) context.header(name, value);
    return undefined;
  };
}
