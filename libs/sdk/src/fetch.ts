import { admit, type Checker, type QuotaOptions } from './middleware/admission';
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
  return async (request, ...rest) => {
    const admission = await admit(weir, request, options);
    if (!admission.allowed) {
      const { problem, status, headers } = admission;
      return new Response(JSON.stringify(problem), { status, headers });
    }
    const answer = await handler(request, admission.decision, ...rest);
    // A copy, because the headers of a fetched or redirecting response cannot be changed.
    const response = new Response(answer.body, answer);
    for (const [name, value] of Object.entries(admission.headers))
      response.headers.set(name, value);
    return response;
  };
}
