import type { Context, MiddlewareHandler } from 'hono';
import { admit, type Checker, checkSetUp } from './middleware/admission';
import { chargedByStatus } from './middleware/charge-by-status';
import { fetchExchange, unadmitted } from './middleware/exchange';
import type { QuotaOptions } from './middleware/quota-options';
import { keepingBody } from './middleware/request-body';
import type { Decision } from './types';

declare module 'hono' {
  interface ContextVariableMap {
    /** Set behind Weir's `quota` middleware. */
    weir: Decision;
  }
}

/**
 * Hono middleware that answers a refusal itself, and otherwise sets `context.var.weir`. An option's
 * function gets the request, and then Hono's context.
 */
export function quota(
  weir: Checker,
  options: QuotaOptions<Request, [context: Context]> = {},
): MiddlewareHandler {
  checkSetUp(weir, options);
  return async (context, next) => {
    const { raw, bodyCache } = context.req;
    const exchange = {
      ...fetchExchange(raw),
      isAnswered: () => context.finalized,
      status: () => (context.finalized ? context.res.status : undefined),
    };
    // Where earlier middleware has read the body, only Hono still has it.
    const readBefore = Object.keys(bodyCache).length > 0 ? context.req : undefined;
    const admission = await keepingBody(
      raw,
      () => admit(weir, options, exchange, raw, context),
      readBefore,
    );
    if (!admission?.allowed) return unadmitted(admission);
    context.set('weir', admission.decision);
    await chargedByStatus(admission.finish, exchange, () => next().then(() => context.res));
    for (const [name, value] of Object.entries(admission.headers)) context.header(name, value);
    return undefined;
  };
}
