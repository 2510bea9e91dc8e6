import { admit, type Checker, checkSetUp } from './middleware/admission';
import { chargedByStatus } from './middleware/charge-by-status';
import { fetchExchange, unadmitted } from './middleware/exchange';
import type { QuotaOptions } from './middleware/quota-options';
import { keepingBody } from './middleware/request-body';
import type { Decision } from './types';

/**
 * Wraps a handler from `Request` to `Response`, such as a Next.js route handler. It gets the
 * decision after the request, and then whatever else the framework passes.
 */
export function withQuota<Incoming extends Request, Rest extends unknown[]>(
  weir: Checker,
  handler: (request: Incoming, decision: Decision, ...rest: Rest) => Response | Promise<Response>,
  options: QuotaOptions<Incoming> = {},
): (request: Incoming, ...rest: Rest) => Promise<Response> {
  checkSetUp(weir, options);
  if (typeof handler !== 'function') {
    throw new TypeError('Weir: withQuota takes the client, the handler, and then the options');
  }
  return async (request, ...rest) => {
    const exchange = fetchExchange(request);
    const admission = await keepingBody(request, () => admit(weir, options, exchange, request));
    if (!admission?.allowed) return unadmitted(admission);
    const answer = await chargedByStatus(admission.finish, exchange, () =>
      handler(request, admission.decision, ...rest),
    );
    // A copy, because the headers of a fetched or redirecting response cannot be changed.
    const response = new Response(answer.body, answer);
    for (const [name, value] of Object.entries(admission.headers))
      response.headers.set(name, value);
    return response;
  };
}
